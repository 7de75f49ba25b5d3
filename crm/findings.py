"""What surveys of the soil have found. Nothing here needs Taichi."""

from dataclasses import dataclass

from crm.model import Array

# Work is counted as done at a face or a wall within this many spacings of it.
SHELL = 2.0
# A box grows along an axis when more than this share of the plastic work of the last surveys was done at those faces.
GROWTH_SHARE = 0.02
MOST_GROWTH = 2.0


@dataclass(frozen=True)
class Findings:
    """Of one world, over a span of time."""

    duration_s: float
    plastic_work_j: float
    viscous_work_j: float  # with that of the bracing, which is as artificial
    box_shares: Array  # (3,) of the plastic work: at the active box's ends, sides and bottom
    wall_shares: Array  # (3,) likewise at the end walls, the side walls and the floor
    most_buried: int  # the most particles inside a body at one survey
    box_growth: Array  # (3,) the active boxes' present size over their first
