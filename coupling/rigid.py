"""Rigid ground behind the terrain interface."""

from collections.abc import Sequence

import numpy as np

from coupling.interface import Array, BodyMotion
from terrain.rigid.ground import Ground
from terrain.rigid.model import Body


class RigidTerrain:
    """It takes each rig step whole, so the multibody system must too: it would spread an impact over its own steps."""

    def __init__(self, worlds: Sequence[Sequence[Body]], rig_step_s: float) -> None:
        self._ground = Ground(worlds, rig_step_s)
        # A step of bodies that are held compiles the kernel, so that this counts as set-up and not as stepping.
        batch = len(worlds), len(worlds[0])
        position_m, orientation, twist = (np.zeros((*batch, size)) for size in (3, 4, 6))
        self._ground.advance(position_m, orientation, twist, np.zeros((1, *batch, 6)), np.zeros((1, *batch, 6, 6)))

    def advance(self, motion: BodyMotion) -> Array:
        return self._ground.advance(**vars(motion))

    def retire(self, world: int) -> None:
        self._ground.retire(world)

    def counters(self, world: int) -> dict[str, int]:
        return {}
