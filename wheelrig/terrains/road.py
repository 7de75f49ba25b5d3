"""RIGID terrain under a handling tire. The tire is a force element of the multibody system, so nothing is built."""

import math

import numpy as np

from mbs import Tire, TireModel
from mbs.tires.pacejka import PAC89_CAMBER_LIMIT_DEG
from wheelrig.spec import Specification
from wheelrig.terrains.kind import LEAST_GAP_M, Patch, StepLimits, by, usual_rear_m

LONGEST_STEP_S = 1e-3
# A step may last this share of the time in which the tire's spring, or its damper, changes the wheel's speed.
STEP_SHARE = 0.3
# Pressed in by this share of its radius, any tire is down to its rim.
FLAT = 0.75


def check(spec: Specification) -> None:
    tire, load_n = _tire(spec), spec.normal_load_n
    if load_n >= (most_n := _spring_curve(tire)[1].max()):
        key = "rig.rig.normal_load" if spec.test.normal_load is None else "test.normal_load"
        raise spec.problem(key, f"{load_n:g} N would press the tire flat; its spring carries at most {most_n:.4g} N")
    if load_n > 0:
        law = tire.response(tire.measured_friction, load_n, camber_rad=-spec.rig.camber_rad)
        for slope_n, force in ((law.slope_x_n, "longitudinal"), (law.slope_y_n, "side")):
            if not slope_n >= 0:
                raise spec.problem(
                    "rig.model.tire_json",
                    f"under {load_n:g} N its {force} force would push the way the tire slides; check the signs of "
                    "its stiffness coefficients, and that the load and camber lie within what was measured",
                )


def describe(spec: Specification) -> list[str]:
    tire, patch, friction, load_n = _tire(spec), spec.terrain.patch, spec.terrain.rigid.friction, spec.normal_load_n
    lines = [f"Road: {by((patch.length, patch.width))} m, friction {friction:g}; a handling tire needs one CPU thread"]
    if load_n > 0:
        deflection_m = tire.deflection_m(load_n)
        peak = tire.response(friction, load_n, camber_rad=-spec.rig.camber_rad).peak_n / load_n
        lines.append(
            f"Tire: the load presses it in by {1e3 * deflection_m:.3g} mm, and its curves peak at {peak:.3f} of the "
            f"load; they were measured at a friction of {tire.measured_friction:g}"
        )
    if tire.model == TireModel.Fiala and spec.rig.camber_rad:
        lines.append("Fiala's forces do not depend on camber")
    if tire.model == TireModel.Pac89 and abs(math.degrees(spec.rig.camber_rad)) > PAC89_CAMBER_LIMIT_DEG + 1e-9:
        lines.append(f"Pac89's formula takes a camber of at most {PAC89_CAMBER_LIMIT_DEG:g}°, so it is given that")
    return lines


def landing_gap_m(spec: Specification) -> float:
    return LEAST_GAP_M


def patch(spec: Specification) -> Patch:
    """Its floor is where the tire is flat."""
    depth_m = FLAT * spec.wheel.reach_below_hub_m(spec.rig.camber_rad)
    return Patch(spec.terrain.patch.length, spec.terrain.patch.width, depth_m, usual_rear_m(spec))


def step_limits(spec: Specification) -> StepLimits:
    tire = _tire(spec)
    deflections_m, forces_n = _spring_curve(tire)
    stiffest_n_m = float((np.diff(forces_n) / np.diff(deflections_m)).max())
    quickest_per_s = max(math.sqrt(stiffest_n_m / spec.moving_kg), tire.damping_n_s_m / spec.moving_kg)
    step_s = min(LONGEST_STEP_S, STEP_SHARE / quickest_per_s)
    return StepLimits(safe_s=math.inf, auto_rig_s=step_s, safe_multibody_s=step_s)


def _tire(spec: Specification) -> Tire:
    assert spec.wheel.tire is not None
    return spec.wheel.tire


def _spring_curve(tire: Tire) -> tuple[np.ndarray, np.ndarray]:
    deflections_m, forces_n = tire.spring_curve
    not_flat = deflections_m <= FLAT * tire.radius_m
    return deflections_m[not_flat], forces_n[not_flat]
