"""The records that the compiled step reads and writes. Body 0 of every world is the ground.

A body's frame has its origin at the centre of mass. Matrices are 9 numbers, row by row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Record = Any  # one element of an array with one of the types below
Records = NDArray[Any]

# What a constraint row holds. Every joint and motor is a few of these.
OFFSET = 0  # the child's point, from the parent's, along the parent's axis
PERPENDICULAR = 1  # the dot product of the parent's axis and the child's
DISTANCE = 2  # between the two points
ANGLE = 3  # from the parent's axis to the child's, about the turn axis

# How a step ended.
DONE, SINGULAR, NOT_CLOSED, NOT_FINITE = range(4)

_VECTOR, _MATRIX = (np.float64, (3,)), (np.float64, (9,))

BODY = np.dtype(
    [
        ("inverse_mass", np.float64),  # 1/kg
        ("inertia", _MATRIX),  # kg·m², body axes
        ("inverse_inertia", _MATRIX),
        ("force", _VECTOR),  # N, world axes, constant; the weight is included
        ("torque", _VECTOR),  # N·m, world axes, constant
    ]
)

ROW = np.dtype(
    [
        ("kind", np.int64),
        ("parent", np.int64),
        ("child", np.int64),
        ("first_neighbour", np.int64),  # the first row that shares a moving body with this one
        ("parent_point", _VECTOR),  # m, parent's frame
        ("child_point", _VECTOR),  # m, child's frame
        ("parent_axis", _VECTOR),  # unit, parent's frame
        ("child_axis", _VECTOR),  # unit, child's frame
        ("turn_axis", _VECTOR),  # unit, child's frame
        ("rest", np.float64),  # the row's coordinate when its motor's function, if any, is zero
    ]
)

MOTOR = np.dtype(
    [
        ("row", np.int64),
        ("holds_speed", np.int64),  # 0: it holds a position
        ("on_s", np.float64),
        ("off_s", np.float64),
        ("delay_s", np.float64),
        ("function_kind", np.int64),
        ("numbers_from", np.int64),  # the function's slice of the system's pool of numbers
        ("numbers_to", np.int64),
        ("repeat", _VECTOR),  # start, width and shift in s; all zero if it does not repeat
    ]
)

BODY_STATE = np.dtype(
    [
        ("position_m", _VECTOR),
        ("orientation", (np.float64, (4,))),  # unit quaternion, scalar first, body to world
        ("twist", (np.float64, (6,))),  # m/s, then rad/s, world axes, over the step that has just ended
    ]
)

# In m and N for a sliding motor, in rad and N·m for a turning one. Travel and speed are kept while it is off too.
MOTOR_STATE = np.dtype(
    [
        ("travel", np.float64),  # since the start, not wrapped
        ("speed", np.float64),
        ("force", np.float64),  # on the child, along the axis: the mean over the last step
    ]
)

BODY_WORK = np.dtype(
    [
        ("position", _VECTOR),  # the pose at which rows are evaluated: the present one, then each trial
        ("orientation", (np.float64, (4,))),
        ("rotation", _MATRIX),
        ("start_rotation", _MATRIX),
        ("inverse_inertia", _MATRIX),  # world axes, at the start of the step
        ("gyroscopic", _VECTOR),  # the part of the change in angular velocity that no torque causes
        ("linear", _VECTOR),  # the new velocity
        ("angular", _VECTOR),
    ]
)

# A row's rate is linear · (child's velocity − parent's) + child_angular · child's spin + parent_angular · parent's.
ROW_WORK = np.dtype(
    [
        ("linear", _VECTOR),
        ("child_angular", _VECTOR),
        ("parent_angular", _VECTOR),
        ("child_response", _VECTOR),  # change of the child's angular velocity under a unit impulse of the row
        ("parent_response", _VECTOR),
        ("active", np.int64),
        ("holds_speed", np.int64),
        ("target", np.float64),  # the coordinate at the end of the step, or its rate
        ("impulse", np.float64),
    ]
)
