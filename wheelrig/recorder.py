"""Turns rig steps into output rows, and finds the step at which each world's run ends. Compiled: it sees every step."""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from coupling.interface import State
from mbs import History
from mbs.compiled import helper, kernel
from mbs.records import Array, Record, Records
from mbs.step import SAME_INSTANT
from wheelrig.channels import CHANNELS
from wheelrig.rig import CARRIER_MOTOR, SPIN_MOTOR, Rig, radius_share
from wheelrig.sequence import steps_to_reach
from wheelrig.spec import Specification

AT_REST_M_S = 1e-4  # below this speed, slip has no meaning
NO_POWER_W = 1e-6  # below this power, neither has efficiency


class Ending(IntEnum):
    NOT_YET = 0
    END_TIME = 1
    PATCH_END = 2
    FLOOR = 3
    STOPPED = 4
    FAULT = 5


_ROW = np.dtype([(name, np.float64) for name in ("time", *(channel.name for channel in CHANNELS))])

_SETTINGS = np.dtype(
    [
        (name, np.float64)  # Step counts too, since they may be infinite.
        for name in (
            "frames_per_step",
            "unmeasured_steps",
            "last_step",
            "radius_m",
            "radius_share",
            "rear_x_m",
            "front_x_m",
            "floor_z_m",
            "zero_sinkage_z_m",
        )
    ]
)

_PROGRESS = np.dtype(
    [
        ("steps", np.int64),
        ("frames", np.int64),
        ("ending", np.int64),
        ("new_rows", np.int64),
        # Sums over the measured steps since the last row.
        ("measured_steps", np.int64),
        ("wrench", np.float64, (6,)),
        ("pull_n", np.float64),
        ("torque_n_m", np.float64),
        ("power_w", np.float64),
        ("speed_m_s", np.float64),
    ]
)


class Recorder:
    def __init__(self, specs: Sequence[Specification], rigs: Sequence[Rig], rig_step_s: float) -> None:
        settings = [
            (
                spec.output.fps * rig_step_s,
                rig.sequence.unmeasured_steps,
                steps_to_reach(spec.end_time_s, rig_step_s),
                spec.wheel.radius_m,
                radius_share(spec.wheel),
                *rig.hub_range_x_m,
                rig.hub_floor_z_m,
                rig.hub_zero_sinkage_z_m,
            )
            for spec, rig in zip(specs, rigs, strict=True)
        ]
        self._settings = np.array(settings, _SETTINGS)
        self._progress = np.zeros(len(specs), _PROGRESS)
        self._rig_step_s = rig_step_s
        self.steps = self._progress["steps"]  # (W,) rig steps up to the end of each run
        self.endings = self._progress["ending"]  # (W,) Ending

    def state(self) -> State:
        return {name: self._progress[name].copy() for name in _PROGRESS.names or ()}

    def restore(self, state: State) -> None:
        for name, values in state.items():
            self._progress[name] = values

    def steps_left(self) -> float:
        """Until the next of the running worlds reaches its end time."""
        return float((self._settings["last_step"] - self.steps)[self.endings == Ending.NOT_YET].min())

    def record(self, history: History, impulses: Array) -> list[Array]:
        """Each world's new rows, from the hub's history and the terrain's impulses on it."""
        rows = np.zeros((len(self._progress), len(impulses), 1 + len(CHANNELS)))
        # The indices are arguments because Numba's cache would keep an old value of another module's constant.
        _record(
            self._settings,
            self._progress,
            self._rig_step_s,
            history.bodies,
            history.motors,
            CARRIER_MOTOR,
            SPIN_MOTOR,
            impulses,
            history.tire_deflections_m,
            rows.view(_ROW),
        )
        return [rows[world, :count].copy() for world, count in enumerate(self._progress["new_rows"].tolist())]


@helper
def _write_state(row: Record, zero_sinkage_z_m: float, hub: Record, carrier: Record, spin: Record) -> None:
    row.wheel_angular_speed, row.wheel_angle = spin.speed, spin.travel
    row.carrier_speed, row.carrier_position = carrier.speed, carrier.travel
    row.hub_position_x, row.hub_position_y, row.hub_position_z = hub.position_m[0], hub.position_m[1], hub.position_m[2]
    row.sinkage = zero_sinkage_z_m - hub.position_m[2]


