"""Rigid ground behind the terrain interface."""

from collections.abc import Sequence

import numpy as np

from coupling.interface import Array, Drive
from terrain.rigid.ground import Ground
from terrain.rigid.model import Body


class RigidTerrain:
    """It takes each rig step whole, so the multibody system must too: it would spread an impact over its own steps."""

    def __init__(self, worlds: Sequence[Sequence[Body]], rig_step_s: float) -> None:
        self._ground = Ground(worlds, rig_step_s)
        # A step of bodies that are held compiles the kernel, so that this counts as set-up and not as stepping.
        self._ground.advance(Drive.still(np.zeros((len(worlds), len(worlds[0]), 3))))

    def advance(self, drive: Drive) -> Array:
        return self._ground.advance(drive)

    def retire(self, world: int) -> None:
        self._ground.retire(world)

    def counters(self, world: int) -> dict[str, int]:
        return {}
