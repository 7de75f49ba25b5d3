"""External loads that a Python function computes at every step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np


class BodyMotion(NamedTuple):
    """Of a body's centre of mass, in world axes."""

    position_m: np.ndarray
    orientation: np.ndarray  # unit quaternion, scalar first, body to world
    velocity_m_s: np.ndarray
    angular_velocity_rad_s: np.ndarray


class Load(NamedTuple):
    """In world axes."""

    force_n: Sequence[float] = (0.0, 0.0, 0.0)
    torque_n_m: Sequence[float] = (0.0, 0.0, 0.0)
    point_m: Sequence[float] | None = None  # where the force acts; None for the centre of mass


# Of the time and the body's motion alone: it may be called more than once for a step.
LoadFunction = Callable[[float, BodyMotion], Load]
