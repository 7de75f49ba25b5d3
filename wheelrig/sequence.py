"""What the rig's motors do, and when: settling, drop, delay, then the motion functions."""

import math
from dataclasses import dataclass

import numpy as np

from coupling.coupler import EXCHANGE_S
from mbs import Drive, Function
from mbs.step import SAME_INSTANT
from wheelrig.spec import Specification
from wheelrig.spec.functions import Function as GivenFunction

# A constant slip waits, then brings both speeds up together.
SLIP_PAUSE_S = 0.25
SLIP_RAMP_S = 0.5
# Anything less moves a wheel's rim by a small part of a particle, as a rounded period in a repeated sine does.
LARGEST_ANGLE_JUMP_RAD = 1e-3

_STILL = Function.constant(0.0)
_LOCKED = Drive("speed", _STILL)
_FREE = Drive("speed", _STILL, off_s=0.0)


@dataclass(frozen=True)
class Sequence:
    carrier: Drive  # m/s along X
    lift: Drive  # m/s along Z
    slip_angle: Drive  # rad
    spin: Drive  # rad/s
    unmeasured_steps: float  # rig steps before the first measured one; infinite if none is
    steady_from_s: float  # infinite if an input keeps changing, or nothing is measured


def steps_to_reach(time_s: float, rig_step_s: float) -> float:
    """The number of whole rig steps after which a time has been reached; infinite if the time is."""
    return float(np.ceil(time_s / rig_step_s - SAME_INSTANT))


def plan_sequence(spec: Specification, gap_m: float, rig_step_s: float) -> Sequence:
    """The sequence for a wheel whose lowest point starts `gap_m` above the surface."""
    test = spec.test
    if test.mode != "TEST":
        others = _LOCKED if test.mode == "SUSPEND" else _FREE
        return Sequence(others, others, Drive("position", _STILL), others, math.inf, math.inf)

    # The lift lets go between two rig steps, since the terrain is told of one inverse mass for each.
    lowering_s = rig_step_s * steps_to_reach(test.settling_time, rig_step_s)
    landing_s = lowering_s + rig_step_s * steps_to_reach(gap_m / test.drop_speed, rig_step_s)
    start_s = landing_s + test.time_delay
    # The step in which the motion starts takes the impulse of a jump in speed, and is not measured.
    unmeasured_steps = float(np.floor(start_s / rig_step_s + SAME_INSTANT)) + 1

    carrier_speed, spin_speed = _speeds(spec)
    to_rad = math.radians(1) if test.angle_degrees else 1.0
    slip_angle = _function(test.slip_angle, test.angle_degrees, to_rad) if test.slip_angle else _STILL
    varying_s = max(each.constant_from_s() for each in (carrier_speed, spin_speed, slip_angle) if each)
    return Sequence(
        carrier=Drive("speed", carrier_speed, delay_s=start_s) if carrier_speed else _FREE,
        lift=Drive("speed", Function.constant(-test.drop_speed), delay_s=lowering_s, off_s=landing_s),
        slip_angle=Drive("position", slip_angle, delay_s=start_s),
        spin=Drive("speed", spin_speed, delay_s=start_s) if spin_speed else _FREE,
        unmeasured_steps=unmeasured_steps,
        steady_from_s=max(start_s + varying_s, unmeasured_steps * rig_step_s),
    )


def refuse_slip_angle_jumps(spec: Specification, slip_angle: Drive, rig_step_s: float) -> None:
    """The terrain moves the wheel by its velocity, and a jump in an angle has no finite one."""
    last_computed_s = spec.end_time_s + EXCHANGE_S + rig_step_s  # An exchange is never cut short.
    for at_s, change_rad in sorted(slip_angle.function.jumps(within_s=rig_step_s)):
        if abs(change_rad) > LARGEST_ANGLE_JUMP_RAD and slip_angle.delay_s + at_s < last_computed_s:
            raise spec.problem(
                "test.slip_angle",
                f"jumps by {math.degrees(change_rad):.3g}° at t = {at_s:g} s of the motion, within one rig step "
                f"({rig_step_s:g} s), which would strike the terrain at an unbounded yaw rate; give the change some "
                "time, and let a repeated slice end on the value at which it starts",
            )


def _speeds(spec: Specification) -> tuple[Function | None, Function | None]:
    """The carrier's speed and the wheel's; None where it is left free."""
    test, slip = spec.test, spec.test.constant_slip
    if slip is None:
        carrier, spin = test.longitudinal_speed, test.angular_speed
        return (
            _function(carrier, test.angle_degrees) if carrier else None,
            _function(spin, test.angle_degrees) if spin else None,
        )

    def ramp_to(speed: float) -> Function:
        return Function.table([(SLIP_PAUSE_S, 0.0), (SLIP_PAUSE_S + SLIP_RAMP_S, speed)])

    return ramp_to(slip.base_speed), ramp_to((1 + slip.value) * slip.base_speed / spec.wheel.radius_m)


def _function(given: GivenFunction, phase_in_degrees: bool, to_si: float = 1.0) -> Function:
    match given.type:
        case "CONSTANT":
            function = Function.constant(to_si * given.value)
        case "RAMP":
            function = Function.ramp(to_si * given.slope, to_si * given.intercept)
        case "POLYNOMIAL":
            function = Function.polynomial(to_si * coefficient for coefficient in given.coefficients)
        case "SINE":
            phase_rad = math.radians(given.phase) if phase_in_degrees else given.phase
            function = Function.sine(to_si * given.amplitude, given.frequency, phase_rad, to_si * given.shift)
        case "DATA":
            function = Function.table((time_s, to_si * value) for time_s, value in given.data)
    repeat = given.repeat
    return function.repeated(repeat.start, repeat.width, repeat.shift) if repeat else function
