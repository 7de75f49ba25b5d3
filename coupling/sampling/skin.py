"""The part of a mesh that soil can reach, found by shooting the lines of a grid through it.

A grid node is outside if a path leads to it from far away that crosses no triangle. The triangles' winding plays no
part, so flipped faces, overlapping bodies and sheets need no repair. Lengths here are in grid steps.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from coupling.interface import Array
from coupling.sampling.openings import area_vectors
from coupling.shapes import Indices

Mask = NDArray[np.bool_]

# Drawings are full of round numbers; these keep their faces and edges off the grid's nodes and lines.
GRID_SHIFT = np.array([0.4142136, 0.4472136, 0.3819660])
# Two faces whose normals are further apart than this (135°) are the two sides of one wall.
OPPOSITE_COSINE = -0.7
CREVICE_STEPS = 2


@dataclass(frozen=True)
class Skin:
    """Small patches that cover the outer surface; a sheet has them on both sides."""

    origin_m: Array  # (3,) of node (0, 0, 0)
    outside: Mask  # for each node
    point: Array  # (N, 3)
    normal: Array  # (N, 3) unit, outward
    area: Array  # (N,)
    thickness: Array  # (N,) of the wall behind the patch; infinite if no face lies opposite
    is_lid: Mask  # (N,)


@dataclass(frozen=True)
class _Crossings:
    """Where the grid's lines along one axis meet triangles, in order along each line."""

    point: Array  # (N, 3)
    triangle: Indices  # (N,)
    node: Indices  # (N,) flat index of the node just before


def grid_shape(corners_m: Array, step_m: float, margin_m: float) -> Array:
    return np.ceil((np.ptp(corners_m, axis=(0, 1)) + 2 * margin_m) / step_m) + 6


def find(faces_m: Array, lids_m: Array, step_m: float, margin_m: float) -> Skin:
    """The skin of triangles given by their corners (T, 3, 3), on a grid that reaches `margin_m` beyond them."""
    shape = tuple(int(size) for size in grid_shape(faces_m, step_m, margin_m))
    origin_m = faces_m.min(axis=(0, 1)) - margin_m - (2 + GRID_SHIFT) * step_m
    corners = (np.concatenate([faces_m, lids_m]) - origin_m) / step_m
    crossings = [_cross(corners, axis, shape) for axis in range(3)]
    outside = _flood(crossings, shape)
    patches = [_patches(crossings[axis], axis, corners, len(faces_m), outside) for axis in range(3)]
    point, normal, area, thickness, is_lid = (np.concatenate(column) for column in zip(*patches, strict=True))
    return Skin(origin_m, outside, point, normal, area, thickness, is_lid)


def _whole_numbers_between(low: Array, high: Array) -> tuple[Indices, Indices]:
    """For each whole number in each half-open range: which range, and the number."""
    first = np.ceil(low).astype(np.int64)
    counts = np.ceil(high).astype(np.int64) - first
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first - np.cumsum(counts) + counts)[owner]


def _cross(corners: Array, axis: int, shape: tuple[int, ...]) -> _Crossings:
    """Scan conversion. Neighbours compute their common edge from the same numbers, so no line slips between them."""
    u, v = (axis + 1) % 3, (axis + 2) % 3
    first, second, third = corners[:, :, u].T
    triangle, row = _whole_numbers_between(
        np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)
    )
    low, middle, high = corners[triangle, np.argsort(corners[triangle, :, u], axis=1).T]

    def cut(start: Array, end: Array) -> Array:
        return start + ((row - start[:, u]) / (end[:, u] - start[:, u]))[:, None] * (end - start)

    below = (row < middle[:, u])[:, None]
    one, other = cut(low, high), cut(np.where(below, low, middle), np.where(below, middle, high))
    span, column = _whole_numbers_between(np.minimum(one[:, v], other[:, v]), np.maximum(one[:, v], other[:, v]))
    one, other = one[span], other[span]
    point = one + ((column - one[:, v]) / (other[:, v] - one[:, v]))[:, None] * (other - one)
    point[:, u], point[:, v] = row[span], column
    order = np.lexsort((point[:, axis], row[span] * shape[v] + column))
    node = np.ravel_multi_index(tuple(point[order].astype(np.int64).T), shape)
    return _Crossings(point[order], triangle[span[order]], np.asarray(node))


