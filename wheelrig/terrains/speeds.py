"""How fast a test will move the wheel and how far it will turn it, for the terrains that must allow for that."""

from wheelrig.sequence import Sequence, plan_sequence, samples
from wheelrig.spec import Specification

# Speeds that never stop growing are judged over this long.
SPEED_HORIZON_S = 10.0
_SAMPLES = 101


def slip_angles_rad(spec: Specification) -> list[float]:
    """Samples of the slip angles that the test goes through, or of its steering angles, which are about as large."""
    sequence, steering = _sequence(spec), spec.test.steering
    drive = sequence.steering if sequence.steering and steering and steering.input == "ANGLE" else sequence.slip_angle
    return list(samples(drive.function, _span_s(spec), _SAMPLES))


def top_speed_m_s(spec: Specification) -> float:
    """The highest prescribed speed, of the carrier or of the wheel's rim about the hub."""
    sequence = _sequence(spec)
    carrier_m_s, spin_rad_s = (
        max(map(abs, samples(drive.function, _span_s(spec), _SAMPLES))) for drive in (sequence.carrier, sequence.spin)
    )
    return max(carrier_m_s, spin_rad_s * max(wheel.outer_radius_m for wheel in spec.rig.model.wheels))


def spins_freely(spec: Specification) -> bool:
    """Whether the terrain ever turns the wheel, with no motor to hold it or with one whose base gives way."""
    return _sequence(spec).spin_is_free or spec.rig.model.mechanism is not None


def _sequence(spec: Specification) -> Sequence:
    """The gap and the rig step only shift the phases in time, which matters to nothing here."""
    return plan_sequence(spec, gap_m=0.0, rig_step_s=1e-9)


def _span_s(spec: Specification) -> float:
    return min(spec.end_time_s, SPEED_HORIZON_S)
