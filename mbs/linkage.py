"""Bodies, and the scalar rows between them of which joints, motors, force elements and gauges are all made."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mbs.parts import MechanismError
from mbs.records import BODY, BODY_STATE, ROW, Array, Record
from mbs.vectors import inverse, product, store_rotation

GROUND = 0
ZERO, UP, UPRIGHT = (0.0, 0.0, 0.0), (0.0, 0.0, 1.0), (1.0, 0.0, 0.0, 0.0)


class Linkage:
    """The bodies and rows of a `Mechanism`. Points and directions are in world axes, as the mechanism is built."""

    def __init__(self, gravity_m_s2: ArrayLike = ZERO) -> None:
        self._gravity_m_s2 = np.asarray(gravity_m_s2, float)
        self.body_names = ["ground"]
        self.masses_kg = [0.0]
        self.bodies: list[Record] = [np.zeros((), BODY)]
        self.states: list[Record] = [np.array((ZERO, UPRIGHT, 0), BODY_STATE)]  # as built
        self.origins_m: list[Array] = [np.zeros(3)]  # of the bodies' reference frames
        self.row_names: list[str] = []  # of the part that each row belongs to
        self.rows: list[Record] = []

    def add_body(
        self,
        name: str,
        mass_kg: float,
        inertia_kg_m2: ArrayLike,
        position_m: ArrayLike = ZERO,
        orientation: ArrayLike = UPRIGHT,
        twist: ArrayLike = ZERO + ZERO,
        centre_of_mass_m: ArrayLike = ZERO,
        fixed: bool = False,
    ) -> int:
        """Position and twist are the reference frame's. Centre of mass and inertia are in its axes.

        The inertia, about the centre of mass, is three principal moments or a tensor. A fixed body never moves.
        """
        tensor = _tensor(inertia_kg_m2)
        _check_mass(name, mass_kg, tensor)
        quaternion = unit(orientation, f"the orientation of '{name}'")
        arm_m = rotation_of(quaternion) @ np.asarray(centre_of_mass_m, float)
        velocity, spin = np.zeros((2, 3)) if fixed else np.reshape(twist, (2, 3))
        state = np.add(position_m, arm_m), quaternion, (*(velocity + np.cross(spin, arm_m)), *spin)
        self.body_names.append(name)
        self.masses_kg.append(0.0)
        self.bodies.append(np.zeros((), BODY))
        self.states.append(np.array(state, BODY_STATE))
        self.origins_m.append(np.array(position_m, float))
        self._gain_mass(len(self.bodies) - 1, mass_kg, tensor, fixed)
        return len(self.bodies) - 1

    def add_mass(self, body: int, mass_kg: float, inertia_kg_m2: ArrayLike = ZERO) -> None:
        """More mass at a body's centre of mass, and more inertia in its axes."""
        tensor = _tensor(inertia_kg_m2)
        total = self.bodies[body]["inertia"].reshape(3, 3) + tensor
        _check_mass(self.body_names[body], self.masses_kg[body] + mass_kg, total)
        self._gain_mass(body, mass_kg, tensor, self.is_fixed(body))

    def add_load(self, body: int, force_n: ArrayLike = ZERO, torque_n_m: ArrayLike = ZERO) -> None:
        """A constant force at the centre of mass, and a constant torque, in world axes."""
        self.bodies[body]["force"] += force_n
        self.bodies[body]["torque"] += torque_n_m

    def add_drag(self, body: int, drag_coefficient: float, area_m2: float, air_density_kg_m3: float) -> None:
        """Still air resists the motion of the centre of mass with ½ ρ C A v²."""
        self.bodies[body]["drag"] += air_density_kg_m3 * drag_coefficient * area_m2 / 2

    def is_fixed(self, body: int) -> bool:
        return not self.bodies[body]["inverse_mass"]

    def centre_m(self, body: int) -> Array:
        """The centre of mass, as built."""
        return self.states[body]["position_m"].copy()

    def local_point(self, body: int, point_m: ArrayLike) -> Array:
        """A point in a body's axes, from its centre of mass."""
        return self.local_direction(body, np.subtract(point_m, self.centre_m(body)))

    def local_direction(self, body: int, vector: ArrayLike) -> Array:
        return rotation_of(self.states[body]["orientation"]).T @ np.asarray(vector, float)

    def _gain_mass(self, body: int, mass_kg: float, tensor: Array, fixed: bool) -> None:
        record = self.bodies[body]
        self.masses_kg[body] += mass_kg
        record["inertia"] += tensor.ravel()
        record["force"] += mass_kg * self._gravity_m_s2
        if not fixed:
            record["inverse_mass"] = 1 / self.masses_kg[body]
            record["inverse_inertia"] = np.linalg.inv(record["inertia"].reshape(3, 3)).ravel()

    def _check_bodies(self, name: str, parent: int, child: int) -> None:
        if parent == child or not (0 <= parent < len(self.bodies) and 0 <= child < len(self.bodies)):
            raise MechanismError(f"'{name}' must join two different bodies of this mechanism")

    def _add_row(self, name: str, kind: int, parent: int, child: int, **fields: Any) -> int:
        """The fields are those of `ROW`, with points and axes in world axes."""
        self._check_bodies(name, parent, child)
        row = np.zeros((), ROW)
        row["kind"], row["parent"], row["child"] = kind, parent, child
        row["rest_orientation"] = product(
            inverse(self.states[child]["orientation"]), self.states[parent]["orientation"]
        )
        for field, value in fields.items():
            if not np.isfinite(value).all():
                raise MechanismError(f"the points and axes of '{name}' must be finite")
            body = parent if field.startswith("parent") else child
            if field.endswith("point"):
                row[field] = self.local_point(body, value)
            else:
                row[field] = value if field in ("rest", "world_axis") else self.local_direction(body, value)
        self.rows.append(row)
        self.row_names.append(name)
        return len(self.rows) - 1


def rotation_of(quaternion: ArrayLike) -> Array:
    rotation = np.empty(9)
    store_rotation(rotation, quaternion)
    return rotation.reshape(3, 3)


def unit(vector: ArrayLike, what: str) -> Array:
    length = np.linalg.norm(np.asarray(vector, float))
    if not 0 < length < math.inf:
        raise MechanismError(f"{what} must have a finite length above zero")
    return np.asarray(vector, float) / length


def frame_about(axis: ArrayLike, name: str, across: ArrayLike | None = None) -> tuple[Array, Array, Array]:
    """A right-handed set of unit vectors: the last along the axis, and the first as near to `across` as it can be."""
    along = unit(axis, f"the axis of '{name}'")
    if across is None:
        across = np.cross(along, np.eye(3)[np.argmin(np.abs(along))])
    first = unit(np.cross(np.cross(along, np.asarray(across, float)), along), f"the cross axis of '{name}'")
    return first, np.cross(along, first), along


def _tensor(inertia_kg_m2: ArrayLike) -> Array:
    inertia = np.asarray(inertia_kg_m2, float)
    return np.diag(inertia) if inertia.ndim == 1 else inertia


def _check_mass(name: str, mass_kg: float, tensor: Array) -> None:
    if not (0 < mass_kg < math.inf and np.isfinite(tensor).all() and np.linalg.eigvalsh(tensor)[0] > 0):
        raise MechanismError(f"body '{name}' needs a positive, finite mass and inertia")
