"""What describes a soil bed and the bodies on it. SI units; Z is up. Nothing here needs Taichi."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from compute.drive import Array, TerrainError


class SoilError(TerrainError):
    """The soil cannot be simulated further; the message gives the cause."""


@dataclass(frozen=True)
class Material:
    """Linear elasticity inside a Drucker-Prager cone, τ ≤ μ(I) p + cohesion, with no tension and no dilatancy."""

    density_kg_m3: float
    young_modulus_pa: float
    poisson_ratio: float = 0.3
    static_friction: float = 0.7
    limiting_friction: float = 0.7
    reference_inertial_number: float = 0.03
    grain_diameter_m: float = 0.005
    cohesion_pa: float = 0.0

    @property
    def shear_modulus_pa(self) -> float:
        return self.young_modulus_pa / (2 * (1 + self.poisson_ratio))

    @property
    def bulk_modulus_pa(self) -> float:
        return self.young_modulus_pa / (3 * (1 - 2 * self.poisson_ratio))

    @property
    def sound_speed_m_s(self) -> float:
        """The speed that scales artificial viscosity."""
        return math.sqrt(self.bulk_modulus_pa / self.density_kg_m3)

    @property
    def pressure_wave_speed_m_s(self) -> float:
        return math.sqrt((self.bulk_modulus_pa + 4 / 3 * self.shear_modulus_pa) / self.density_kg_m3)


@dataclass(frozen=True)
class Numerics:
    """The settings of the method. A shifting coefficient of zero turns that shifting off."""

    spacing_m: float
    smoothing_ratio: float = 1.2  # smoothing length over spacing
    wall_layers: int = 3
    artificial_viscosity: float = 0.02
    bilateral_viscosity: bool = False  # false: it acts only between particles that approach each other
    xsph: float = 0.5
    ppst_push: float = 0.0
    ppst_pull: float = 0.0
    free_surface_threshold: float = 2.0


@dataclass(frozen=True)
class Patch:
    """A box of soil. Its corner is at the rear, on the right and on the surface; its size is in whole spacings."""

    corner_m: tuple[float, float, float]
    sites: tuple[int, int, int]
    walls: tuple[bool, bool, bool, bool] = (True, True, True, True)  # rear, front, right, left; there is always a floor
    isotropic_stress: bool = False  # false: the bed starts with the lateral stress of soil at rest


@dataclass(frozen=True)
class Body:
    """A rigid body, as boundary markers in its own frame."""

    marker_position_m: Array  # (N, 3)
    marker_volume_m3: Array  # (N,)
    # Soil outside every body's box is held still, unless it is in motion. The box is centred on the body, upright, and
    # turns with the heading of the body's Y axis. None makes the whole patch active.
    active_box_m: tuple[float, float, float] | None = None

    @functools.cached_property
    def radius_m(self) -> float:
        """The distance of its farthest marker."""
        return float(np.linalg.norm(self.marker_position_m, axis=1).max())


@dataclass(frozen=True)
class World:
    """One bed and its bodies. The worlds of a batch share the time step, the smoothing ratio and the body count."""

    material: Material
    numerics: Numerics
    patch: Patch
    gravity_m_s2: float
    bodies: tuple[Body, ...]
