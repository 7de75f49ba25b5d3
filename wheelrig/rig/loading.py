"""Prepares a linkage for a test: holds its travel, finds its loaded equilibrium, and maps its steering."""

import math
from dataclasses import replace

import numpy as np

from mbs import MechanismError, Servo, Statics, System
from mbs.linkage import rotation_of
from mbs.records import Records
from wheelrig.rig.frame import CHASSIS, Hub, Layout, Z, slip_and_camber_rad
from wheelrig.sequence import Sequence
from wheelrig.spec import Specification

# The loaded travel is sought in these steps, so that it is the first one on the way from the design position.
SEARCH_STEP_M = 0.01
MOST_TRAVEL_M = 0.5
# A hub that a push moves less than this share of what it would move the bare wheel is held by joints.
LEAST_MOBILITY = 1e-9
# A step in the steering input is spread at this speed, since the wheel would otherwise strike the terrain sideways.
RACK_SPEED_M_S = 1.0
PIVOT_SPEED_RAD_S = 10.0


def settle(spec: Specification, sequence: Sequence, layout: Layout) -> Records:
    """Add the holds and the steering's drive, and start the mechanism from its pose at rest. Returns that."""
    rig, holds = layout.mechanism, []
    for hub in layout.hubs:
        if _moves_vertically(layout, hub):
            holds.append(rig.add_sliding_motor(f"hold of {hub.name}", CHASSIS, hub.body, Z, sequence.hold))
    first = layout.hubs[0].body
    axle = rotation_of(rig.states[first]["orientation"])[:, 1]
    heading = rig.add_heading_gauge("heading", CHASSIS, first, axle) if layout.steering else None

    statics = Statics(rig)
    held = {holds[0]: _loaded_travel_m(spec, statics, holds[0], first)} if holds and len(layout.hubs) == 1 else {}
    pose = statics.solve(held)
    if held:
        slip_rad, camber_rad = slip_and_camber_rad(rotation_of(pose.bodies[first]["orientation"])[:, 1])
        layout.notes.append(
            f"Loaded: the travel is {1e3 * held[holds[0]]:.4g} mm, the slip angle {math.degrees(slip_rad):.3f}° and "
            f"the camber {math.degrees(camber_rad):.3f}°; the wheel is held so until it carries the load"
        )
    if layout.steering and sequence.steering and heading is not None:
        servo = _servo(spec, layout, statics, heading, held)
        most_rate = PIVOT_SPEED_RAD_S if layout.steering.turns else RACK_SPEED_M_S
        drive = replace(sequence.steering, absolute=True, most_rate=most_rate, servo=servo)
        rig.set_drive(layout.steering.motor, drive)
    rig.start_from(pose)
    return pose.bodies


def _moves_vertically(layout: Layout, hub: Hub) -> bool:
    """With the chassis held, as it is in the first step of a test."""
    _, inverse_mass = System([layout.mechanism], step_s=1e-6, watched=[hub.body]).predict(1)
    return bool(inverse_mass[0, 0, 0, 2, 2] * hub.wheel.mass_kg > LEAST_MOBILITY)


def _loaded_travel_m(spec: Specification, statics: Statics, hold: int, hub: int) -> float:
    """At which the hold must push the hub up with the normal load."""

    def excess_n(travel_m: float) -> float:
        return float(statics.solve({hold: travel_m}).motors["force"][hold]) - spec.normal_load_n

    travel_m, before_n = 0.0, excess_n(0.0)
    step_m = -math.copysign(SEARCH_STEP_M, before_n)
    try:
        while abs(travel_m) < MOST_TRAVEL_M:
            if (after_n := excess_n(travel_m + step_m)) * before_n <= 0:
                excess_n(travel_m + step_m * before_n / (before_n - after_n) if before_n else travel_m)
                pose = statics.solve({hold: None}, {hub: spec.normal_load_n * Z})
                return float(pose.motors["travel"][hold])
            travel_m, before_n = travel_m + step_m, after_n
        limit = "where the search ends"
    except MechanismError as error:
        limit = f"beyond which {error}"
    raise spec.problem(
        spec.load_key,
        f"the suspension has no equilibrium under {spec.normal_load_n:.4g} N: it still carries "
        f"{before_n + spec.normal_load_n:.4g} N at a travel of {travel_m:.2f} m, {limit}",
    )


def _servo(spec: Specification, layout: Layout, statics: Statics, heading: int, held: dict[int, float]) -> Servo | None:
    """What turns the steering function into the actuator's position, within the vehicle's limit."""
    steering, vehicle = spec.test.steering, spec.rig.vehicle
    assert steering is not None and layout.steering is not None
    if steering.input == "ACTUATOR" and vehicle is None:
        return None
    corrects = steering.input == "ANGLE" and steering.feedback is not None and steering.feedback.enabled
    time_constant_s = max(steering.feedback.time_constant, 1e-9) if corrects and steering.feedback else math.inf
    try:
        servo = statics.servo(layout.steering.motor, heading, held=held, time_constant_s=time_constant_s)
    except MechanismError as error:
        raise spec.problem("test.steering", f"the actuator does not steer {layout.hubs[0].name}: {error}") from error

    order = np.argsort(servo.readings)
    angles_rad, positions = np.array(servo.readings)[order], np.array(servo.positions)[order]
    limit_rad = math.radians(vehicle.max_turning_angle) if vehicle else math.inf
    within_rad = np.unique(np.clip(angles_rad, -limit_rad, limit_rad))
    positions = np.interp(within_rad, angles_rad, positions)
    layout.notes.append(
        f"Steering: from {math.degrees(within_rad[0]):.3g}° to {math.degrees(within_rad[-1]):.3g}°, with the actuator "
        f"from {positions[0]:.3g} to {positions[-1]:.3g} {'rad' if layout.steering.turns else 'm'}; it stops there"
    )
    if steering.input == "ACTUATOR":
        ends = tuple(sorted((positions[0], positions[-1])))
        return Servo(heading, ends, ends)
    return replace(servo, positions=tuple(positions), readings=tuple(within_rad))
