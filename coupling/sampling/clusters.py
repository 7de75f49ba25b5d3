"""Gathering a fine cloud of solid into markers about one spacing apart, keeping its volume and centre of volume."""

import numpy as np
from scipy.spatial import KDTree

from coupling.interface import Array
from coupling.sampling.record import Markers, unit
from coupling.shapes import Indices

# Discs of this diameter, in spacings, dropped on a surface until it is full, leave about one to each square spacing.
SEED_DISTANCE = 0.78
# Markers closer than this, in spacings, are one marker.
LEAST_DISTANCE = 0.5


def gather(cloud: Markers, spacing_m: float, rounds: int) -> Markers:
    """Seed by Poisson-disc sampling, then move each seed `rounds` times to the centre of its cell (Lloyd, 1982)."""
    bins = np.floor((cloud.position_m - cloud.position_m.min(axis=0)) / (0.4 * spacing_m)).astype(np.int64)
    _, candidates = np.unique(np.ravel_multi_index(tuple(bins.T), bins.max(axis=0) + 1), return_index=True)
    seeds = candidates[_spread_out(cloud.position_m[candidates], SEED_DISTANCE * spacing_m)]
    centres_m = cloud.position_m[seeds]
    for _ in range(rounds - 1):
        centres_m = _centres(cloud, _nearest(centres_m, cloud.position_m))
    return _merge(cloud, _nearest(centres_m, cloud.position_m))


def merge_doubles(markers: Markers, spacing_m: float) -> Markers:
    while len(KDTree(markers.position_m).query_pairs(LEAST_DISTANCE * spacing_m, output_type="ndarray")):
        kept = _spread_out(markers.position_m, LEAST_DISTANCE * spacing_m)
        markers = _merge(markers, _nearest(markers.position_m[kept], markers.position_m))
    return markers


def _spread_out(points: Array, distance: float) -> Indices:
    """A largest set of points no two of which are within the distance (Luby, 1986), the same on every call."""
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
