"""The shapes of bodies that touch a terrain, in the hub frame: X forward, Y the spin axis, Z up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coupling.interface import Array

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Grousers:
    """Equal blades across the whole width of a drum. The first stands on +X where it crosses the middle plane.

    The chevron angle lies between a blade and the spin axis, at the rim. When it is positive, the point of the V meets
    the soil first as the wheel rolls forward.
    """

    count: int
    height_m: float
    thickness_m: float  # square to the blade
    chevron_rad: float = 0.0


@dataclass(frozen=True)
class Drum:
    """A solid cylinder about Y, centred on the hub, with or without grousers."""

    radius_m: float  # of the rim
    width_m: float
    grousers: Grousers | None = None

    @property
    def outer_radius_m(self) -> float:
        return self.radius_m + (self.grousers.height_m if self.grousers else 0.0)

    def reach_below_hub_m(self, camber_rad: float) -> float:
        """How far below the hub the shape comes during a turn."""
        return self.outer_radius_m * abs(math.cos(camber_rad)) + 0.5 * self.width_m * abs(math.sin(camber_rad))


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in any winding, closed or not, thickened all round by the sweep radius."""

    vertices_m: Array  # (V, 3), each one used, and shared by the triangles that meet there
    triangles: Indices  # (T, 3)
    sweep_radius_m: float = 0.0

    @cached_property
    def outer_radius_m(self) -> float:
        return self.reach_below_hub_m(0.0)

    @cached_property
    def width_m(self) -> float:
        """The width of the narrowest slab about the hub that holds the shape."""
        return 2.0 * (float(np.abs(self.vertices_m[:, 1]).max()) + self.sweep_radius_m)

    def reach_below_hub_m(self, camber_rad: float) -> float:
        """How far below the hub the shape comes during a turn. Positive camber lowers the +Y side."""
        x, y, z = self.vertices_m.T
        depth_m = np.hypot(x, z) * abs(math.cos(camber_rad)) + y * math.sin(camber_rad)
        return float(depth_m.max()) + self.sweep_radius_m


Shape = Drum | Mesh
