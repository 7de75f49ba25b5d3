"""One world's soil and walls on the host: made when first needed, and kept in tiles once it has been on the device.

Coordinates are in spacings from the patch's corner: soil fills 0 < x < nx, 0 < y < ny, −nz < z < 0, with a particle at
the centre of each unit cube, so the surface and the walls act where they are drawn.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crm.model import Array, Material, World
from crm.state import SOIL, WALL, Label, Record

TILE = 4
# Longer than any calm time: new soil has always been still.
AT_REST_S = 1e6

Integers = NDArray[np.int64]


class Particles(NamedTuple):
    """Particles on the host, in the layouts `Record` and `Label`."""

    records: Array
    labels: Integers

    @staticmethod
    def blank(count: int) -> "Particles":
        return Particles(np.zeros((count, Record.layout.width)), np.zeros((count, Label.layout.width), np.int64))

    @staticmethod
    def join(parts: "list[Particles]") -> "Particles":
        records, labels = zip(Particles.blank(0), *parts, strict=True)
        return Particles(np.concatenate(records), np.concatenate(labels))

    def take(self, rows: np.ndarray) -> "Particles":
        return Particles(self.records[rows], self.labels[rows])

    @property
    def size(self) -> int:
        return len(self.records)

    @property
    def position(self) -> Array:
        return self.records[:, Record.position.span]

    @property
    def is_soil(self) -> NDArray[np.bool_]:
        return self.labels[:, Label.owner.span] == SOIL


def lateral_stress_ratio(material: Material) -> float:
    """K₀ of soil that was loaded by its own weight between walls: elastic, unless that lies outside the yield cone."""
    elastic = material.poisson_ratio / (1 - material.poisson_ratio)
    # (1 − K)/√3 = μ (1 + 2K)/3, with a margin so that round-off does not make the bed flow.
    friction = 0.95 * material.static_friction
    at_yield = (math.sqrt(3) - friction) / (math.sqrt(3) + 2 * friction)
    return max(elastic, at_yield, 0.0)


class Bed:
    """The tiles of one world. Those in the box `lower`..`upper` (tile indices, upper excluded) are on the device."""

    def __init__(self, world: World) -> None:
        self.world = world
        sites, layers = world.patch.sites, world.numerics.wall_layers
        self.soil_lower = np.array([0, 0, -sites[2]])
        self.soil_upper = np.array([sites[0], sites[1], 0])
        rear, front, right, left = (layers * wall for wall in world.patch.walls)
        self.wall_lower = self.soil_lower - [rear, right, layers]
        self.wall_upper = self.soil_upper + np.array([front, left, layers])
        # The top tiles hold everything above them too.
        self.tile_lower, self.tile_upper = self.wall_lower // TILE, self.wall_upper // TILE + 1
        self.lower = self.upper = self.tile_lower
        self.lost = 0
        self._made: set[tuple[int, ...]] = set()
        self._stored: defaultdict[tuple[int, ...], list[Particles]] = defaultdict(list)

    def tiles_around(self, lower: Array, upper: Array) -> tuple[Integers, Integers]:
        """The box of tiles that covers a box of space, and all above it."""
        first = np.clip(np.floor(lower / TILE), self.tile_lower, self.tile_upper - 1).astype(np.int64)
        last = np.clip(np.floor(upper / TILE), first, self.tile_upper - 1).astype(np.int64)
        last[2] = self.tile_upper[2] - 1
        return first, last + 1

    def move_to(self, lower: Integers, upper: Integers) -> Particles:
        """Change the box, and hand over the particles of the tiles that enter it. New ones have no id yet (−1)."""
        tiles = np.indices(tuple(upper - lower)).reshape(3, -1).T + lower
        entering = tiles[~np.all((tiles >= self.lower) & (tiles < self.upper), axis=1)]
        self.lower, self.upper = lower, upper
        keys = list(map(tuple, entering.tolist()))
        untouched = np.array([key not in self._made for key in keys], bool)
        self._made.update(keys)
        kept = [part for key in keys for part in self._stored.pop(key, [])]
        return Particles.join([self._make(entering, untouched), *kept])

    def store(self, soil: Particles) -> None:
        """Keep soil that has left the device, and count what fell off the patch."""
        lower, upper = self.patch_bounds()
        soil_kept = soil.take(np.all((soil.position >= lower) & (soil.position < upper), axis=1))
        self.lost += soil.size - soil_kept.size
        tiles = np.minimum(np.floor(soil_kept.position / TILE).astype(np.int64), self.tile_upper - 1)
        flat = np.ravel_multi_index(tuple((tiles - self.tile_lower).T), self.tile_upper - self.tile_lower)
        order = np.argsort(flat, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(flat[order])) + 1) if soil_kept.size else []:
            self._stored[tuple(tiles[rows[0]].tolist())].append(soil_kept.take(rows))

    def stored(self) -> Particles:
        return Particles.join([part for parts in self._stored.values() for part in parts])

    def patch_bounds(self) -> tuple[Array, Array]:
        """Soil outside these has gone over a wall, or off an open side."""
        return self.wall_lower.astype(float), np.array([*self.wall_upper[:2], np.inf])

    def _make(self, tiles: Integers, untouched: NDArray[np.bool_]) -> Particles:
        """The wall markers of some tiles, and the soil of those among them that are untouched."""
        sites = (TILE * tiles[:, None] + np.indices((TILE,) * 3).reshape(3, -1).T).reshape(-1, 3)
        over_floor = np.all((sites[:, :2] >= 0) & (sites[:, :2] < self.soil_upper[:2]), axis=1)
        inside = over_floor & (sites[:, 2] >= self.soil_lower[2])
        is_soil = inside & (sites[:, 2] < 0) & np.repeat(untouched, TILE**3)
        is_wall = ~inside & np.all((sites >= self.wall_lower) & (sites < self.wall_upper), axis=1)
        wanted = is_soil | is_wall
        made = Particles.blank(int(wanted.sum()))
        made.position[:] = sites[wanted] + 0.5
        made.records[:, Record.volume.span] = 1
        made.records[:, Record.calm.span] = AT_REST_S
        world = self.world
        per_spacing_pa = world.material.density_kg_m3 * world.gravity_m_s2 * world.numerics.spacing_m
        ratio = 1.0 if world.patch.isotropic_stress else lateral_stress_ratio(world.material)
        vertical_pa = per_spacing_pa * made.position[:, 2] * is_soil[wanted]
        made.records[:, Record.stress.span] = np.outer(vertical_pa, [ratio, ratio, 1, 0, 0, 0])
        made.labels[:, Label.owner.span] = np.where(is_soil[wanted], SOIL, WALL)
        made.labels[:, Label.id.span] = -1
        return made
