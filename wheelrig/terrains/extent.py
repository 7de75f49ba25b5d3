"""The room that the wheel takes up, for the terrains that have walls."""

import math
from collections.abc import Iterator

from wheelrig.spec import SpecError, Specification
from wheelrig.terrains.speeds import slip_angles_rad

Size = tuple[float, float, float]


def wheel_extent_m(spec: Specification) -> Size:
    """The box that the wheel sweeps as it turns, along its heading, across it and upright."""
    wheel, camber_rad = spec.wheel, abs(spec.rig.camber_rad)
    across_m = wheel.width_m * math.cos(camber_rad) + 2 * wheel.outer_radius_m * math.sin(camber_rad)
    return 2 * wheel.outer_radius_m, across_m, 2 * wheel.reach_below_hub_m(camber_rad)


def width_refusals(spec: Specification, between_walls_m: float) -> Iterator[SpecError]:
    """One if the wheel does not fit between the side walls at its camber and all its slip angles."""
    length_m, width_m, _ = wheel_extent_m(spec)
    across_m = max(abs(math.sin(yaw)) * length_m + abs(math.cos(yaw)) * width_m for yaw in slip_angles_rad(spec))
    if between_walls_m < across_m * (1 - 1e-9):
        yield spec.problem(
            "terrain.patch.width",
            f"is {spec.terrain.patch.width:g} m, so the wheel would stand on the walls; allowed: at least "
            f"{across_m:.3g} m, the wheel's width at its camber and slip angle",
        )
