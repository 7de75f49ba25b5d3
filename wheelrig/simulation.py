"""A batch of runs in lockstep, from specifications to output rows. It writes and prints nothing."""

import math
from collections.abc import Sequence

import numpy as np

from coupling.coupler import Coupler
from coupling.interface import Array, Terrain, TerrainError
from mbs import History, MechanismError, System
from wheelrig.recorder import Ending, Recorder
from wheelrig.rig import HUB, build_rig
from wheelrig.spec import Specification
from wheelrig.terrains import build_terrain, choose_steps

_REASONS = {
    Ending.END_TIME: "the end time was reached",
    Ending.PATCH_END: "the wheel reached the end of the patch",
    Ending.FLOOR: "the wheel dug down to the floor of the patch",
}
_TIRE_REASONS = _REASONS | {Ending.FLOOR: "the tire was pressed flat"}

# With a handling tire, so many multibody steps of all worlds are taken in one call: some milliseconds of work.
STEPS_IN_A_CALL = 4000
# Of each world, however many there are, since Python spends time on each after every call.
LEAST_STEPS_IN_A_CALL = 200


class SimulationError(RuntimeError):
    """The simulation cannot go on; the message gives the time and the cause."""


class Simulation:
    """One world for each specification; a single run is a batch of one.

    Bad input raises SpecError before the terrain is built. A given `terrain` replaces the one that the specifications
    describe; it must be built for `steps.rig_s`, and lie where `build_rig` places it. Handling tires have no terrain:
    they are part of the multibody system.
    """

    def __init__(
        self,
        specs: Sequence[Specification],
        arch: str = "auto",
        threads: int | None = None,
        terrain: Terrain | None = None,
    ) -> None:
        if not specs:
            raise ValueError("a simulation needs at least one specification")
        self._specs = list(specs)
        self.steps = choose_steps(self._specs)
        self._rigs = [build_rig(spec, self.steps.rig_s) for spec in specs]
        # The worlds of a sweep mostly say the same thing.
        self.notes = list(dict.fromkeys([*(note for rig in self._rigs for note in rig.notes), *self.steps.notes]))
        self._patch_ends_s = [rig.patch_end_s() for rig in self._rigs]
        self._recorder = Recorder(specs, self._rigs, self.steps.rig_s)
        self._system = system = System(
            [rig.mechanism for rig in self._rigs], self.steps.rig_s, self.steps.multibody_substeps, [HUB]
        )
        # Taking no steps loads or compiles the kernels, so that this counts as set-up and not as stepping.
        self._recorder.record(system.advance(0), np.zeros((0, len(specs), 1, 6)))
        self._reasons: dict[int, str] = {}
        self._coupler: Coupler | None = None
        if self._specs[0].wheel.tire:
            return
        if terrain is None:
            try:
                terrain = build_terrain(self._specs, [rig.placement for rig in self._rigs], self.steps, arch, threads)
            except TerrainError as error:
                raise SimulationError(f"while building the terrain, {error}") from error
        self._coupler = Coupler(system, terrain)

    @property
    def time_s(self) -> float:
        """How far the longest run has come."""
        return int(self._recorder.steps.max()) * self.steps.rig_s

    @property
    def finished(self) -> bool:
        return len(self._reasons) == len(self._specs)

    def advance(self) -> list[Array]:
        """One exchange with the terrain. Return each world's new rows, (n, 1 + channels) with the time first."""
        try:
            rows = self._recorder.record(*(self._coupler.exchange() if self._coupler else self._roll()))
            self._retire_ended()
        except TerrainError as error:
            raise SimulationError(f"at t = {self.time_s:.6g} s, {error}") from error
        except MechanismError as error:
            raise SimulationError(str(error)) from error
        return rows

    def _retire_ended(self) -> None:
        for world, ending in enumerate(self._recorder.endings.tolist()):
            if ending and world not in self._reasons:
                self._reasons[world] = (_REASONS if self._coupler else _TIRE_REASONS)[Ending(ending)]
                self._system.running[world] = False
                if self._coupler:
                    self._coupler.retire(world)

    def _roll(self) -> tuple[History, Array]:
        """Advance on handling tires, but not past an end time: no function need be sound beyond it."""
        rig_steps = max(STEPS_IN_A_CALL // len(self._specs), LEAST_STEPS_IN_A_CALL) // self.steps.multibody_substeps
        history = self._system.advance(int(max(1, min(rig_steps, self._recorder.steps_left()))))
        return history, history.tire_impulses

    def end_reason(self, world: int) -> str | None:
        """None while the world is running."""
        return self._reasons.get(world)

    def failed(self, world: int) -> bool:
        return bool(self._recorder.endings[world] == Ending.FLOOR)

    def expected_end_s(self, world: int) -> float | None:
        """When the run ended, or should: at the end time, or at the end of the patch if the speed is prescribed."""
        if world in self._reasons:
            return int(self._recorder.steps[world]) * self.steps.rig_s
        end_s = min(self._specs[world].end_time_s, self._patch_ends_s[world])
        return end_s if math.isfinite(end_s) else None

    def steady_from_s(self, world: int) -> float | None:
        """The time from which all inputs are constant and measured; None if the end time comes first."""
        from_s = self._rigs[world].sequence.steady_from_s
        return from_s if from_s < self._specs[world].end_time_s else None

    def counters(self, world: int) -> dict[str, int]:
        of_terrain = self._coupler.terrain.counters(world) if self._coupler else {}
        return {"steps": int(self._recorder.steps[world])} | of_terrain
