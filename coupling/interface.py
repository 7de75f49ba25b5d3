"""The one interface behind which every terrain sits.

Arrays are float64 and in world axes (X travel, Y left, Z up). A twist or a wrench is the linear part, then the angular
part, about the origin of the body's frame. Shapes count K rig steps, W worlds and B bodies in each world.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class TerrainError(RuntimeError):
    """The terrain cannot go on; the message gives the cause."""


@dataclass(frozen=True)
class BodyMotion:
    """Where the bodies are, and how they will answer a force during each of the next K rig steps.

    Over a time dt within rig step k, under an impulse J, a body's twist changes by
    `free_acceleration[k] * dt + inverse_mass[k] @ J`. The terrain moves the bodies by this rule at each of its own
    steps, so that no force lags behind the motion that caused it.
    """

    position_m: Array  # (W, B, 3)
    orientation: Array  # (W, B, 4) unit quaternion, scalar first, body to world
    twist: Array  # (W, B, 6) m/s and rad/s
    free_acceleration: Array  # (K, W, B, 6) m/s² and rad/s² with no terrain; joints and motors included
    inverse_mass: Array  # (K, W, B, 6, 6) zero along what joints and motors hold


class Terrain(Protocol):
    """A batch of terrains, one in each world, built for a fixed rig step."""

    def advance(self, motion: BodyMotion) -> Array:
        """Advance by K rig steps; return the impulse on each body in each, (K, W, B, 6) in N·s and N·m·s."""

    def retire(self, world: int) -> None:
        """Stop simulating a world whose run has ended. Its impulses are zero from now on."""

    def counters(self, world: int) -> dict[str, int]:
        """Work done and soil lost so far, by name: `soil_steps`, `active_particle_steps`, `lost_particles`, ..."""
