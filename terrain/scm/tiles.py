"""The surface's memory: tiles that are made when a window first reaches them, and then kept."""

import itertools

import numpy as np

from compute import tables
from compute.runtime import ti
from terrain.scm.model import TILE, Array, ScmError
from terrain.scm.state import Node

GROWTH = 1.5
FIRST_TILES = 64
# Mapping this many nodes beyond a window spares most of the halts for more.
AHEAD = TILE // 2
MOST_TILES = tables.MAX_ELEMENTS // (TILE**2 * Node.layout.width)


class Tiles:
    """One pool for the whole batch. Bodies of one world find the same tiles, each through its own directory."""

    def __init__(self, body_count: int, widest_window: int) -> None:
        self.side = 1 << ((widest_window + 2 * AHEAD) // TILE + 1).bit_length()
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._directory = np.zeros((body_count, self.side, self.side), np.int32)
        self.directory = ti.ndarray(int, self._directory.size)
        self._allocate(FIRST_TILES)
        # Compiles the copies that growing needs, which would otherwise stall a step.
        tables.upload(self.nodes, tables.download(self.nodes))

    def count(self, world: int) -> int:
        return sum(key[0] == world for key in self._numbers)

    def map(self, world: int, body: int, window: np.ndarray) -> np.ndarray:
        """Lead a body's directory to the tiles of a window; gives the nodes that it now covers. `send` must follow."""
        first, end = (window[:2] - AHEAD) // TILE, (window[2:] + AHEAD - 1) // TILE + 1
        for i, j in itertools.product(range(first[0], end[0]), range(first[1], end[1])):
            number = self._numbers.setdefault((world, i, j), len(self._numbers))
            self._directory[body, i % self.side, j % self.side] = number
        return np.concatenate([first, end]) * TILE

    def send(self) -> None:
        needed = len(self._numbers)
        if needed > MOST_TILES:
            raise ScmError(
                f"the ruts have {needed * TILE**2:,} nodes, past what 32-bit indices can reach; "
                "use a larger grid spacing, a shorter run or fewer worlds in the batch"
            )
        if needed > self._capacity:
            nodes, stamps = tables.download(self.nodes), self.stamps.to_numpy()
            self._allocate(min(round(GROWTH * needed), MOST_TILES))
            added = self._capacity * TILE**2 - len(stamps)
            tables.upload(self.nodes, np.pad(nodes, ((0, added), (0, 0))))
            self.stamps.from_numpy(np.pad(stamps, (0, added)))
        self.directory.from_numpy(self._directory.ravel())

    def heights(self, world: int) -> tuple[np.ndarray, Array]:
        """The first node (2,) and the heights of the rectangle that holds all of a world's tiles."""
        own = {(i, j): number for (each, i, j), number in self._numbers.items() if each == world}
        if not own:
            return np.zeros(2, int), np.zeros((0, 0))
        nodes = tables.download(self.nodes).reshape(-1, TILE, TILE, Node.layout.width).astype(float)
        places = np.array(list(own))
        first = places.min(axis=0)
        height_m = np.zeros((*(places.max(axis=0) - first + 1), TILE, TILE))
        tiles = nodes[list(own.values())]
        height_m[tuple((places - first).T)] = tiles[..., Node.level.span] - tiles[..., Node.plastic.span]
        return first * TILE, height_m.swapaxes(1, 2).reshape(len(height_m) * TILE, -1)

    def _allocate(self, capacity: int) -> None:
        self._capacity = capacity
        self.nodes = tables.allocate(capacity * TILE**2, Node.layout)
        self.stamps = ti.ndarray(int, capacity * TILE**2)