@helper
def _write_slips(row: Record, radius_m: float, hub: Record) -> None:
    speed_m_s, rim_m_s = row.carrier_speed, radius_m * row.wheel_angular_speed
    if abs(speed_m_s) > AT_REST_M_S:
        row.long_slip = (rim_m_s - speed_m_s) / abs(speed_m_s)
    faster_m_s = rim_m_s if abs(rim_m_s) >= abs(speed_m_s) else speed_m_s
    if abs(faster_m_s) > AT_REST_M_S:
        row.slip_ratio = (rim_m_s - speed_m_s) / faster_m_s
    w, x, y, z = hub.orientation[0], hub.orientation[1], hub.orientation[2], hub.orientation[3]
    axle_x, axle_y, axle_z = 2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)
    row.slip_angle = math.atan2(axle_x, axle_y)
    row.camber_angle = math.atan2(0.0 - axle_z, math.hypot(axle_x, axle_y))


@helper
def _write_means(row: Record, sums: Record) -> None:
    """Write the means since the last row, and clear the sums."""
    count, wrench = sums.measured_steps, sums.wrench
    row.wheel_force_x, row.wheel_force_y, row.wheel_force_z = wrench[0] / count, wrench[1] / count, wrench[2] / count
    row.wheel_moment_x, row.wheel_moment_y, row.wheel_moment_z = wrench[3] / count, wrench[4] / count, wrench[5] / count
    row.drawbar_pull, row.drive_torque = sums.pull_n / count, sums.torque_n_m / count
    row.drive_power = sums.power_w / count
    if row.drive_power > NO_POWER_W:
        row.tractive_efficiency = row.drawbar_pull * (sums.speed_m_s / count) / row.drive_power
    sums.measured_steps = 0
    sums.pull_n = sums.torque_n_m = sums.power_w = sums.speed_m_s = 0.0
    for part in range(6):
        wrench[part] = 0.0


@kernel
def _record(
    all_settings: Records,  # (W,)
    all_progress: Records,  # (W,)
    rig_step_s: float,
    hubs: Records,  # (K, W, 1)
    motors: Records,  # (K, W, M)
    carrier_motor: int,
    spin_motor: int,
    impulses: Array,  # (K, W, 1, 6)
    deflections_m: Array,  # (K, W, 1) of a handling tire; (K, W, 0) without one
    rows_out: Records,  # (W, K, 1), zero on entry
) -> None:
    for world in range(len(all_progress)):
        settings, progress = all_settings[world], all_progress[world]
        progress.new_rows = 0
        for step in range(len(impulses)):
            if progress.ending != Ending.NOT_YET.value:
                break
            hub = hubs[step, world, 0]
            carrier, spin = motors[step, world, carrier_motor], motors[step, world, spin_motor]
            progress.steps += 1
            if progress.steps > settings.unmeasured_steps:
                progress.measured_steps += 1
                for part in range(6):
                    progress.wrench[part] += impulses[step, world, 0, part] / rig_step_s
                progress.pull_n -= carrier.force
                progress.torque_n_m += spin.force
                progress.power_w += spin.force * spin.speed
                progress.speed_m_s += carrier.speed
            if (progress.steps + SAME_INSTANT) * settings.frames_per_step >= progress.frames:
                row = rows_out[world, progress.new_rows, 0]
                progress.frames += 1
                progress.new_rows += 1
                row.time = progress.steps * rig_step_s
                shorter_m = settings.radius_share * deflections_m[step, world, 0] if deflections_m.shape[2] else 0.0
                _write_state(row, settings.zero_sinkage_z_m - shorter_m, hub, carrier, spin)
                if progress.measured_steps:
                    row.measuring = 1.0
                    _write_slips(row, settings.radius_m - shorter_m, hub)
                    _write_means(row, progress)
            if hub.position_m[2] <= settings.floor_z_m:
                progress.ending = Ending.FLOOR.value
            elif not settings.rear_x_m < hub.position_m[0] < settings.front_x_m:
                progress.ending = Ending.PATCH_END.value
            elif progress.steps >= settings.last_step:
                progress.ending = Ending.END_TIME.value
