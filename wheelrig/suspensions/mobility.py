"""Which motions a linkage's joints leave free at the design pose, found before any solver is loaded.

A row holds one relative motion of two bodies: it multiplies the difference of their twists about the origin.
"""

from typing import TYPE_CHECKING

import numpy as np

from wheelrig.suspensions.frames import Array

if TYPE_CHECKING:
    from wheelrig.suspensions.linkage import Joint, Rod

# Files round their points and quaternions to about six digits, so a redundant row is not exactly zero.
_ALREADY_HELD = 1e-5


def sliding_rows(point_m: Array, directions: Array) -> Array:
    return np.hstack([directions, np.cross(point_m, directions)])


def joint_rows(joint: "Joint") -> Array:
    turning = np.hstack([np.zeros((3, 3)), joint.axes.T])
    return np.vstack([sliding_rows(joint.point_m, joint.axes.T), turning])[list(joint.kind.value)]


def rod_rows(rod: "Rod") -> Array:
    along = np.diff(rod.points_m, axis=0)
    return sliding_rows(rod.points_m[0], along / np.linalg.norm(along))


class FreeMotions:
    """The twists that remain possible for the named bodies, with all others at rest."""

    def __init__(self, bodies: list[str]) -> None:
        self._places = np.array(bodies, str)
        self._projector = np.eye(6 * len(bodies))

    def hold(self, bodies: tuple[str, str], rows: Array) -> bool:
        """Take the rows' motions away. False if one of them was not free."""
        signs = (self._places == bodies[1]).astype(float) - (self._places == bodies[0])
        for row in rows:
            free = self._projector @ np.kron(signs, row)
            if np.linalg.norm(free) < _ALREADY_HELD:
                return False
            self._projector -= np.outer(free, free) / (free @ free)
        return True
