"""Rigid, level ground."""

import math
from collections.abc import Sequence

from coupling.interface import Terrain
from wheelrig.spec import Specification
from wheelrig.spec.fields import NOT_YET
from wheelrig.terrains.kind import LEAST_GAP_M, Hardware, Patch, Placement, StepLimits, Steps, by, usual_rear_m

AUTO_STEP_S = 1e-3


def check(spec: Specification) -> None:
    pass


def describe(spec: Specification) -> list[str]:
    return [f"Rigid terrain: {by((spec.terrain.patch.length, spec.terrain.patch.width))} m"]


def landing_gap_m(spec: Specification) -> float:
    return LEAST_GAP_M


def patch(spec: Specification) -> Patch:
    return Patch(spec.terrain.patch.length, spec.terrain.patch.width, math.inf, usual_rear_m(spec))


def step_limits(spec: Specification) -> StepLimits:
    return StepLimits(safe_s=math.inf, auto_rig_s=AUTO_STEP_S)


def preferred_hardware(specs: Sequence[Specification]) -> Hardware:
    return Hardware("cpu", 1)


def build(specs: Sequence[Specification], placements: Sequence[Placement], steps: Steps) -> Terrain:
    raise specs[0].problem("terrain.type", f"a rigid wheel on RIGID terrain is {NOT_YET}")
