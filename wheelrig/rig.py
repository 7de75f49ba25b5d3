"""The bare rig as a mechanism, and the place of the terrain under it.

A carrier slides along X. A fork slides and yaws on it, about the vertical through the wheel's centre, and holds the
wheel's axle. Every rig has all four motors, switched off where a motion is free, so that any runs can share a batch.
"""

import math
from dataclasses import dataclass

import numpy as np

from mbs import GROUND, Joint, Mechanism, Road, TireModel
from wheelrig.sequence import Sequence, plan_sequence, refuse_slip_angle_jumps
from wheelrig.spec import Specification
from wheelrig.terrains import Placement, kind_of
from wheelrig.wheels import Wheel

HUB_START_M = (0.0, 0.3, -0.4)
# Indices, in the order in which _mechanism adds the bodies and the motors.
HUB = 3
CARRIER_MOTOR, SPIN_MOTOR = 0, 3

_X, _Z, _DOWN = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)
_ENDLESS = (-math.inf, math.inf)
_ROUNDING = 1e-9
_FORECAST_SAMPLES = 1000
_FORECAST_SPANS_S = (1.0, 10.0, 100.0, 1e3, 1e4, 1e5)


@dataclass(frozen=True)
class Rig:
    mechanism: Mechanism
    sequence: Sequence
    placement: Placement
    hub_range_x_m: tuple[float, float]  # outside it, the wheel has reached an end of the patch
    hub_floor_z_m: float  # the hub's height when the wheel touches the floor
    hub_zero_sinkage_z_m: float
    notes: tuple[str, ...]

    def patch_end_s(self) -> float:
        """When the carrier's motor will bring the wheel to an end of the patch; infinite if that is not known."""
        drive, (rear_m, front_m) = self.sequence.carrier, self.hub_range_x_m
        from_s, from_m = 0.0, HUB_START_M[0]
        for to_s in _FORECAST_SPANS_S:
            interval_s = (to_s - from_s) / _FORECAST_SAMPLES
            for sample in range(_FORECAST_SAMPLES):
                speed_m_s = drive.function(from_s + (sample + 0.5) * interval_s)
                to_m = from_m + speed_m_s * interval_s
                if not rear_m < to_m < front_m:
                    left_m = (front_m if speed_m_s > 0 else rear_m) - from_m
                    return drive.delay_s + from_s + sample * interval_s + left_m / speed_m_s
                from_m = to_m
            from_s = to_s
        return math.inf


def build_rig(spec: Specification, rig_step_s: float) -> Rig:
    """Raises SpecError for what the rig cannot do. It compiles nothing."""
    wheel, camber_rad = spec.wheel, spec.rig.camber_rad
    gap_m, reach_m = kind_of(spec).landing_gap_m(spec), wheel.reach_below_hub_m(camber_rad)
    surface_z_m = HUB_START_M[2] - reach_m - gap_m
    patch = kind_of(spec).patch(spec)
    length_m, depth_m, behind_m = patch.length_m, patch.depth_m, patch.behind_hub_m

    margin_m = max(wheel.outer_radius_m, wheel.radius_m if spec.simulation.stop_at_patch_end else 0.0)
    if patch.has_ends and length_m <= behind_m + margin_m:
        raise spec.problem(
            "terrain.patch.length",
            f"is {length_m:g} m, too short for the wheel, which starts {behind_m:.3g} m from the rear end and stops "
            f"{margin_m:.3g} m from the front; allowed: above {behind_m + margin_m:.3g} m",
        )

    sequence = plan_sequence(spec, gap_m, rig_step_s)
    refuse_slip_angle_jumps(spec, sequence.slip_angle, rig_step_s)
    notes = _notes(spec, sequence)
    if patch.has_ends and _only_reverses(sequence, spec.end_time_s):
        notes += (f"The motion is backwards, so the patch ends {behind_m:.3g} m ahead of the hub and extends along −X",)
        behind_m = length_m - behind_m
    rear_x_m = HUB_START_M[0] - behind_m
    mechanism = _mechanism(spec, sequence)
    if wheel.tire:
        mechanism.add_tire(HUB, wheel.tire, Road(surface_z_m, spec.terrain.rigid.friction))
    return Rig(
        mechanism=mechanism,
        sequence=sequence,
        placement=Placement(surface_z_m, rear_x_m, hub_x_m=HUB_START_M[0], centre_y_m=HUB_START_M[1]),
        hub_range_x_m=(rear_x_m + margin_m, rear_x_m + length_m - margin_m) if patch.has_ends else _ENDLESS,
        hub_floor_z_m=surface_z_m - depth_m + reach_m,
        hub_zero_sinkage_z_m=surface_z_m + wheel.radius_m + reach_m - wheel.reach_below_hub_m(0.0),
        notes=notes,
    )


def radius_share(wheel: Wheel) -> float:
    """The share of a handling tire's deflection that comes off the radius which slip and sinkage refer to."""
    # Chrono's Fiala tire rolls on its loaded radius, but reports the unloaded one.
    return wheel.tire.rolling_share if wheel.tire and wheel.tire.model != TireModel.Fiala else 0.0


