"""The `scm` section of a terrain file."""

from typing import Annotated

from pydantic import Field

from wheelrig.spec.fields import NonNegative, Positive, Section, no_effect


class Scm(Section):
    """Soil that follows Bekker's law in sinkage and Janosi and Hanamoto's in shear."""

    Bekker_Kphi: NonNegative = 2e6
    """The frictional modulus (Pa/mⁿ)."""
    Bekker_Kc: float = 0.0
    """The cohesive modulus (Pa/mⁿ⁻¹)."""
    Bekker_n: Positive = 1.1
    """The exponent of sinkage."""
    Mohr_cohesion: NonNegative = 50.0
    """In Pa."""
    Mohr_friction: Annotated[float, Field(ge=0, lt=90)] = 20.0
    """The angle of friction, always in degrees."""
    Janosi_shear: Positive = 0.01
    """The shear deformation modulus (m)."""
    grid_spacing: Positive = 0.125
    """In m."""
    visualize_mesh: bool | None = no_effect()
