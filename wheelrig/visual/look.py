"""How frames are to be drawn. Plain data, which crosses to the process that draws."""

from dataclasses import dataclass, field

import numpy as np

from coupling.interface import Array
from wheelrig.spec.display import Visibility
from wheelrig.spec.fields import Vector
from wheelrig.visual.frames import Part

# What soil can be coloured by: the legend's title, and the array that it comes from.
QUANTITIES = {
    "speed": ("Speed (m/s)", "velocity_m_s"),
    "height": ("Height (m)", None),
    "pressure": ("Pressure (Pa)", "stress_pa"),
    "density": ("Density (kg/m³)", "density_kg_m3"),
    "plastic_strain": ("Plastic strain", "plastic_strain"),
    "displacement": ("Displacement (m)", "displacement_m"),
    "sinkage": ("Sinkage (m)", "sinkage_m"),
    "contact_pressure": ("Contact pressure (Pa)", "pressure_pa"),
}


@dataclass(frozen=True)
class Colouring:
    quantity: str
    limits: tuple[float, float]
    colours: str = "SAND"
    up: Vector = (0.0, 0.0, 1.0)
    zero_in_the_middle: bool = False


@dataclass(frozen=True)
class Look:
    camera_m: Vector  # from the hub
    target_m: Vector
    size: tuple[int, int] = (1280, 720)
    view_angle_deg: float = 40.0
    supersampling: int = 1  # pixels drawn for each one kept, along each side
    shadows: bool = True
    shows_soil: bool = True
    colouring: Colouring | None = None
    visibility: Visibility = field(default_factory=Visibility)
    cut: bool = False  # whether the particles are cut away from the camera up to the nearest wheel's middle
    wheel_opacity: float = 1.0
    wheel_markers_m: tuple[Array, ...] = ()  # of each wheel, in its hub's frame
    walls: tuple[bool, bool, bool, bool] | None = None  # rear, front, right, left; None hides the floor's markers too
    shows_boxes: bool = False
    caption: str | None = None  # None for the time


def can_colour(soil: Part, quantity: str) -> bool:
    array = QUANTITIES[quantity][1]
    return array is None or array in soil.arrays


def values(soil: Part, quantity: str, up: Vector = (0.0, 0.0, 1.0)) -> Array:
    """The quantity at each point."""
    array = QUANTITIES[quantity][1]
    if array is None:
        return soil.points_m @ np.array(up)
    given = soil.arrays[array]
    if quantity == "pressure":
        return -given[:, :3].mean(axis=1)
    return np.linalg.norm(given, axis=1) if given.ndim == 2 else given


def is_shown(points_m: Array, visibility: Visibility) -> np.ndarray:
    if not visibility.planes:
        return np.ones(len(points_m), bool)
    beyond = [(points_m - plane.point) @ np.array(plane.normal) > 0 for plane in visibility.planes]
    return ~(np.any(beyond, axis=0) if visibility.mode == "ANY" else np.all(beyond, axis=0))
