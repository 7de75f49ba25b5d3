"""The force elements and gauges of a mechanism. Each is one row, or six, that holds nothing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mbs.formulas import Formula
from mbs.linkage import GROUND, UP, ZERO, Linkage, frame_about, rotation_of, unit
from mbs.parts import MechanismError, SpringLaw
from mbs.records import ANGLE, DISTANCE, OFFSET, PUSH, ROTATION, TWIST, Array

# A number is a constant force. With None, the element only measures.
Law = SpringLaw | Formula | float | None


class Gauge(NamedTuple):
    row: int
    law: Law
    as_built: float  # its coordinate


class Fittings(Linkage):
    """Every method returns the index of a gauge, which reads a coordinate, its rate and the force along it."""

    def __init__(self, gravity_m_s2: ArrayLike = ZERO) -> None:
        super().__init__(gravity_m_s2)
        self.gauges: list[Gauge] = []

    def add_spring(
        self, name: str, parent: int, child: int, parent_point_m: ArrayLike, child_point_m: ArrayLike, law: Law
    ) -> int:
        """Pushes two points apart. Its coordinate is their distance."""
        length_m = float(np.linalg.norm(np.subtract(child_point_m, parent_point_m)))
        if length_m == 0:
            raise MechanismError(f"the ends of '{name}' coincide, so it has no direction")
        ends = {"parent_point": parent_point_m, "child_point": child_point_m}
        return self._add_gauge(name, DISTANCE, parent, child, law, length_m, **ends)

    def add_torsion_spring(self, name: str, parent: int, child: int, axis: ArrayLike, law: Law) -> int:
        """Turns the child about an axis that is fixed in the parent. Its angle is 0 as built, and is not wrapped."""
        across, _, along = frame_about(axis, name)
        return self._add_angle(name, parent, child, across, along, law)

    def add_bushing(
        self,
        name: str,
        first: int,
        second: int,
        point_m: ArrayLike,
        orientation: ArrayLike,
        stiffness: ArrayLike,
        damping: ArrayLike,
    ) -> int:
        """Six gauges: the first body's offset, then its rotation vector, along the second's copy of a frame."""
        axes = rotation_of(unit(orientation, f"the orientation of '{name}'")).T
        laws = [SpringLaw(*each) for each in np.column_stack([stiffness, damping]).tolist()]
        for axis, law in zip(axes, laws[:3], strict=True):
            self._add_offset(name, second, first, axis, point_m, point_m, law)
        for axis, law in zip(axes, laws[3:], strict=True):
            self._add_rotation(name, second, first, axis, law)
        return len(self.gauges) - 6

    def add_force(
        self,
        name: str,
        body: int,
        direction: ArrayLike,
        law: Formula | float | None,
        point_m: ArrayLike | None = None,
        other: int = GROUND,
        other_point_m: ArrayLike | None = None,
        carried: bool = False,
    ) -> int:
        """Pushes a point along a direction, fixed in space or carried by the body, and the other's point back.

        The points default to the centres of mass. The coordinate is the part of their offset along the direction.
        """
        self._check_bodies(name, other, body)
        along = unit(direction, f"the direction of '{name}'")
        point_m = self.centre_m(body) if point_m is None else point_m
        other_point_m = self.centre_m(other) if other_point_m is None else other_point_m
        fields = {"turn_axis" if carried else "world_axis": along, "parent_point": other_point_m}
        offset_m = float(along @ np.subtract(point_m, other_point_m))
        return self._add_gauge(name, PUSH, other, body, law, offset_m, child_point=point_m, **fields)

    def add_torque(
        self,
        name: str,
        body: int,
        axis: ArrayLike,
        law: Formula | float | None,
        other: int = GROUND,
        carried: bool = False,
    ) -> int:
        """Turns a body about an axis, fixed in space or carried by it, and the other back.

        The rate is their relative spin about the axis, and the coordinate its integral.
        """
        fields = {"turn_axis" if carried else "world_axis": unit(axis, f"the axis of '{name}'")}
        return self._add_gauge(name, TWIST, other, body, law, 0.0, **fields)

    def add_offset_gauge(
        self,
        name: str,
        parent: int,
        child: int,
        axis: ArrayLike,
        parent_point_m: ArrayLike | None = None,
        child_point_m: ArrayLike | None = None,
    ) -> int:
        """The child's point from the parent's, along an axis of the parent. Both default to the child's centre."""
        self._check_bodies(name, parent, child)
        from_m, to_m = (self.centre_m(child) if each is None else each for each in (parent_point_m, child_point_m))
        return self._add_offset(name, parent, child, unit(axis, f"the axis of '{name}'"), from_m, to_m, None)

    def add_heading_gauge(self, name: str, parent: int, child: int, direction: ArrayLike, about: ArrayLike = UP) -> int:
        """How far a direction of the child, such as its axle, has turned when seen along an axis of the parent."""
        across, _, along = frame_about(about, name, direction)
        return self._add_angle(name, parent, child, across, along, None, unit(direction, f"the direction of '{name}'"))

    def set_zero(self, gauge: int, coordinate: float) -> None:
        """From now on the gauge, which is not a bushing's, counts from this coordinate."""
        row, law, as_built = self.gauges[gauge]
        self.rows[row]["rest"] += coordinate
        self.gauges[gauge] = Gauge(row, law, as_built - coordinate)

    def _add_offset(
        self, name: str, parent: int, child: int, axis: Array, from_m: ArrayLike, to_m: ArrayLike, law: Law
    ) -> int:
        fields = {"parent_axis": axis, "parent_point": from_m, "child_point": to_m}
        return self._add_gauge(name, OFFSET, parent, child, law, float(axis @ np.subtract(to_m, from_m)), **fields)

    # A row's turn axis is its child's. So that the parent carries it, these two swap the bodies and reverse the axis.

    def _add_rotation(self, name: str, parent: int, child: int, axis: Array, law: Law) -> int:
        return self._add_gauge(name, ROTATION, child, parent, law, 0.0, turn_axis=-axis)

    def _add_angle(
        self, name: str, parent: int, child: int, across: Array, axis: Array, law: Law, pointer: Array | None = None
    ) -> int:
        axes = {"parent_axis": across if pointer is None else pointer, "child_axis": across, "turn_axis": -axis}
        return self._add_gauge(name, ANGLE, child, parent, law, 0.0, **axes)

    def _add_gauge(self, name: str, kind: int, parent: int, child: int, law: Law, as_built: float, **row: Any) -> int:
        self.gauges.append(Gauge(self._add_row(name, kind, parent, child, **row), law, as_built))
        return len(self.gauges) - 1