def _ends(axis: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Index the lower and the upper node of every grid edge along an axis."""
    whole = (slice(None),) * axis
    return (*whole, slice(-1)), (*whole, slice(1, None))


def _flood(crossings: list[_Crossings], shape: tuple[int, ...]) -> Mask:
    """Spread through whole cubes, which a crack cannot pass; then a short way along single edges, into crevices."""
    open_edges = []
    open_cube = np.ones([size - 1 for size in shape], bool)
    for axis, crossed in enumerate(crossings):
        is_open = np.ones(shape, bool)
        is_open.flat[crossed.node] = False
        all_open = is_open[_ends(axis)[0]]
        open_edges.append(all_open)
        for lower, upper in (_ends((axis + 1) % 3), _ends((axis + 2) % 3)):
            all_open = all_open[lower] & all_open[upper]
        open_cube &= all_open
    region, _ = ndimage.label(open_cube)
    outside = np.pad(region == region[0, 0, 0], 1)
    for lower, upper in map(_ends, range(3)):
        outside = outside[lower] | outside[upper]
    for axis in [0, 1, 2] * CREVICE_STEPS:
        lower, upper = _ends(axis)
        reached = open_edges[axis] & (outside[lower] | outside[upper])
        outside[lower] |= reached
        outside[upper] |= reached
    return outside


def _patches(
    crossed: _Crossings, axis: int, corners: Array, face_count: int, outside: Mask
) -> tuple[Array, Array, Array, Array, Mask]:
    """The crossings next to an outside node, as the columns of a `Skin`."""
    outside_before = outside.flat[crossed.node]
    outside_after = outside.flat[crossed.node + int(np.prod(outside.shape[axis + 1 :]))]
    vectors = area_vectors(corners[crossed.triangle])
    # A lid with soil on both sides closes nothing: it lies over a window in a sheet.
    is_idle = (crossed.triangle >= face_count) & outside_before & outside_after
    real = np.flatnonzero(~is_idle & (vectors[:, axis] != 0))
    entries = real[(np.diff(crossed.node[real], prepend=-1) != 0) & outside_before[real]]
    exits = real[(np.diff(crossed.node[real], append=-1) != 0) & outside_after[real]]

    order = np.argsort(np.concatenate([2 * entries, 2 * exits + 1]))
    chosen = np.concatenate([entries, exits])[order]
    is_exit = order >= len(entries)
    point, vectors = crossed.point[chosen], vectors[chosen]
    facing = np.where(is_exit, 1.0, -1.0) * np.sign(vectors[:, axis])
    normal = vectors * (facing / np.linalg.norm(vectors, axis=1))[:, None]

    through = np.diff(point, axis=0)
    is_wall = ~is_exit[:-1] & is_exit[1:] & ~np.delete(through, axis, axis=1).any(axis=1)
    wall = np.flatnonzero(is_wall & (np.einsum("ij,ij->i", normal[:-1], normal[1:]) < OPPOSITE_COSINE))
    thickness = np.full(len(chosen), np.inf)
    # Measured along the mean of the two normals, which is right for a curved wall too.
    across = normal[wall + 1] - normal[wall]
    thickness[wall] = thickness[wall + 1] = through[wall, axis] * across[:, axis] / np.linalg.norm(across, axis=1)
    # Lines along an axis meet a unit area |n| times; weighted by |n| again, the three axes add up to n·n = 1.
    return point, normal, np.abs(normal[:, axis]), thickness, crossed.triangle[chosen] >= face_count
