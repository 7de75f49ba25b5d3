"""One world's soil and walls on the host: made when first needed, and kept in tiles once it has been on the device.

Coordinates are in spacings from the patch's corner: soil fills 0 < x < nx, 0 < y < ny, −nz < z < 0, with a particle at
the centre of each unit cube, so the surface and the walls act where they are drawn.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compute.drive import State
from crm import initial
from crm.model import Array, World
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


def soil_at(world: World, position: Array, stress_pa: Array) -> Particles:
    """New soil, at rest and with no id yet (−1)."""
    soil = _still(position, SOIL)
    soil.records[:, Record.stress.span] = stress_pa
    if clay := world.material.cam_clay:
        soil.records[:, Record.consolidation.span] = initial.consolidation(clay, stress_pa, world.least_pressure_pa)
    return soil


def _still(position: Array, owner: int) -> Particles:
    made = Particles.blank(len(position))
    made.position[:] = made.records[:, Record.site.span] = position
    made.records[:, Record.volume.span] = 1
    made.records[:, Record.calm.span] = AT_REST_S
    made.labels[:, Label.owner.span] = owner
    made.labels[:, Label.id.span] = -1
    return made


class Bed:
    """The tiles of one world. Those in the box `lower`..`upper` (tile indices, upper excluded) are on the device."""

    def __init__(self, world: World) -> None:
        self.world = world
        sites, layers = world.patch.sites, world.numerics.wall_layers
        self.soil_lower = np.array([0, 0, -sites[2]])
        self.soil_upper = np.array([sites[0], sites[1], 0])
        rear, front, right, left = (layers * wall for wall in world.patch.walls)
        if world.patch.periodic:
            right = left = 0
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
        if self.world.patch.periodic:
            soil.position[:, 1] %= self.soil_upper[1]
        soil_kept = soil.take(np.all((soil.position >= lower) & (soil.position < upper), axis=1))
        self.lost += soil.size - soil_kept.size
        tiles = np.minimum(np.floor(soil_kept.position / TILE).astype(np.int64), self.tile_upper - 1)
        flat = np.ravel_multi_index(tuple((tiles - self.tile_lower).T), self.tile_upper - self.tile_lower)
        order = np.argsort(flat, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(flat[order])) + 1) if soil_kept.size else []:
            self._stored[tuple(tiles[rows[0]].tolist())].append(soil_kept.take(rows))

    def stored(self, after: Particles | None = None) -> Particles:
        """With other soil before it, if given; joining them afterwards would copy both again."""
        parts = [part for parts in self._stored.values() for part in parts]
        return Particles.join(parts if after is None else [after, *parts])

    def made_tiles(self) -> Integers:
        """Those whose soil has been made, wherever it is now."""
        return np.array(sorted(self._made), np.int64).reshape(-1, 3)

    def all_tiles(self) -> Integers:
        return np.indices(tuple(self.tile_upper - self.tile_lower)).reshape(3, -1).T + self.tile_lower

    def fill(self, soil: Particles, made_tiles: Integers) -> None:
        """Take soil in place of what some tiles would have made."""
        self._made = set(map(tuple, made_tiles.tolist()))
        self.store(soil)

    def state(self) -> State:
        return {
            **self.stored()._asdict(),
            "made": self.made_tiles(),
            "box": np.array([self.lower, self.upper]),
            "lost": np.array(self.lost),
        }

    def restore(self, state: State) -> None:
        self._stored.clear()
        self.fill(Particles(state["records"], state["labels"]), state["made"])
        (self.lower, self.upper), self.lost = state["box"], int(state["lost"])

    def patch_bounds(self) -> tuple[Array, Array]:
        """Soil outside these has gone over a wall, or off an open side."""
        lower, upper = self.wall_lower.astype(float), np.array([*self.wall_upper[:2], np.inf])
        if self.world.patch.periodic:
            lower[1], upper[1] = -np.inf, np.inf
        return lower, upper

    def faces(self) -> tuple[Array, Array]:
        """Of the walls and the floor, or where the soil ends without one."""
        lower, upper = self.patch_bounds()
        return np.where(np.isfinite(lower), self.soil_lower, lower), np.where(
            np.isfinite(upper), self.soil_upper, upper
        )

    def _make(self, tiles: Integers, untouched: NDArray[np.bool_]) -> Particles:
        """The wall markers of some tiles, and the soil of those among them that are untouched."""
        sites = (TILE * tiles[:, None] + np.indices((TILE,) * 3).reshape(3, -1).T).reshape(-1, 3)
        over_floor = np.all((sites[:, :2] >= 0) & (sites[:, :2] < self.soil_upper[:2]), axis=1)
        inside = over_floor & (sites[:, 2] >= self.soil_lower[2])
        is_soil = inside & (sites[:, 2] < 0) & np.repeat(untouched, TILE**3)
        is_wall = ~inside & np.all((sites >= self.wall_lower) & (sites < self.wall_upper), axis=1)
        position = sites[is_soil] + 0.5
        stress_pa = initial.resting_stress_pa(self.world, -position[:, 2] * self.world.numerics.spacing_m)
        return Particles.join([soil_at(self.world, position, stress_pa), _still(sites[is_wall] + 0.5, WALL)])
