"""Which motions a linkage leaves to the wheel at the design pose, found before any solver is loaded.

A row holds one relative motion of two bodies: it multiplies the difference of their twists about the origin.
"""

from collections.abc import Iterable

import numpy as np

from wheelrig.suspensions.frames import Array

Rows = tuple[tuple[str, str], Array]

# Files round their points and quaternions to about six digits, so a redundant row is not exactly zero.
_ALREADY_HELD = 1e-5


def frame_rows(point_m: Array, axes: Array) -> Array:
    """Sliding along each axis at a point, then turning about each."""
    return np.block([[axes.T, np.cross(point_m, axes.T)], [np.zeros((3, 3)), axes.T]])


def length_row(points_m: Array) -> Array:
    along = (points_m[1] - points_m[0]) / np.linalg.norm(points_m[1] - points_m[0])
    return np.concatenate([along, np.cross(points_m[0], along)])[None]


class FreeMotions:
    """The twists that remain possible for the named bodies, with all others at rest."""

    def __init__(self, bodies: Iterable[str]) -> None:
        self._bodies = list(bodies)
        self._projector = np.eye(6 * len(self._bodies))

    def hold(self, *held: Rows) -> bool:
        """Take the rows' motions away, and tell whether any of them was free."""
        was_free = False
        for (first, second), rows in held:
            signs = np.array([(body == second) - (body == first) for body in self._bodies], float)
            for row in rows:
                free = self._projector @ np.kron(signs, row)
                if np.linalg.norm(free) > _ALREADY_HELD:
                    self._projector -= np.outer(free, free) / (free @ free)
                    was_free = True
        return was_free
