"""The terrain file in its inline form, `type: CRM`. A `type: SPH` file is rewritten to it on reading."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from wheelrig.spec.display import SoilVisualization
from wheelrig.spec.fields import NonNegative, Positive, Section, no_effect, not_zero, word
from wheelrig.spec.sph_solver import SphSolver

LATER_TERRAINS = ("RIGID", "SCM", "GRANULAR")
DEFAULT_FRICTION = 0.7

Extent = Annotated[Positive, not_zero("there would be no soil")]


class Patch(Section):
    """The bed of soil. It begins two wheel radii behind the hub."""

    length: Extent
    """Along the travel (m)."""
    width: Extent
    """Across the travel (m)."""
    depth: Extent
    """From the surface to the floor (m)."""


class SoilProperties(Section):
    """Elastic soil that yields by the μ(I) law, with cohesion."""

    rheology_model: Annotated[Literal["MU_OF_I"], word("MCC")] = "MU_OF_I"
    """The yield law."""
    density: Positive = 1000.0
    """Bulk density (kg/m³)."""
    Young_modulus: Positive = 1e6
    """In Pa. The safe step falls as its square root grows."""
    Poisson_ratio: Annotated[float, Field(gt=-1, lt=0.5)] = 0.3
    """Of the elastic response."""
    mu_fric_s: NonNegative = DEFAULT_FRICTION
    """The friction coefficient at rest."""
    mu_fric_2: NonNegative = Field(default=DEFAULT_FRICTION, validate_default=True)
    """The friction coefficient in fast flow; at least `mu_fric_s`."""
    mu_I0: Annotated[Positive, not_zero("μ(I) would be 0/0 at rest; for constant friction make both μ equal")] = 0.03
    """The inertial number at which friction is halfway between the two."""
    average_diam: NonNegative = 0.005
    """The grain diameter in the inertial number (m)."""
    cohesion_coefficient: NonNegative = 0.0
    """Cohesion (Pa)."""
    mcc_M: NonNegative | None = no_effect()
    mcc_kappa: NonNegative | None = no_effect()
    mcc_lambda: NonNegative | None = no_effect()
    mcc_v_lambda: NonNegative | None = no_effect()

    @field_validator("mu_fric_2")
    @classmethod
    def _friction_does_not_fall_with_speed(cls, limiting: float, info: ValidationInfo) -> float:
        static = info.data.get("mu_fric_s", 0.0)
        if limiting < static:
            found = f"{limiting:g}" + (", Chrono's default" if limiting == DEFAULT_FRICTION else "")
            raise ValueError(
                f"must be at least `mu_fric_s` ({static:g}) but is {found}; make them equal for constant friction"
            )
        return limiting


class BoxWalls(Section):
    """Which sides of the bed have a wall, each as [negative side, positive side]. All false means the default."""

    x: tuple[bool, bool] = (True, True)
    """Rear and front."""
    y: tuple[bool, bool] = (True, True)
    """Right and left."""
    z: tuple[bool, bool] = (True, False)
    """Floor and lid: there must be a floor and no lid."""

    @field_validator("z")
    @classmethod
    def _floor_and_no_lid(cls, sides: tuple[bool, bool], info: ValidationInfo) -> tuple[bool, bool]:
        has_floor, has_lid = sides
        if has_lid:
            raise ValueError("a lid would keep the wheel from the soil; allowed: [true, false]")
        if not has_floor and any(info.data.get("x", ()) + info.data.get("y", ())):
            raise ValueError("with no floor the soil would fall out; allowed: [true, false]")
        return sides


class Crm(Section):
    """SPH soil."""

    soil_properties: SoilProperties = Field(default_factory=SoilProperties)
    solver: SphSolver
    """The SPH solver file, or its content."""
    box_walls: BoxWalls = Field(default_factory=BoxWalls)
    depth_based_pressure: bool = False
    """The bed starts in equilibrium either way: true gives isotropic stress, false that of soil at rest."""
    visualization: SoilVisualization | None = None

    @field_validator("box_walls")
    @classmethod
    def _no_walls_means_the_default(cls, walls: BoxWalls) -> BoxWalls:
        return walls if any(walls.x + walls.y + walls.z) else BoxWalls()


class Terrain(Section):
    """What the wheel runs on."""

    type: Annotated[Literal["CRM", "SPH"], word(*LATER_TERRAINS)]
    """CRM takes the keys below. SPH takes the keys of the next table, and reads back as CRM."""
    patch: Patch
    crm: Crm
