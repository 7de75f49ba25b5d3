"""A batch of runs in lockstep, from specifications to output rows. It writes and prints nothing."""

import math
from collections.abc import Sequence

import numpy as np

from coupling.coupler import Coupler
from coupling.interface import Array, State, Terrain, TerrainError
from mbs import History, MechanismError, System
from wheelrig.batching import batch_key
from wheelrig.channels import CHANNELS, Channel
from wheelrig.recorder import Ending, Recorder
from wheelrig.rig import HUB, build_rig
from wheelrig.scene import Scene, WheelPose
from wheelrig.spec import Specification
from wheelrig.terrains import build_terrain, choose_steps

__all__ = ["Simulation", "SimulationError", "batch_key"]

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
        self.channels: tuple[Channel, ...] = CHANNELS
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
    def terrain(self) -> Terrain | None:
        """None under a handling tire."""
        return self._coupler.terrain if self._coupler else None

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
            history, impulses = self._coupler.exchange() if self._coupler else self._roll()
            self._end_failed()
            rows = self._recorder.record(history, impulses)
            reasons = _REASONS if self._coupler else _TIRE_REASONS
            for world, ending in enumerate(self._recorder.endings.tolist()):
                if ending and world not in self._reasons:
                    self._end(world, Ending(ending), reasons[Ending(ending)])
        except TerrainError as error:
            raise SimulationError(f"at t = {self.time_s:.6g} s, {error}") from error
        except MechanismError as error:
            raise SimulationError(str(error)) from error
        return rows

    def stop(self, world: int, reason: str) -> None:
        """End a world that is still running, as completed."""
        self._end(world, Ending.STOPPED, reason)

    def _end(self, world: int, ending: Ending, reason: str) -> None:
        if world in self._reasons:
            return
        self._reasons[world] = reason
        self._recorder.endings[world] = ending
        self._system.running[world] = False
        if self.terrain:
            self.terrain.retire(world)

    def _end_failed(self) -> None:
        """Nothing of the exchange in which a world failed is recorded."""
        for world, cause in getattr(self.terrain, "faults", dict)().items():
            self._end(world, Ending.FAULT, f"at t = {self._recorder.steps[world] * self.steps.rig_s:.6g} s, {cause}")
        for world, cause in getattr(self._system, "faults", dict)().items():
            self._end(world, Ending.FAULT, cause)

    def state(self) -> State:
        """All that a simulation of the same specifications needs to go on from here. Take it between advances."""
        return {
            "system": self._system.state(),
            "recorder": self._recorder.state(),
            "reasons": {str(world): np.frombuffer(text.encode(), np.uint8) for world, text in self._reasons.items()},
        } | ({"terrain": self.terrain.state()} if self.terrain else {})

    def restore(self, state: State) -> None:
        """Make a freshly built simulation go on, with the same bits, from where `state` was taken."""
        self._system.restore(state["system"])
        self._recorder.restore(state["recorder"])
        # A file need not keep a mapping that is empty.
        self._reasons = {int(world): text.tobytes().decode() for world, text in state.get("reasons", {}).items()}
        if self.terrain:
            self.terrain.restore(state.get("terrain", {}))

    def scene(self, world: int) -> Scene:
        hub = self._system.bodies[world, HUB]
        pose = WheelPose(self._specs[world].wheel, hub["position_m"].copy(), hub["orientation"].copy())
        return Scene((pose,), np.zeros((0, 2, 3)), np.zeros((0, 2, 3)), self._rigs[world].placement)

    def _roll(self) -> tuple[History, Array]:
        """Advance on handling tires, but not past an end time: no function need be sound beyond it."""
        rig_steps = max(STEPS_IN_A_CALL // len(self._specs), LEAST_STEPS_IN_A_CALL) // self.steps.multibody_substeps
        history = self._system.advance(int(max(1, min(rig_steps, self._recorder.steps_left()))))
        return history, history.tire_impulses

    def end_reason(self, world: int) -> str | None:
        """None while the world is running."""
        return self._reasons.get(world)

    def failed(self, world: int) -> bool:
        return self._recorder.endings[world] in (Ending.FLOOR, Ending.FAULT)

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
