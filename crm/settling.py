"""Bringing a bed to rest at once, when the body that stirred it is taken away."""

import numpy as np

from crm.bed import AT_REST_S, Particles
from crm.model import Array
from crm.state import Record

# In spacings. Particles this close touch, and those this close to the floor lie on it.
TOUCHING = 1.5


def settle(soil: Particles, floor_z: float) -> None:
    """Stop all soil, and drop what is in the air straight down; it would otherwise hang there until next simulated."""
    records = soil.records
    records[:, Record.velocity.span] = records[:, Record.work.span] = 0
    records[:, Record.calm.span] = AT_REST_S
    moved = np.linalg.norm(soil.position - records[:, Record.site.span], axis=1) > TOUCHING - 1
    if not moved.any():
        return
    falling = _unsupported(soil.position, moved, floor_z)
    columns = np.floor(soil.position[:, :2]).astype(np.int64)
    _, column = np.unique((columns[:, 0] << 32) + columns[:, 1], return_inverse=True)
    top_z = np.full(column.max() + 1, floor_z - 0.5)
    np.maximum.at(top_z, column[~falling], soil.position[~falling, 2])
    for particle in np.flatnonzero(falling)[np.argsort(soil.position[falling, 2], kind="stable")]:
        top_z[column[particle]] += 1
        soil.position[particle] = *(columns[particle] + 0.5), top_z[column[particle]]
    records[falling, Record.stress.span] = 0


def _unsupported(position: Array, moved: np.ndarray, floor_z: float) -> np.ndarray:
    """Soil that has moved, and is joined neither to the floor nor to soil that has not."""
    from scipy.sparse import coo_array, csgraph  # SciPy is slow to import, and an undisturbed bed does without it
    from scipy.spatial import KDTree

    loose = position[moved]
    pairs = KDTree(loose).query_pairs(TOUCHING, output_type="ndarray")
    _, lump = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(loose),) * 2), directed=False)
    to_firm, _ = KDTree(position[~moved], balanced_tree=False).query(loose, distance_upper_bound=TOUCHING)
    unsupported = np.zeros(len(position), bool)
    unsupported[moved] = ~np.isin(lump, lump[np.isfinite(to_firm) | (loose[:, 2] < floor_z + TOUCHING)])
    return unsupported
