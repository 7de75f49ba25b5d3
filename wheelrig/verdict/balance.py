"""In a steady state nothing accelerates, so the terrain's mean force is what the rig is loaded with."""

from collections.abc import Mapping

from wheelrig.output.checks import Check
from wheelrig.output.statistics import Estimate
from wheelrig.spec import Specification

TOLERANCE = 0.01  # of the load
_TORQUES = ("torque", "expression_torque", "torsion_spring")


def checks(spec: Specification, steady: Mapping[str, Estimate]) -> dict[str, Check]:
    """Each value is the excess force, as a share of the load."""
    load_n, found = spec.normal_load_n, {}
    if load_n <= 0 or _is_pushed_from_outside(spec):
        return {}
    of_slope = " normal to the slope" if spec.test.slope else ""
    found["load_balance"] = _balance(
        steady["wheel_force_z"],
        load_n,
        load_n,
        f"the terrain carries {steady['wheel_force_z'].mean:.5g} N of the {load_n:.5g} N load{of_slope}",
        "the wheel is still sinking or bouncing, so raise `simulation.end_time`",
    )
    if spec.test.longitudinal_speed is None and spec.test.constant_slip is None:
        found["pull_balance"] = _balance(
            steady["wheel_force_x"],
            spec.resistance_n,
            load_n,
            f"the terrain pushes the free carrier with {round(steady['wheel_force_x'].mean, 6):z.4g} N, "
            f"against {spec.resistance_n:z.4g} N of slope and drawbar load",
            "it is still speeding up or slowing down, so raise `simulation.end_time`",
        )
    return found


def _balance(force_n: Estimate, wanted_n: float, load_n: float, finding: str, remedy: str) -> Check:
    excess = (force_n.mean - wanted_n) / load_n
    ok = abs(excess) <= max(TOLERANCE, force_n.ci95 / load_n)
    return Check.of(ok, excess, f"{finding} ({100 * excess:+z.2f} % of the load)", remedy)


def _is_pushed_from_outside(spec: Specification) -> bool:
    """Then the terrain need not carry the load alone. Torques, and forces between the rig's parts, change nothing."""
    return bool(spec.loads) or any(
        element.type not in _TORQUES and {element.body1, element.body2} & {None, "ground"}
        for element in spec.force_elements.values()
    )
