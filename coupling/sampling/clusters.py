"""Gathering a fine cloud of solid into markers about one spacing apart, keeping its volume and centre of volume."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from coupling.interface import Array
from coupling.sampling.record import Markers, unit
from coupling.shapes import Indices

# Lengths here are in spacings.
# Discs of this diameter, dropped on a surface until it is full, leave about one to each square spacing.
SEED_DISTANCE = 0.72
LEAST_DISTANCE = 0.5
LEAST_VOLUME = 0.1
BIN = 0.4
# A Gaussian about as wide as the soil's kernel, and how many of its widths are worth summing.
BLUR, BLUR_REACH = 0.7, 3.6
# Strides of 2 and more oscillate.
STRIDE = 1.4
ROUNDS, STEPS_PER_ROUND = 4, 3
BATCH = 1000


def gather(cloud: Markers, spacing_m: float) -> Markers:
    """Seed by Poisson-disc sampling, and give each seed the solid that is nearest to it."""
    fine = _coarsen(cloud, spacing_m)
    seeds = _spread_out(fine.position_m, SEED_DISTANCE * spacing_m)
    return _merge(fine, _nearest(fine.position_m[seeds], fine.position_m))


def even_out(markers: Markers, cloud: Markers, spacing_m: float) -> Markers:
    """Slide markers along their layer and adjust their volumes until, blurred, they look like the blurred cloud.

    Each round is a damped Newton step, marker by marker, on the squared difference between the two blurred fields.
    """
    blur_m = BLUR * spacing_m
    fine = _coarsen(cloud, spacing_m)
    own_pairs, cloud_pairs = _pairs(markers, markers, blur_m), _pairs(markers, fine, blur_m)
    for _ in range(ROUNDS):
        # The cloud's field is the costly one, and it is smooth, so it need not follow every small move.
        want, want_slope = _blurred(markers, fine, cloud_pairs, blur_m)
        for _ in range(STEPS_PER_ROUND):
            have, have_slope = _blurred(markers, markers, own_pairs, blur_m)
            move_m = (want_slope - have_slope) * (STRIDE / have)[:, None]
            move_m -= np.einsum("ij,ij->i", move_m, markers.normal)[:, None] * markers.normal
            markers = Markers(markers.position_m + move_m, markers.normal, markers.volume_m3 * want / have)
    return markers


def _pairs(markers: Markers, source: Markers, blur_m: float) -> list[NDArray[np.int32]]:
    """Marker and source indices (2, P) within the blur's reach, in batches that bound the memory of each sum."""
    tree = KDTree(source.position_m, balanced_tree=False)
    batches = []
    for first in range(0, len(markers.position_m), BATCH):
        batch = KDTree(markers.position_m[first : first + BATCH])
        found = batch.sparse_distance_matrix(tree, BLUR_REACH * blur_m, output_type="ndarray")
        batches.append(np.array([found["i"], found["j"]], dtype=np.int32))
    return batches


def _blurred(markers: Markers, source: Markers, pairs: list[NDArray[np.int32]], blur_m: float) -> tuple[Array, Array]:
    """The source's blurred field at each marker, and its gradient times the blur's variance."""
    moments = np.column_stack([np.ones(len(source.volume_m3)), source.position_m]) * source.volume_m3[:, None]
    sums = []
    for index, (marker, neighbour) in enumerate(pairs):
        at_m = markers.position_m[index * BATCH : (index + 1) * BATCH]
        offset_m = source.position_m.take(neighbour, axis=0) - at_m.take(marker, axis=0)
        weight = np.exp(np.einsum("ij,ij->i", offset_m, offset_m) / (-2 * blur_m**2))
        sums.append(coo_array((weight, (marker, neighbour)), shape=(len(at_m), len(moments))) @ moments)
    total = np.concatenate(sums)
    return total[:, 0], total[:, 1:] - total[:, :1] * markers.position_m


def tidy(markers: Markers, spacing_m: float) -> Markers:
    """Merge each crumb into a neighbour, and markers that have come too close into one."""
    is_large = markers.volume_m3 >= LEAST_VOLUME * spacing_m**3
    to_large_m = KDTree(markers.position_m[is_large]).query(markers.position_m[~is_large])[0]
    is_large[~is_large] = to_large_m > 2 * spacing_m
    kept = np.flatnonzero(is_large)
    while True:
        markers = _merge(markers, _nearest(markers.position_m[kept], markers.position_m))
        kept = _spread_out(markers.position_m, LEAST_DISTANCE * spacing_m)
        if len(kept) == len(markers.volume_m3):
            return markers


def _coarsen(cloud: Markers, spacing_m: float) -> Markers:
    bins = ((cloud.position_m - cloud.position_m.min(axis=0)) / (BIN * spacing_m) + 0.5).astype(np.int64)
    keys = np.ravel_multi_index(tuple(bins.T), bins.max(axis=0) + 1)
    return _merge(cloud, np.unique(keys, return_inverse=True)[1])


def _spread_out(points: Array, distance: float) -> Indices:
    """Points further apart than the distance, with no room for another: a maximal independent set, seeded."""
    rank = np.random.default_rng(0).permutation(len(points))
    pairs = KDTree(points, balanced_tree=False).query_pairs(distance, output_type="ndarray")
    winner, loser = np.where((rank[pairs[:, 0]] < rank[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]).T
    alive = np.ones(len(points), bool)
    while len(winner):
        is_beaten = np.zeros(len(points), bool)
        is_beaten[loser] = True
        alive[loser[~is_beaten[winner]]] = False
        undecided = alive[winner] & alive[loser]
        winner, loser = winner[undecided], loser[undecided]
    return np.flatnonzero(alive)


def _nearest(centres: Array, points: Array) -> Indices:
    """The cell of each point, numbered without gaps."""
    cell = KDTree(centres, balanced_tree=False).query(points)[1]
    return (np.cumsum(np.bincount(cell) > 0) - 1)[cell]


def _sums(cell: Indices, weight: Array, vectors: Array) -> Array:
    return np.stack([np.bincount(cell, weight * column) for column in vectors.T], axis=1)


def _centres(cloud: Markers, cell: Indices) -> Array:
    return _sums(cell, cloud.volume_m3, cloud.position_m) / np.bincount(cell, cloud.volume_m3)[:, None]


def _merge(cloud: Markers, cell: Indices) -> Markers:
    volume_m3 = np.bincount(cell, cloud.volume_m3).astype(np.float64)
    # A cell may hold both faces of a wall. They count as one, or they would cancel.
    guide = cloud.normal[np.unique(cell, return_index=True)[1]]
    side = np.where(np.einsum("ij,ij->i", cloud.normal, guide[cell]) < -0.5, -1.0, 1.0)
    share = cloud.volume_m3 / volume_m3[cell]
    majority = np.where(np.bincount(cell, side * share) < 0, -1.0, 1.0)[:, None]
    return Markers(_centres(cloud, cell), majority * unit(_sums(cell, side * share, cloud.normal), guide), volume_m3)
