"""Choosing the rig, multibody and soil steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crm.lattice import stable_step_s
from wheelrig import soil_model
from wheelrig.sequence import plan_sequence
from wheelrig.spec import Specification

# Speeds that never stop growing are judged over this long.
SPEED_HORIZON_S = 10.0
# More would hide a soil constant in the wrong unit behind a run that never ends.
MOST_SUBSTEPS = 10_000


@dataclass(frozen=True)
class Steps:
    rig_s: float
    multibody_substeps: int
    soil_substeps: int
    notes: tuple[str, ...] = ()


def choose_steps(specs: Sequence[Specification]) -> Steps:
    """Steps that suit every run of a batch. No given step is exceeded, and no unstable one is taken."""
    for spec in specs:
        soil_model.check(spec)
    safe_s, limiting = min(((_safe_soil_step_s(spec), spec) for spec in specs), key=lambda pair: pair[0])
    given = [spec for spec in specs if spec.simulation.time_step != "auto"]
    rig_s = min(_rig_step_s(spec, safe_s) for spec in specs)
    multibody_s = min((spec.rig.solver.integrator.time_step for spec in given), default=math.inf)
    integrations = [spec.terrain.crm.solver.integration for spec in given]
    soil_s = min(
        (each.time_step for each in integrations if each.time_step and not each.use_variable_time_step),
        default=math.inf,
    )
    multibody_substeps, soil_substeps = _parts(rig_s, multibody_s), _parts(rig_s, min(soil_s, safe_s))
    if max(multibody_substeps, soil_substeps) > MOST_SUBSTEPS:
        raise limiting.problem(
            "simulation.time_step",
            f"a rig step of {rig_s:g} s needs {soil_substeps:,} soil steps (the largest stable one is {safe_s:.3g} s) "
            f"and {multibody_substeps:,} multibody steps; allowed: {MOST_SUBSTEPS:,} of each",
        )
    notes = [
        f"Steps: rig {rig_s:.4g} s, multibody {rig_s / multibody_substeps:.4g} s, soil {rig_s / soil_substeps:.4g} s "
        f"(the largest safe soil step is {safe_s:.3g} s)"
    ]
    if math.isfinite(soil_s) and soil_substeps > _parts(rig_s, soil_s):
        notes.append(f"The given soil step, {soil_s:g} s, is not safely stable, so the soil takes smaller ones")
    return Steps(rig_s, multibody_substeps, soil_substeps, tuple(notes))


def _parts(whole_s: float, longest_s: float) -> int:
    return max(1, math.ceil(whole_s / longest_s - 1e-9))


def _rig_step_s(spec: Specification, safe_s: float) -> float:
    given = spec.simulation.time_step
    if isinstance(given, str):
        # A whole number of steps in each output interval keeps the rows evenly spaced.
        interval_s = 1 / spec.output.fps
        return interval_s / _parts(interval_s, safe_s)
    return given or spec.rig.solver.integrator.time_step


def _safe_soil_step_s(spec: Specification) -> float:
    material, numerics, wheel = soil_model.material(spec), soil_model.numerics(spec), spec.wheel
    sequence = plan_sequence(spec, gap_m=0.0, rig_step_s=1e-9)
    times_s = np.linspace(0, min(spec.end_time_s, SPEED_HORIZON_S), 101)
    carrier_m_s = max(abs(sequence.carrier.function(time_s)) for time_s in times_s)
    rim_m_s = max(abs(sequence.spin.function(time_s)) for time_s in times_s) * wheel.outer_radius_m

    # A wheel that is light enough to matter sinks no deeper than the kernel reaches; one that only spins lightly may
    # be pressed far in.
    radius_m = wheel.outer_radius_m
    layer_kg_m = material.density_kg_m3 * numerics.spacing_m * wheel.width_m
    moving_kg = max(wheel.mass_kg, spec.normal_load_n / spec.gravity_m_s2 if spec.gravity_m_s2 else 0.0)
    mobility = layer_kg_m * 2 * math.sqrt(radius_m * soil_model.support_m(spec)) / moving_kg
    if math.isfinite(sequence.spin.off_s):
        mobility = max(mobility, layer_kg_m * 1.5 * radius_m**3 / wheel.inertia_kg_m2[1])
    return stable_step_s(material, numerics, max(carrier_m_s, rim_m_s), mobility)
