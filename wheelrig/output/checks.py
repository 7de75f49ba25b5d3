"""Reasons to trust a run, or not to."""

import math
from dataclasses import dataclass, field
from typing import Self

from wheelrig.output.statistics import Estimate

LOAD_TOLERANCE = 0.01  # of the load


@dataclass(frozen=True)
class Check:
    ok: bool
    value: float | str
    message: str  # what was found and, in a warning, the remedy
    remedy: str = ""
    figures: dict[str, float] = field(default_factory=dict)  # others that the message gives

    @classmethod
    def of(cls, ok: bool, value: float | str, finding: str, remedy: str, **figures: float) -> Self:
        if ok:
            return cls(True, value, finding, "", figures)
        return cls(False, value, f"{finding}; {remedy}", remedy, figures)


def load_balance(vertical_force_n: Estimate, load_n: float) -> Check:
    """In a steady state the terrain carries the load. The value is the excess, as a share of the load."""
    excess = vertical_force_n.mean / load_n - 1
    ok = abs(excess) <= max(LOAD_TOLERANCE, vertical_force_n.ci95 / load_n)
    message = f"the terrain carries {vertical_force_n.mean:.5g} N of the {load_n:.5g} N load ({100 * excess:+.2f} %)"
    return Check(ok, excess, message if ok else f"{message}: the wheel is still sinking or bouncing; run for longer")


def rigid_tire(load_n: float, radius_m: float, width_m: float, sinkage_m: float) -> Check:
    """A pneumatic tire stays round only while it is harder than the soil under it (Bekker; Wong).

    The value is the mean ground pressure in Pa: the load over the width and the level length of the arc in the soil.
    """
    if sinkage_m <= 0:
        message = "the tire is taken as rigid, but has not sunk: on ground this hard, a pneumatic one would flatten"
        return Check(False, "unbounded", message)
    depth_m = min(sinkage_m, radius_m)
    pressure_pa = load_n / (width_m * math.sqrt(depth_m * (2 * radius_m - depth_m)))
    return Check(
        True,
        pressure_pa,
        f"the tire is taken as rigid; a pneumatic one must be inflated above the ground pressure, "
        f"{pressure_pa / 1e3:.0f} kPa, for that to hold",
    )


def sinkage_resolved(depth_m: float, spacing_m: float) -> Check:
    """SPH soil bears on a wheel from about half a spacing away. The value is the wheel's depth in spacings."""
    spacings = depth_m / spacing_m
    if spacings >= 0.5:
        return Check(True, spacings, f"the wheel sinks {spacings:.2g} particle spacings")
    message = (
        f"the wheel sinks {spacings:.2g} particle spacings, so it rides on the reach of the particles and its pull and "
        "sinkage are not to be trusted; reduce `initial_spacing`"
    )
    return Check(False, spacings, message)


def lost_soil(lost: int) -> Check:
    """The value is the number of particles that left the simulation."""
    if not lost:
        return Check(True, 0, "no soil was lost")
    return Check(False, lost, f"{lost} soil particles were lost; a larger patch keeps thrown soil on the bed")
