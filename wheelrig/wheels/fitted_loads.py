"""The loads for which a Magic Formula's data hold.

Its terms are polynomials in the load, so far enough from where they were fitted a slope or a peak passes through zero,
and the tire would drive itself. That can happen within the range that a property file states.
"""

from dataclasses import replace

import numpy as np

from mbs import Tire
from wheelrig.wheels.wheel import WheelError

# A fit has given out once a slope or a sliding force, over the load, is down to this share of its usual value.
WEAKEST_SHARE = 0.1
# The loads that are tried, in usual loads.
_HEAVIER = 1.05 ** np.arange(1, 81)
_LIGHTER = 0.8 ** np.arange(1, 31)
# Data without a nominal load are taken to hold where the tire is pressed in by this share of its radius.
_USUAL_DEFLECTION = 0.02


def with_fitted_loads(tire: Tire) -> Tire:
    """The tire, with the range of loads that its data state narrowed to where its curves are sound."""
    given = {name: value for name, value in tire.coefficients.items() if isinstance(value, float)}
    least_n, most_n = given.get("least_fitted_n", 0.0), given.get("most_fitted_n", np.inf)
    if "nominal_load_n" in given:
        usual_n = min(max(given["nominal_load_n"] * given.get("LFZO", 1.0), least_n), most_n)
    else:
        deflections_m, forces_n = tire.spring_curve
        usual_n = float(forces_n[(deflections_m >= _USUAL_DEFLECTION * tire.radius_m) & (forces_n > 0)][:1].sum())
    if usual_n == 0:  # A spring that carries nothing is refused with the load.
        return tire
    if fault := reversed_force(tire, usual_n):
        raise fault
    (usual,) = tire.strengths([usual_n])

    def last_sound_n(loads_n: list[float]) -> float:
        sound_n = usual_n
        for load_n, strengths in zip(loads_n, tire.strengths(loads_n), strict=True):
            if not (strengths >= WEAKEST_SHARE * usual).all():
                break
            sound_n = load_n
        return sound_n

    fitted = {
        "least_fitted_n": last_sound_n(np.unique(np.maximum(usual_n * _LIGHTER, least_n))[::-1].tolist()),
        "most_fitted_n": last_sound_n(np.unique(np.minimum(usual_n * _HEAVIER, most_n)).tolist()),
    }
    return replace(tire, coefficients={**tire.coefficients, **fitted})


def reversed_force(tire: Tire, load_n: float, camber_rad: float = 0.0) -> WheelError | None:
    """What is wrong, if the tire would drive itself under this load."""
    (strengths,) = tire.strengths([load_n], camber_rad)
    for curve, force, heading in zip(strengths, ("longitudinal", "side"), ("Longitudinal", "Lateral"), strict=True):
        if not (curve >= 0).all():
            return WheelError(
                f"under {load_n:g} N its {force} force would push the way the tire slides; check the signs of its "
                "stiffness coefficients, its shape and curvature factors, and that the camber lies within what was "
                "measured",
                f"{heading} Coefficients",
            )
    return None
