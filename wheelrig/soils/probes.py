"""The tools of the virtual tests. Each stands upright, with its origin at its lowest point. None lets soil slip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from coupling.interface import Array

CONE_APEX_DEG = 30.0
# A probe that is fewer particles wide reads low; at half as many, a cone reads half or far less.
FAIR_SPACINGS = 8

# Positions (N, 3) and volumes (N,).
Markers = tuple[Array, Array]


@dataclass(frozen=True)
class Plate:
    """Pressed in at a steady speed."""

    width_m: float  # the shorter side, or a round plate's diameter
    length_m: float | None  # None if it is round
    travel_m: float

    TEST: ClassVar[str] = "plate"
    QUANTITY: ClassVar[str] = "pressure"
    LEAST_SPACINGS: ClassVar[int] = 4

    @classmethod
    def of(cls, size_m: Sequence[float], travel_m: float) -> Self:
        """From a diameter, or from two sides."""
        return cls(min(size_m), max(size_m) if len(size_m) > 1 else None, travel_m)

    @property
    def label(self) -> str:
        if self.length_m is None:
            return f"{1e3 * self.width_m:.4g} mm plate"
        return f"{1e3 * self.width_m:.4g} × {1e3 * self.length_m:.4g} mm plate"

    @property
    def area_m2(self) -> float:
        return self.width_m * (self.length_m or math.pi / 4 * self.width_m)

    @property
    def bekker_width_m(self) -> float:
        """Twice the area over the perimeter, as SCM terrain takes it."""
        length_m = self.length_m or self.width_m
        return self.width_m * length_m / (self.width_m + length_m)

    @property
    def narrowest_m(self) -> float:
        return self.width_m

    def bed_m(self, depth_m: float) -> tuple[float, float, float]:
        margins_m = 3 * self.narrowest_m
        return (self.length_m or self.width_m) + margins_m, self.width_m + margins_m, depth_m

    def markers(self, spacing_m: float, layers: int) -> Markers:
        if self.length_m is None:
            return _revolved(0.0, np.full(layers, self.width_m / 2), spacing_m)
        size_m = np.array([self.length_m, self.width_m, layers * spacing_m])
        counts = np.round(size_m / spacing_m).astype(int)
        shares = (np.indices(counts).reshape(3, -1).T + 0.5) / counts
        return (shares - [0.5, 0.5, 0]) * size_m, np.full(len(shares), size_m.prod() / len(shares))


@dataclass(frozen=True)
class Ring:
    """A bevameter's shear ring: it bears a constant load, and turns at a steady speed."""

    inner_m: float  # diameters
    outer_m: float
    pressure_pa: float
    travel_m: float  # along its middle circle

    TEST: ClassVar[str] = "shear"
    QUANTITY: ClassVar[str] = "shear_stress"
    LEAST_SPACINGS: ClassVar[int] = 3

    @property
    def label(self) -> str:
        return f"ring under {self.pressure_pa / 1e3:.3g} kPa"

    @property
    def area_m2(self) -> float:
        return math.pi / 4 * (self.outer_m**2 - self.inner_m**2)

    @property
    def middle_radius_m(self) -> float:
        return (self.inner_m + self.outer_m) / 4

    @property
    def torque_per_stress_m3(self) -> float:
        """Under a uniform shear stress."""
        return math.pi / 12 * (self.outer_m**3 - self.inner_m**3)

    @property
    def narrowest_m(self) -> float:
        return (self.outer_m - self.inner_m) / 2

    def bed_m(self, depth_m: float) -> tuple[float, float, float]:
        side_m = self.outer_m + 3 * self.narrowest_m
        return side_m, side_m, depth_m

    def markers(self, spacing_m: float, layers: int) -> Markers:
        return _revolved(self.inner_m / 2, np.full(layers, self.outer_m / 2), spacing_m)


@dataclass(frozen=True)
class Cone:
    """A penetrometer's cone, whose shaft is too thin to matter."""

    diameter_m: float  # of its base
    depth_m: float  # to which the base is pushed

    TEST: ClassVar[str] = "cone"
    QUANTITY: ClassVar[str] = "cone_index"
    LEAST_SPACINGS: ClassVar[int] = 4

    @property
    def label(self) -> str:
        return f"{1e3 * self.diameter_m:.4g} mm cone"

    @property
    def area_m2(self) -> float:
        return math.pi / 4 * self.diameter_m**2

    @property
    def height_m(self) -> float:
        return self.diameter_m / 2 / math.tan(math.radians(CONE_APEX_DEG / 2))

    @property
    def travel_m(self) -> float:
        return self.height_m + self.depth_m

    @property
    def narrowest_m(self) -> float:
        return self.diameter_m

    def bed_m(self, depth_m: float) -> tuple[float, float, float]:
        """A wheel's bed is seldom deep enough for it."""
        return 4 * self.diameter_m, 4 * self.diameter_m, self.travel_m + 0.75 * self.diameter_m

    def markers(self, spacing_m: float, layers: int) -> Markers:
        heights_m = np.arange(spacing_m / 2, self.height_m, spacing_m)
        return _revolved(0.0, heights_m / self.height_m * self.diameter_m / 2, spacing_m)


Probe = Plate | Ring | Cone


def _revolved(inner_m: float, outer_m: Array, spacing_m: float) -> Markers:
    """Circles of markers that fill each layer, from the bottom up, between two radii."""
    positions_m, volumes_m3 = [], []
    for layer, radius_m in enumerate(outer_m):
        edges_m = np.linspace(inner_m, radius_m, max(round((radius_m - inner_m) / spacing_m), 1) + 1)
        for middle_m, area_m2 in zip((edges_m[1:] + edges_m[:-1]) / 2, math.pi * np.diff(edges_m**2), strict=True):
            count = max(round(area_m2 / spacing_m**2), 1)
            angle_rad = math.tau / count * (np.arange(count) + layer / 2)
            across_m = middle_m * (count > 1) * np.column_stack([np.cos(angle_rad), np.sin(angle_rad)])
            positions_m.append(np.column_stack([across_m, np.full(count, (layer + 0.5) * spacing_m)]))
            volumes_m3.append(np.full(count, area_m2 * spacing_m / count))
    return np.concatenate(positions_m), np.concatenate(volumes_m3)