def _only_reverses(sequence: Sequence, end_time_s: float) -> bool:
    """Whether the prescribed motion goes backwards and never forwards: the carrier's, or else the wheel's."""
    drive = sequence.spin if math.isfinite(sequence.carrier.off_s) else sequence.carrier
    span_s = min(end_time_s - drive.delay_s, _FORECAST_SPANS_S[-1])
    if span_s <= 0:
        return False
    # Uneven samples cannot keep in step with a periodic function, and are densest where a long run's changes are.
    speeds = [drive.function(time_s) for time_s in span_s * np.linspace(0, 1, _FORECAST_SAMPLES) ** math.pi]
    return max(speeds) <= -_ROUNDING * min(speeds) and min(speeds) < 0


def _added_load_n(spec: Specification) -> float:
    """The constant downward force that makes the weight of the moving mass up to the normal load."""
    beyond_wheel_n = spec.normal_load_n - spec.wheel.mass_kg * spec.gravity_m_s2
    return min(beyond_wheel_n, 0.0) if spec.gravity_m_s2 else beyond_wheel_n


def _mechanism(spec: Specification, sequence: Sequence) -> Mechanism:
    wheel, camber_rad, slip_rad = spec.wheel, spec.rig.camber_rad, sequence.slip_angle.function(0.0)
    # The hub's orientation is Rz(−slip angle) Rx(−camber) Ry(spin).
    cos_yaw, sin_yaw = math.cos(-slip_rad / 2), math.sin(-slip_rad / 2)
    cos_roll, sin_roll = math.cos(-camber_rad / 2), math.sin(-camber_rad / 2)
    orientation = cos_yaw * cos_roll, cos_yaw * sin_roll, sin_yaw * sin_roll, sin_yaw * cos_roll
    axle = math.sin(slip_rad) * math.cos(camber_rad), math.cos(slip_rad) * math.cos(camber_rad), -math.sin(camber_rad)
    # Fork and hub always translate together, so only the sum of their masses matters; but neither may be zero.
    hub_kg = min(wheel.mass_kg, spec.moving_kg / 2)
    # Motors and joints prescribe every turn of the carrier and the fork, so their inertia shows in no result.
    frame_inertia = np.full(3, max(wheel.inertia_kg_m2))

    rig = Mechanism(gravity_m_s2=(0.0, 0.0, -spec.gravity_m_s2))
    carrier = rig.add_body("carrier", wheel.rim_mass_kg, frame_inertia, HUB_START_M)
    fork = rig.add_body("fork", spec.moving_kg - hub_kg, frame_inertia, HUB_START_M)
    hub = rig.add_body("hub", hub_kg, wheel.inertia_kg_m2, HUB_START_M, orientation)
    rig.add_load(fork, force_n=(0.0, 0.0, -_added_load_n(spec)))
    rig.add_joint("rail", Joint.PRISMATIC, GROUND, carrier, HUB_START_M, _X)
    rig.add_sliding_motor("carrier motor", GROUND, carrier, _X, sequence.carrier)
    rig.add_joint("column", Joint.CYLINDRICAL, carrier, fork, HUB_START_M, _Z)
    rig.add_sliding_motor("lift", carrier, fork, _Z, sequence.lift)
    rig.add_turning_motor("slip angle motor", carrier, fork, _DOWN, sequence.slip_angle)
    rig.add_joint("axle", Joint.REVOLUTE, fork, hub, HUB_START_M, axle)
    # It reacts on the carrier, so that the speed is the wheel's own even while a cambered fork yaws.
    rig.add_turning_motor("drive motor", carrier, hub, axle, sequence.spin)
    return rig


def _notes(spec: Specification, sequence: Sequence) -> tuple[str, ...]:
    wheel, added_load_n = spec.wheel, _added_load_n(spec)
    inertia = ", ".join(f"{moment:.4g}" for moment in wheel.inertia_kg_m2)
    load = f"Load: {spec.normal_load_n:g} N, with {spec.moving_kg:.4g} kg moving vertically"
    if added_load_n < 0:
        load += f"; the wheel alone weighs more, so a counterweight lifts {-added_load_n:.4g} N"
    elif added_load_n > 0:
        load += "; with no gravity, it is applied as a constant force"
    radius = f"a radius of {wheel.radius_m:.4g} m"
    if share := radius_share(wheel):
        radius += f" less {'the' if share == 1 else 'a third of the'} tire's deflection"
    notes = [
        f"Wheel: {wheel.description}; mass {wheel.mass_kg:.4g} kg, inertia ({inertia}) kg·m²; "
        f"slip and sinkage refer to {radius}",
        *wheel.notes,
        load,
    ]
    if slip_rad := round(sequence.slip_angle.function(0.0), 12):
        notes.append(f"The wheel lands already turned to its first slip angle, {math.degrees(slip_rad):.4g}°")
    start_s = sequence.slip_angle.delay_s
    if start_s >= spec.end_time_s:
        notes.append(f"Nothing will be measured: the motion starts at {start_s:.4g} s, after simulation.end_time")
    return tuple(notes)
