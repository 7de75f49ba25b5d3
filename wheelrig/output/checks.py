"""Reasons to trust a run, or not to."""

from dataclasses import dataclass

from wheelrig.output.statistics import Estimate

LOAD_TOLERANCE = 0.01  # of the load


@dataclass(frozen=True)
class Check:
    ok: bool
    value: float | str
    message: str


def load_balance(vertical_force_n: Estimate, load_n: float) -> Check:
    """In a steady state the terrain carries the load. The value is the excess, as a share of the load."""
    excess = vertical_force_n.mean / load_n - 1
    ok = abs(excess) <= LOAD_TOLERANCE
    message = f"the terrain carries {vertical_force_n.mean:.5g} N of the {load_n:.5g} N load ({100 * excess:+.2f} %)"
    return Check(ok, excess, message if ok else f"{message}: the wheel is still sinking or bouncing; run for longer")


def lost_soil(lost: int) -> Check:
    """The value is the number of particles that left the simulation."""
    if not lost:
        return Check(True, 0, "no soil was lost")
    return Check(False, lost, f"{lost} soil particles were lost; a larger patch keeps thrown soil on the bed")
