"""The description of one world: bodies, joints, motors, loads and tires, in world axes as they stand at the start."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mbs.functions import Function
from mbs.records import ANGLE, BODY, BODY_STATE, DISTANCE, OFFSET, PERPENDICULAR, ROW, Array, Record
from mbs.tires.tire import Road, Tire
from mbs.vectors import store_rotation

GROUND = 0
_ZERO = (0.0, 0.0, 0.0)


class MechanismError(ValueError):
    """The mechanism cannot be built, or cannot move on; the message names the part at fault."""


class Joint(Enum):
    """The directions along which a joint holds its point, and the pairs of directions that it keeps perpendicular.

    Directions 0 and 1 lie across the joint's axis, and 2 along it. A pair is the parent's direction, then the child's.
    """

    WELD = (0, 1, 2), ((0, 2), (1, 2), (0, 1))
    REVOLUTE = (0, 1, 2), ((0, 2), (1, 2))
    PRISMATIC = (0, 1), ((0, 2), (1, 2), (0, 1))
    CYLINDRICAL = (0, 1), ((0, 2), (1, 2))
    SPHERICAL = (0, 1, 2), ()


@dataclass(frozen=True)
class Drive:
    """What a motor prescribes, and when. It is an exact constraint, with no limit on its force.

    Until `delay_s` the motor holds still; then it follows function(t − delay_s). For a position, the pose in which
    the mechanism was built stands for function(0). Outside `on_s` to `off_s` the motor leaves its bodies free.
    """

    holds: Literal["speed", "position"]
    function: Function
    delay_s: float = 0.0
    on_s: float = 0.0
    off_s: float = math.inf


class Mechanism:
    """Collects the parts of one world. `add_body` and the motor methods return the index of the new part."""

    def __init__(self, gravity_m_s2: ArrayLike = _ZERO) -> None:
        self._gravity_m_s2 = np.asarray(gravity_m_s2, float)
        self.body_names = ["ground"]
        self.bodies: list[Record] = [np.zeros((), BODY)]
        self.states: list[Record] = [np.array((_ZERO, (1, 0, 0, 0), 0), BODY_STATE)]
        self.row_names: list[str] = []  # of the joint or motor that each row belongs to
        self.rows: list[Record] = []
        self.drives: list[tuple[int, Drive]] = []  # each motor's row, and what it prescribes
        self.tires: list[tuple[int, Tire, Road]] = []  # with the body of each

    def add_body(
        self,
        name: str,
        mass_kg: float,
        inertia_kg_m2: ArrayLike,
        position_m: ArrayLike = _ZERO,
        orientation: ArrayLike = (1.0, 0.0, 0.0, 0.0),
        twist: ArrayLike = _ZERO + _ZERO,
    ) -> int:
        """The position is the centre of mass. The inertia, in body axes, is three principal moments or a tensor."""
        inertia = np.asarray(inertia_kg_m2, float)
        tensor = np.diag(inertia) if inertia.ndim == 1 else inertia
        if not (0 < mass_kg < math.inf and np.isfinite(tensor).all() and np.linalg.eigvalsh(tensor)[0] > 0):
            raise MechanismError(f"body '{name}' needs a positive, finite mass and inertia")
        weight_n = mass_kg * self._gravity_m_s2
        self.body_names.append(name)
        self.bodies.append(np.array((1 / mass_kg, tensor.ravel(), np.linalg.inv(tensor).ravel(), weight_n, 0), BODY))
        self.states.append(
            np.array((position_m, _unit(orientation, f"the orientation of '{name}'"), twist), BODY_STATE)
        )
        return len(self.bodies) - 1

    def add_load(self, body: int, force_n: ArrayLike = _ZERO, torque_n_m: ArrayLike = _ZERO) -> None:
        """A constant force at the centre of mass, and a constant torque, in world axes."""
        self.bodies[body]["force"] += force_n
        self.bodies[body]["torque"] += torque_n_m

    def add_tire(self, body: int, tire: Tire, road: Road) -> None:
        """The body's Y axis is the axle, and its centre of mass the wheel's centre. Its mass includes the tire's."""
        self._check_bodies("a tire", GROUND, body)
        self.tires.append((body, tire, road))

    def add_joint(
        self, name: str, joint: Joint, parent: int, child: int, point_m: ArrayLike, axis: ArrayLike = (0.0, 0.0, 1.0)
    ) -> None:
        directions = _directions(axis, name)
        held, perpendicular = joint.value
        for direction in held:
            self._add_row(name, OFFSET, parent, child, (point_m, point_m), (directions[direction], _ZERO, _ZERO))
        for own, other in perpendicular:
            axes = directions[own], directions[other], _ZERO
            self._add_row(name, PERPENDICULAR, parent, child, (point_m, point_m), axes)

    def add_distance(
        self, name: str, parent: int, child: int, parent_point_m: ArrayLike, child_point_m: ArrayLike
    ) -> None:
        """A massless rod between two points."""
        length_m = float(np.linalg.norm(np.subtract(child_point_m, parent_point_m)))
        if not length_m > 0:
            raise MechanismError(f"the ends of '{name}' coincide; use a spherical joint")
        self._add_row(name, DISTANCE, parent, child, (parent_point_m, child_point_m), (_ZERO,) * 3, length_m)

    def add_sliding_motor(self, name: str, parent: int, child: int, axis: ArrayLike, drive: Drive) -> int:
        """Drives the child's centre of mass along an axis that is fixed in the parent."""
        self._check_bodies(name, parent, child)
        point_m, along = self.states[child]["position_m"], _directions(axis, name)[2]
        self._add_row(name, OFFSET, parent, child, (point_m, point_m), (along, _ZERO, _ZERO))
        return self._add_drive(drive)

    def add_turning_motor(self, name: str, parent: int, child: int, axis: ArrayLike, drive: Drive) -> int:
        """Turns the child about an axis that is fixed in it. To hold an angle, joints must fix it in the parent too."""
        across, _, along = _directions(axis, name)
        self._add_row(name, ANGLE, parent, child, (_ZERO, _ZERO), (across, across, along))
        return self._add_drive(drive)

    def _add_drive(self, drive: Drive) -> int:
        if drive.holds not in ("speed", "position"):
            raise MechanismError(f"motor '{self.row_names[-1]}' must hold 'speed' or 'position', not {drive.holds!r}")
        if drive.holds == "position":
            self.rows[-1]["rest"] = -drive.function(0.0)
        self.drives.append((len(self.rows) - 1, drive))
        return len(self.drives) - 1

    def _check_bodies(self, name: str, parent: int, child: int) -> None:
        if parent == child or not (0 <= parent < len(self.bodies) and 0 <= child < len(self.bodies)):
            raise MechanismError(f"'{name}' must join two different bodies of this mechanism")

    def _add_row(
        self,
        name: str,
        kind: int,
        parent: int,
        child: int,
        points_m: tuple[ArrayLike, ArrayLike],
        axes: tuple[ArrayLike, ...],
        rest: float = 0.0,
    ) -> None:
        """The points are the parent's and the child's; the axes are the parent's, the child's and the turn axis."""
        self._check_bodies(name, parent, child)
        moving = {parent, child} - {GROUND}
        neighbours = (i for i, row in enumerate(self.rows) if moving & {int(row["parent"]), int(row["child"])})
        local_points = [
            self._to_body(body, np.subtract(point, self.states[body]["position_m"]))
            for body, point in zip((parent, child), points_m, strict=True)
        ]
        local_axes = [self._to_body(body, axis) for body, axis in zip((parent, child, child), axes, strict=True)]
        first_neighbour = next(neighbours, len(self.rows))
        self.rows.append(np.array((kind, parent, child, first_neighbour, *local_points, *local_axes, rest), ROW))
        self.row_names.append(name)

    def _to_body(self, body: int, vector: ArrayLike) -> Array:
        rotation = np.empty(9)
        store_rotation(rotation, self.states[body]["orientation"])
        return rotation.reshape(3, 3).T @ np.asarray(vector, float)


def _unit(vector: ArrayLike, what: str) -> Array:
    length = np.linalg.norm(np.asarray(vector, float))
    if not 0 < length < math.inf:
        raise MechanismError(f"{what} must have a finite length above zero")
    return np.asarray(vector, float) / length


def _directions(axis: ArrayLike, name: str) -> tuple[Array, Array, Array]:
    """A right-handed set of unit vectors, the last along the axis."""
    along = _unit(axis, f"the axis of '{name}'")
    across = np.cross(along, np.eye(3)[np.argmin(np.abs(along))])
    across /= np.linalg.norm(across)
    return across, np.cross(along, across), along
