"""The surface's memory: tiles that are made when a window first reaches them, and then kept."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from compute import tables
from compute.runtime import ti
from terrain.scm.copies import copy_tiles
from terrain.scm.model import AHEAD, TILE, ScmError
from terrain.scm.state import Node

GROWTH = 1.5
MOST_TILES = tables.MAX_ELEMENTS // (TILE**2 * Node.layout.width)


class Tiles:
    """One pool for the whole batch. Bodies of one world find the same tiles, each through its own directory."""

    def __init__(self, batch: tuple[int, int], widest_window: int, capacity: int) -> None:
        self.side = 1 << ((widest_window + 2 * AHEAD) // TILE + 1).bit_length()
        # For each world, the number in the pool of the tile at each place.
        self._numbers: list[dict[tuple[int, int], int]] = [{} for _ in range(batch[0])]
        self._total = 0
        self._directory = np.zeros((batch[0] * batch[1], self.side, self.side), np.int32)
        self.directory = ti.ndarray(int, self._directory.size)
        self._allocate(min(max(capacity, 1), MOST_TILES))
        # Compiles the copy that growing needs, which would otherwise stall a step.
        self._fetch([0])

    def count(self, world: int) -> int:
        return len(self._numbers[world])

    def map(self, world: int, body: int, window: np.ndarray) -> np.ndarray:
        """Lead a body's directory to the tiles of a window; gives the nodes that it now covers. `send` must follow."""
        first, end = (window[:2] - AHEAD) // TILE, (window[2:] + AHEAD - 1) // TILE + 1
        for i, j in itertools.product(range(first[0], end[0]), range(first[1], end[1])):
            self._directory[body, i % self.side, j % self.side] = self._number(world, i, j)
        return np.concatenate([first, end]) * TILE

    def send(self) -> None:
        if self._total > MOST_TILES:
            raise ScmError(
                f"the ruts have {self._total * TILE**2:,} nodes, past what 32-bit indices can reach; "
                "use a larger grid spacing, a shorter run or fewer worlds in the batch"
            )
        if self._total > self._capacity:
            kept = range(self._capacity)
            content = self._fetch(kept)
            self._allocate(min(round(GROWTH * self._total), MOST_TILES))
            self._put(kept, *content)
        self.directory.from_numpy(self._directory.ravel())

    def rectangle(self, world: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first node (2,), lasting columns (I, J, C) and stamps (I, J) of the rectangle round a world's tiles."""
        if not (own := self._numbers[world]):
            return np.zeros(2, int), np.zeros((0, 0, Node.lasting.size)), np.zeros((0, 0), int)
        places = np.array(list(own))
        first = places.min(axis=0)
        along, across = places.max(axis=0) - first + 1

        def joined(tiles: np.ndarray) -> np.ndarray:
            whole = np.zeros((along, TILE, across, *tiles.shape[2:]), tiles.dtype)
            whole[places[:, 0] - first[0], :, places[:, 1] - first[1]] = tiles
            return whole.reshape(along * TILE, across * TILE, *tiles.shape[3:])

        nodes, stamps = self._fetch(list(own.values()))
        return first * TILE, joined(nodes), joined(stamps)

    def lay(self, world: int, first: np.ndarray, nodes: np.ndarray) -> None:
        """Set the lasting columns (I, J, C) of a rectangle of nodes, in a world that has no tiles yet."""
        before, after = first % TILE, -(first + nodes.shape[:2]) % TILE
        padded = np.pad(nodes, (*zip(before, after, strict=True), (0, 0)))
        tiles = padded.reshape(len(padded) // TILE, TILE, -1, TILE, nodes.shape[2]).swapaxes(1, 2)
        disturbed = tiles.any(axis=(2, 3, 4))
        numbers = [self._number(world, i, j) for i, j in (np.argwhere(disturbed) + first // TILE).tolist()]
        self.send()
        self._put(numbers, tiles[disturbed], np.zeros((len(numbers), TILE, TILE)))

    def state(self) -> dict[str, Any]:
        places = np.zeros((self._total, 3), np.int32)
        for world, own in enumerate(self._numbers):
            for (i, j), number in own.items():
                places[number] = world, i, j
        nodes, stamps = self._fetch(range(self._total))
        return {"places": places, "nodes": nodes, "stamps": stamps, "directory": self._directory.copy()}

    def restore(self, state: dict[str, Any]) -> None:
        numbers = [self._number(*place) for place in state["places"].tolist()]
        self._directory[:] = state["directory"]
        self.send()
        self._put(numbers, state["nodes"], state["stamps"])

    def _number(self, world: int, i: int, j: int) -> int:
        number = self._numbers[world].setdefault((i, j), self._total)
        self._total += number == self._total
        return number

    def _fetch(self, numbers: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        nodes = np.zeros((len(numbers), TILE, TILE, Node.lasting.size), tables.real_type())
        stamps = np.zeros(nodes.shape[:3], np.int32)
        self._copy(numbers, nodes, stamps, to_device=False)
        return nodes, stamps

    def _put(self, numbers: Sequence[int], nodes: np.ndarray, stamps: np.ndarray) -> None:
        nodes, stamps = np.ascontiguousarray(nodes, tables.real_type()), np.ascontiguousarray(stamps, np.int32)
        self._copy(numbers, nodes, stamps, to_device=True)

    def _copy(self, numbers: Sequence[int], nodes: np.ndarray, stamps: np.ndarray, to_device: bool) -> None:
        if len(numbers):
            chosen = np.array(numbers, np.int32)
            copy_tiles(self.nodes, self.stamps, chosen, nodes.reshape(-1), stamps.reshape(-1), to_device)

    def _allocate(self, capacity: int) -> None:
        self._capacity = capacity
        self.nodes = tables.allocate(capacity * TILE**2, Node.layout)
        self.stamps = ti.ndarray(int, capacity * TILE**2)
