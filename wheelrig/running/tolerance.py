"""Ending a run once its steady means are known well enough."""

import math
from collections.abc import Mapping

import numpy as np

from coupling.interface import Array
from wheelrig.output import statistics
from wheelrig.spec import Specification

# A run is judged at fixed numbers of rows, so it ends on the same row whether it is resumed, in a batch or alone.
FIRST_JUDGED_ROWS = 64
GROWTH = 1.1
FEWEST_WINDOW_ROWS = 32
# Over a shorter way, in radii, the wheel is still in the hollow of its landing, and may not have met one grouser.
LEAST_WINDOW_TRAVEL = 0.5
# Sinkage is judged against at least this share of the radius, or a wheel on hard ground would never be done.
LEAST_SINKAGE = 0.1


def next_judged_rows(rows: int) -> int:
    """The first number of rows above `rows` at which a run is judged."""
    judged = FIRST_JUDGED_ROWS
    while judged <= rows:
        judged = math.ceil(GROWTH * judged)
    return judged


def is_within(
    tolerance: float, spec: Specification, channels: Mapping[str, Array], steady_from_s: float | None
) -> bool:
    """Whether each mean's 95 % interval, and its drift over the steady window, is within `tolerance` of its scale."""
    window = statistics.steady_window(channels["time"], steady_from_s)
    if window is None or len(channels["time"][window]) < FEWEST_WINDOW_ROWS:
        return False
    radius_m, load_n = spec.wheel.radius_m, spec.normal_load_n
    travel = max(np.ptp(channels["carrier_position"][window]) / radius_m, np.ptp(channels["wheel_angle"][window]))
    least_scales = {
        "drawbar_pull": load_n,
        "drive_torque": load_n * radius_m,
        "sinkage": LEAST_SINKAGE * radius_m,
        "wheel_force_y": load_n,
        "wheel_force_z": load_n,
        "carrier_speed": radius_m * np.abs(channels["wheel_angular_speed"][window]).mean(),
        "wheel_angular_speed": np.abs(channels["carrier_speed"][window]).mean() / radius_m,
    }
    return travel >= LEAST_WINDOW_TRAVEL and all(
        _is_known(channels[name][window], tolerance, scale) for name, scale in least_scales.items()
    )


def _is_known(values: Array, tolerance: float, least_scale: float) -> bool:
    earlier, later = np.array_split(values, 2)
    allowed = tolerance * max(least_scale, abs(values.mean()))
    return bool(abs(later.mean() - earlier.mean()) <= allowed and statistics.estimate(values).ci95 <= allowed)
