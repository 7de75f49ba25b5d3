"""Choosing the rig, multibody and terrain steps."""

import math
from collections.abc import Sequence

from wheelrig.spec import Specification
from wheelrig.terrains.kind import Steps, kind_of

# More would hide a soil constant in the wrong unit behind a run that never ends.
MOST_SUBSTEPS = 10_000


def choose_steps(specs: Sequence[Specification]) -> Steps:
    """Steps that suit every run of a batch. No given step is exceeded, and no unstable one is taken."""
    kind = kind_of(specs[0])
    for spec in specs:
        if spec.terrain.type != specs[0].terrain.type:
            raise spec.problem("terrain.type", "must be the same in all runs of a batch")
        if kind_of(spec) is not kind:
            raise spec.problem("rig.model.tire_json", "must be a handling tire in all runs of a batch, or in none")
        kind.check(spec)
    limits = [kind.step_limits(spec) for spec in specs]
    safe_s, limiting = min(zip((each.safe_s for each in limits), specs, strict=True), key=lambda pair: pair[0])
    auto_s = min(each.auto_rig_s for each in limits)
    rig_s = min(_rig_step_s(spec, auto_s) for spec in specs)
    given = [(spec, each) for spec, each in zip(specs, limits, strict=True) if spec.simulation.time_step != "auto"]
    multibody_s = min((spec.rig.solver.integrator.time_step for spec, _ in given), default=math.inf)
    tire_s = min(each.safe_multibody_s for each in limits)
    is_too_long_for_tire = _parts(rig_s, tire_s) > _parts(rig_s, multibody_s)
    multibody_s = min(multibody_s, tire_s)
    soil_s = min((each.given_s for _, each in given), default=math.inf)
    multibody_substeps, soil_substeps = _parts(rig_s, multibody_s), _parts(rig_s, min(soil_s, safe_s))
    note = f"Steps: rig {rig_s:.4g} s, multibody {rig_s / multibody_substeps:.4g} s"
    needs = f"{multibody_substeps:,} multibody steps; allowed: {MOST_SUBSTEPS:,}"
    if math.isfinite(safe_s):
        note += f", soil {rig_s / soil_substeps:.4g} s (the largest safe soil step is {safe_s:.3g} s)"
        needs = f"{soil_substeps:,} soil steps (the largest stable one is {safe_s:.3g} s) and {needs} of each"
    if max(multibody_substeps, soil_substeps) > MOST_SUBSTEPS:
        raise limiting.problem("simulation.time_step", f"a rig step of {rig_s:g} s needs {needs}")
    if limits[0].lockstep and (parts := _parts(rig_s, min(multibody_s, safe_s))) > 1:
        reason = "is too long for the soil" if safe_s < multibody_s else "is longer than the multibody step"
        note = (
            f"Steps: {rig_s / parts:.4g} s for rig, multibody and terrain, "
            f"since the given rig step, {rig_s:g} s, {reason}"
        )
        return Steps(rig_s / parts, 1, 1, (note,))
    notes = [note]
    if is_too_long_for_tire:
        notes.append(f"The tire needs multibody steps of at most {tire_s:.3g} s, so it takes smaller ones than given")
    if math.isfinite(soil_s) and soil_substeps > _parts(rig_s, soil_s):
        notes.append(f"The given soil step, {soil_s:g} s, is not safely stable, so the soil takes smaller ones")
    return Steps(rig_s, multibody_substeps, soil_substeps, tuple(notes))


def _parts(whole_s: float, longest_s: float) -> int:
    return max(1, math.ceil(whole_s / longest_s - 1e-9))


def _rig_step_s(spec: Specification, auto_s: float) -> float:
    given = spec.simulation.time_step
    if isinstance(given, str):
        # A whole number of steps in each output interval keeps the rows evenly spaced.
        interval_s = 1 / spec.output.fps
        return interval_s / _parts(interval_s, auto_s)
    return given or spec.rig.solver.integrator.time_step
