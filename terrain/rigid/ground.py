"""The rigid ground, as its users see it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from compute import tables
from compute.bodies import Responses
from compute.drive import Drive
from compute.runtime import ti
from terrain.rigid.model import Array, Body
from terrain.rigid.state import Bar, BodyState, Impulse
from terrain.rigid.step import take_steps


class Ground:
    """A batch of worlds with equally many bodies. Start a back end with `compute.start` first."""

    def __init__(self, worlds: Sequence[Sequence[Body]], step_s: float) -> None:
        outlines = list(dict.fromkeys(body.outline for world in worlds for body in world))
        ends = dict(zip(outlines, np.cumsum([len(outline.bars) for outline in outlines]), strict=True))
        bars = np.concatenate([outline.bars for outline in outlines])
        self._bars = tables.filled(bars, Bar.layout)
        self._rows = np.array([[_row(body, ends[body.outline], step_s) for body in world] for world in worlds])
        self._level_z_m = np.array([[body.surface_z_m + body.outline.sweep_radius_m for body in w] for w in worlds])
        self._bodies = tables.allocate(self._level_z_m.size, BodyState.layout)
        self._rebounds = ti.ndarray(float, self._level_z_m.size)
        self._responses = Responses()
        self._steps = 0

    def advance(self, drive: Drive) -> Array:
        """Take one step in each of the drive's intervals; gives the impulses, (K, W, B, 6)."""
        steps, body_count, rows = drive.intervals, self._level_z_m.size, self._rows
        if steps != self._steps:
            self._steps = steps
            self._impulses = tables.allocate(steps * body_count, Impulse.layout)
        rows[..., BodyState.height.span] = drive.position_m[..., 2] - self._level_z_m
        rows[..., BodyState.orientation.span] = drive.orientation
        rows[..., BodyState.twist.span] = drive.twist
        tables.upload(self._bodies, rows.reshape(body_count, -1))
        self._responses.upload(drive)
        take_steps(self._bodies, self._bars, self._responses.table, self._rebounds, self._impulses, body_count, steps)
        return tables.download(self._impulses).astype(float).reshape(drive.free_acceleration.shape)

    def retire(self, world: int) -> None:
        """Its bodies feel no force from now on."""
        self._rows[world, :, BodyState.running.span] = 0

    def state(self) -> dict[str, Any]:
        return {"rebounds_m_s": self._rebounds.to_numpy(), "running": self._rows[..., BodyState.running.span] > 0}

    def restore(self, state: dict[str, Any]) -> None:
        self._rebounds.from_numpy(state["rebounds_m_s"])
        self._rows[..., BodyState.running.span] = state["running"]


def _row(body: Body, bars_end: int, step_s: float) -> Array:
    outline = body.outline
    values: dict[tables.Column, ArrayLike] = {
        BodyState.running: 1,
        BodyState.bars: (bars_end - len(outline.bars), bars_end),
        BodyState.sweep_radius: outline.sweep_radius_m,
        BodyState.radius: outline.radius_m,
        BodyState.friction: body.friction,
        BodyState.restitution: body.restitution,
        BodyState.step: step_s,
    }
    return BodyState.layout.row(values)
