"""A batch of mechanisms that advance in lockstep."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbs import records
from mbs.mechanism import GROUND, Mechanism, MechanismError
from mbs.records import Array, Records
from mbs.step import advance_worlds
from mbs.tires.records import TIRE, TIRE_STATE

_NO_INVERSE_MASS = np.empty((0, 0, 0, 6, 6))


class History(NamedTuple):
    """The state after each of K steps, in W worlds. It is zero in a world that is not running."""

    bodies: Records  # (K, W, B) of the watched bodies: position_m, orientation, twist
    motors: Records  # (K, W, M): travel, speed, force
    tire_impulses: Array  # (K, W, T, 6) of the road on each tire's body during the step, about its centre of mass
    tire_deflections_m: Array  # (K, W, T) at the start of the step's last substep


class System:
    """One world for each mechanism. They need the same number of each kind of part; all else may differ.

    A step of `step_s` is taken as `substeps` equal parts. The `watched` bodies, by default all, are those that take
    impulses and appear in histories.
    """

    def __init__(
        self, mechanisms: Sequence[Mechanism], step_s: float, substeps: int = 1, watched: Sequence[int] | None = None
    ) -> None:
        sizes = {(len(each.bodies), len(each.rows), len(each.drives), len(each.tires)) for each in mechanisms}
        if len(sizes) != 1:
            raise MechanismError("a batch needs mechanisms with equal numbers of bodies, constraints, motors and tires")
        if not (0 < step_s < math.inf and substeps >= 1):
            raise MechanismError("the step and the number of substeps must be positive")
        ((body_count, row_count, motor_count, tire_count),) = sizes
        self.watched = np.array(range(1, body_count) if watched is None else watched, np.int64)
        if not all(GROUND < body < body_count for body in self.watched):
            raise MechanismError("only the mechanism's moving bodies can be watched")
        self.step_s, self.substeps, self.steps_done = float(step_s), int(substeps), 0
        self.running = np.ones(len(mechanisms), bool)  # clear an entry to stop that world
        self.bodies = np.array([each.states for each in mechanisms], records.BODY_STATE)  # (W, bodies)
        self.motors = np.zeros((len(mechanisms), motor_count), records.MOTOR_STATE)
        self._tire_states = np.zeros((len(mechanisms), tire_count), TIRE_STATE)
        self._mechanisms = mechanisms
        numbers: list[float] = []  # one pool for all functions and tables
        motors, self._tires = _pack_motors(mechanisms, numbers), _pack_tires(mechanisms, numbers)
        self._model = (
            np.array([each.bodies for each in mechanisms], records.BODY),
            np.array([each.rows for each in mechanisms], records.ROW),
            motors,
            np.array(numbers, float),
        )
        body_work = np.zeros(body_count, records.BODY_WORK)
        body_work["rotation"][GROUND] = np.eye(3).ravel()
        row_work = np.zeros(row_count, records.ROW_WORK)
        self._work = body_work, row_work, np.zeros((row_count, row_count)), np.zeros((6, row_count))

    @property
    def time_s(self) -> float:
        return self.steps_done * self.step_s

    def advance(self, steps: int, impulses: Array | None = None) -> History:
        """Take K steps. Impulses, (K, W, B, 6) in world axes about each centre of mass, are spread over their step."""
        shape = (steps, len(self.running), len(self.watched), 6)
        applied = np.zeros(shape) if impulses is None else np.ascontiguousarray(impulses, float)
        if applied.shape != shape:
            raise MechanismError(f"the impulses have shape {applied.shape}, not {shape}")
        history = self._run(self.bodies, self.motors, self._tire_states, applied, _NO_INVERSE_MASS)
        self.steps_done += steps
        return history

    def predict(self, steps: int) -> tuple[History, Array]:
        """What K steps with no impulses would give, leaving the system as it is.

        Also returns each watched body's constrained inverse mass at the start of each step, (K, W, B, 6, 6): the
        change of its twist under a unit impulse on it, with the joints and running motors holding.
        """
        shape = (steps, len(self.running), len(self.watched), 6)
        inverse_mass = np.zeros((*shape, 6))
        states = self.bodies.copy(), self.motors.copy(), self._tire_states.copy()
        return self._run(*states, np.zeros(shape), inverse_mass), inverse_mass

    def _run(self, bodies: Records, motors: Records, tires: Records, impulses: Array, inverse_mass: Array) -> History:
        history = History(
            np.zeros(impulses.shape[:3], records.BODY_STATE),
            np.zeros((len(impulses), *motors.shape), motors.dtype),
            np.zeros((len(impulses), *tires.shape, 6)),
            np.zeros((len(impulses), *tires.shape)),
        )
        outcome, world, step, where = advance_worlds(
            *self._model,
            self.running,
            bodies,
            motors,
            *self._work,
            self.steps_done,
            self.substeps,
            self.step_s / self.substeps,
            self.watched,
            impulses,
            history.bodies,
            history.motors,
            inverse_mass,
            (self._tires, tires, np.zeros((6, 6)), *history[2:]) if tires.size else None,
        )
        if outcome != records.DONE:
            place = f" in world {world}" if len(self.running) > 1 else ""
            cause = _cause(self._mechanisms[world], outcome, where)
            raise MechanismError(f"at t = {(self.steps_done + step) * self.step_s:.6g} s{place}, {cause}")
        return history


def _cause(mechanism: Mechanism, outcome: int, where: int) -> str:
    if outcome == records.NOT_FINITE:
        return f"the motion of '{mechanism.body_names[where]}' is no longer finite"
    if where < 0:
        return "a body turns too far in one step"
    name = mechanism.row_names[where]
    if outcome == records.SINGULAR:
        return f"the mechanism is singular: '{name}' holds a motion that the joints and motors before it already hold"
    return f"'{name}' cannot be closed: the mechanism has locked, or it moves too far in one step"


def _pack_motors(mechanisms: Sequence[Mechanism], numbers: list[float]) -> Records:
    """The motors' records. The numbers of their functions are added to the pool."""
    motors = np.zeros((len(mechanisms), len(mechanisms[0].drives)), records.MOTOR)
    for world, mechanism in enumerate(mechanisms):
        for index, (row, drive) in enumerate(mechanism.drives):
            function, first = drive.function, len(numbers)
            numbers += function.numbers
            timing = drive.on_s, drive.off_s, drive.delay_s
            packed_function = function.kind, first, len(numbers), function.repeat or 0
            motors[world, index] = (row, drive.holds == "speed", *timing, *packed_function)
    return motors


def _pack_tires(mechanisms: Sequence[Mechanism], numbers: list[float]) -> Records:
    """The tires' records. The numbers of their spring tables are added to the pool."""
    tires = np.zeros((len(mechanisms), len(mechanisms[0].tires)), TIRE)
    for world, mechanism in enumerate(mechanisms):
        for index, (body, tire, road) in enumerate(mechanism.tires):
            record, table = tire.pack(road)
            record["body"], record["table_from"], record["table_to"] = body, len(numbers), len(numbers) + len(table)
            numbers += table.tolist()
            tires[world, index] = record
    return tires
