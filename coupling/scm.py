"""SCM terrain behind the terrain interface."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from coupling.interface import Array, Drive
from coupling.shapes import Drum, Grousers, Mesh, Shape
from terrain.scm.ground import Ground
from terrain.scm.model import TILE, Body, World

# A chevron winds round the drum, and is made of straight pieces that each span at most this angle.
PIECE_RAD = math.radians(3)


class ScmTerrain:
    """Takes one step in each rig step, which must therefore be stable."""

    def __init__(self, worlds: Sequence[World], rig_step_s: float, spread: bool) -> None:
        self.ground = Ground(worlds, rig_step_s, spread)

    def advance(self, drive: Drive) -> Array:
        return self.ground.advance(drive)

    def retire(self, world: int) -> None:
        self.ground.retire(world)

    def counters(self, world: int) -> dict[str, int]:
        return {
            "active_node_steps": int(self.ground.node_steps[world]),
            "stored_nodes": self.ground.tile_count(world) * TILE**2,
        }


# Worlds with the same shape get the same body, and so share its triangles on the device.
@functools.lru_cache(maxsize=4)
def body_of(shape: Shape) -> Body:
    if isinstance(shape, Mesh):
        return Body(triangles_m=shape.vertices_m[shape.triangles], sweep_radius_m=shape.sweep_radius_m)
    if shape.grousers is None:
        return Body(shape.radius_m, shape.width_m)
    return Body(shape.radius_m, shape.width_m, _blades(shape, shape.grousers))


def _blades(drum: Drum, blades: Grousers) -> Array:
    """The flanks, tips and ends of the grousers, as triangles."""
    twist_rad_m = math.tan(blades.chevron_rad) / drum.radius_m
    pieces = 2 * math.ceil(abs(twist_rad_m) * drum.width_m / 2 / PIECE_RAD) or 1
    y_m = np.linspace(-drum.width_m / 2, drum.width_m / 2, pieces + 1)[:, None]
    # The four corners of a section, from one foot over the tip to the other.
    radius_m = np.array([drum.radius_m, drum.outer_radius_m, drum.outer_radius_m, drum.radius_m])
    arc_m = np.array([-0.5, -0.5, 0.5, 0.5]) * blades.thickness_m / math.cos(blades.chevron_rad)
    angle_rad = math.tau / blades.count * np.arange(blades.count)[:, None, None] + np.abs(y_m) * twist_rad_m
    angle_rad = angle_rad + arc_m / radius_m
    # (blade, section, corner, axis)
    points = np.stack(np.broadcast_arrays(radius_m * np.cos(angle_rad), y_m, radius_m * np.sin(angle_rad)), axis=-1)
    faces = np.stack([points[:, :-1, :-1], points[:, :-1, 1:], points[:, 1:, 1:], points[:, 1:, :-1]], axis=-2)
    quads = np.concatenate([faces.reshape(-1, 4, 3), points[:, 0], points[:, -1]])
    return quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
