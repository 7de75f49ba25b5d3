"""The exchange between the multibody system and the terrain, with no lag in the force."""

import numpy as np

from coupling.interface import Array, Drive, Terrain, TerrainError
from mbs import History, System

# Long enough to hide the wait for a GPU, short enough that joints turn little within it.
EXCHANGE_S = 0.01


class Coupler:
    """Advances a system and a terrain together. The system's step is the rig step; its watched bodies are coupled.

    The terrain is told how each body would move without it, and how the body answers an impulse, so it can move the
    body itself at every one of its steps. The system then repeats those rig steps under the impulses that resulted.
    The two agree as long as the body's answer does not depend on what the terrain did within the exchange.
    """

    def __init__(self, system: System, terrain: Terrain) -> None:
        self.system, self.terrain = system, terrain
        self.steps_per_exchange = max(1, round(EXCHANGE_S / system.step_s))

    def exchange(self) -> tuple[History, Array]:
        """Advance by K rig steps. Return the state after each, and the terrain's impulses in each, (K, W, B, 6)."""
        system = self.system
        start = system.bodies.take(system.watched, axis=1)
        free, inverse_mass = system.predict(self.steps_per_exchange)
        free_twist = free.bodies["twist"]
        twist_change = free_twist.copy()
        twist_change[1:] -= free_twist[:-1]
        twist_change[0] -= start["twist"] * system.running[:, None, None]
        drive = Drive(
            position_m=start["position_m"].copy(),
            orientation=start["orientation"].copy(),
            twist=start["twist"].copy(),
            free_acceleration=twist_change / system.step_s,
            inverse_mass=inverse_mass,
        )
        impulses = np.ascontiguousarray(self.terrain.advance(drive), float)
        if not np.isfinite(impulses).all():
            raise TerrainError("the terrain's force is no longer finite")
        return system.advance(self.steps_per_exchange, impulses), impulses

    def retire(self, world: int) -> None:
        self.system.running[world] = False
        self.terrain.retire(world)
