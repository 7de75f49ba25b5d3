"""The soil's device arrays: their sizes, and the kernel calls that use them."""

from collections import Counter

import numpy as np

from compute import cells, launch, sums, tables
from compute.bodies import Responses
from compute.drive import Drive, State
from compute.runtime import ti
from crm import lists, records
from crm.bed import Particles
from crm.model import Array, SoilError
from crm.rebuild import LEAVING, rebuild
from crm.scheme import Scheme
from crm.state import (
    BodyState,
    Census,
    Constants,
    Control,
    Label,
    Load,
    Marker,
    Motion,
    Own,
    Record,
    Region,
    Tag,
)
from crm.step import step
from crm.survey import LANES, survey
from crm.tallies import Tally

GROWTH = 1.25
# Device tasks in each kind of call. Taichi takes two to copy an array.
TASKS = {"step": 4, "rebuild": 8, "transfer": 1, "survey": 1, "upload": 2, "read_back": 2}
TABLES = {
    "motion": (Motion.layout, float),
    "load": (Load.layout, float),
    "own": (Own.layout, float),
    "tags": (Tag.layout, int),
}


class Device:
    """Owns the tables of `crm.state`. `control` is the host's copy of the control array."""

    def __init__(self, scheme: Scheme, constants: Array, markers: Array, bodies_per_world: int) -> None:
        world_count = len(constants)
        self.scheme, self.spline = scheme, scheme.spline
        self.markers = tables.filled(markers, Marker.layout)
        self._tallies = tables.allocate(world_count * LANES, Tally.layout)
        self.body_count = world_count * bodies_per_world
        self.calls: Counter[str] = Counter()
        self.constants = tables.allocate(world_count, Constants.layout)
        self._upload(self.constants, constants)
        self.regions = tables.allocate(world_count, Region.layout)
        self.grids = tables.allocate(world_count, cells.Grid.layout, int)
        self.bodies = tables.allocate(self.body_count, BodyState.layout)
        self.control = np.zeros(Control.SIZE + world_count * Census.SIZE, np.int32)
        self.control[[Control.WORLDS, Control.BODIES, Control.SUMS]] = world_count, bodies_per_world, len(self.control)
        self._control = ti.ndarray(int, len(self.control))
        self._control_changed = True
        self.responses = Responses()
        self._capacity = self._cell_capacity = 0
        self._allocate_particles(1)
        self._allocate_lists(1, round(1.75 * self.spline.neighbour_count) + 8)

    @property
    def census(self) -> np.ndarray:
        return self.control[Control.SIZE : self.control[Control.SUMS]].reshape(-1, Census.SIZE)

    @property
    def wrench_sums(self) -> np.ndarray:
        return self.control[self.control[Control.SUMS] :]

    @property
    def tasks(self) -> int:
        return sum(TASKS[call] * count for call, count in self.calls.items()) + self.scheme.holmes * self.calls["step"]

    def begin_exchange(self, bodies: Array, drive: Drive, substeps: int) -> None:
        """Set the rows of the bodies and the drive's responses, and clear the wrench sums."""
        cleared = np.zeros(drive.intervals * substeps * self.body_count * sums.WRENCH_WORDS, np.int32)
        self.control = np.concatenate([self.control[: self.control[Control.SUMS]], cleared])
        self.set(Control.SUBSTEPS, substeps)
        self._upload(self.bodies, bodies)
        self.responses.upload(drive)
        self.calls["upload"] += 1

    def set(self, entry: Control, value: int) -> None:
        self.control[entry] = value
        self._control_changed = True

    def set_regions(self, regions: Array, shapes: np.ndarray) -> None:
        """Set each world's region, and the number of its cells along each axis."""
        count = int(shapes.prod(axis=1).sum())
        needed = LEAVING * count + 1
        if needed > self._cell_capacity:
            self._cell_capacity = _checked(round(GROWTH * needed), 1)
            self.cell_start, self.cell_totals = cells.allocate(self._cell_capacity)
        self._upload(self.regions, regions)
        self._upload(self.grids, cells.grid_rows(shapes))
        self.set(Control.CELLS, count)

    def append(self, particles: Particles) -> None:
        first = int(self.control[Control.PARTICLE_END])
        if first + particles.size > self._capacity:
            particles = Particles.join([self.copy(0, first), particles])
            first = 0
            self._allocate_particles(round(GROWTH * particles.size))
        self._send(particles, first)
        self.set(Control.PARTICLE_END, first + particles.size)

    def copy(self, first: int, end: int) -> Particles:
        count = end - first
        if not count:
            return Particles.blank(0)
        # The sort's tables are idle, and reading them whole is quicker than making large new ones.
        staged = self._scratch[1:] if 4 * count > self._capacity else _record_tables(count)
        records.transfer(*self._working, *staged, first, count, 0)
        self.calls["transfer"] += 1
        values, labels = (self._download(table)[:count] for table in staged)
        return Particles(values.astype(float), labels.astype(np.int64))

    def remove_from(self, first: int) -> Particles:
        removed = self.copy(first, int(self.control[Control.PARTICLE_END]))
        if removed.size:
            self.set(Control.PARTICLE_END, first)
            for group_end in (Control.ACTIVE_END, Control.BOUNDARY_END):
                self.set(group_end, min(first, self.control[group_end]))
            np.minimum(self.census[:, Census.ACTIVE_START], first, out=self.census[:, Census.ACTIVE_START])
        return removed

    def take_steps(self, first: int, end: int) -> None:
        """Queue some steps, then wait for them and read the control array back."""
        self._send_control()
        arrays = (*self._working, self.neighbours, self.constants, self.bodies, self.markers)
        launch.repeat(step, self.scheme, (*arrays, self.responses.table, self._control), range(first, end))
        self.calls["step"] += end - first
        self._read_control()

    def rebuild(self) -> None:
        """Sort and list, in a larger table if the lists do not fit."""
        while True:
            self._send_control()
            rebuild(
                *(self.scheme, *self._working, self.neighbours, self.constants, self.bodies, self.markers),
                *(self.regions, self.grids, self._control, self.cell_start, self.cell_totals, *self._scratch),
            )
            self.calls["rebuild"] += 1
            self._read_control()
            rows, width = self._list_room
            needed_rows, longest = int(self.control[Control.BOUNDARY_END]), int(self.control[Control.LONGEST_LIST])
            # One slot stays spare, for candidates that are turned down.
            if needed_rows <= rows and longest < width:
                return
            self._allocate_lists(
                rows if needed_rows <= rows else min(round(1.1 * needed_rows), self._capacity),
                width if longest < width else longest + 8,
            )

    def survey(self) -> Array:
        """Take the particles' work from them; gives a row of `Tally` for each world, in J/m³ × particles."""
        motion, _, own, tags = self._working
        survey(self.scheme, motion, own, tags, self.neighbours, self.bodies, self.regions, self._control, self._tallies)
        self.calls["survey"] += 1
        return self._download(self._tallies).reshape(-1, LANES, Tally.layout.width).sum(axis=1, dtype=float)

    def state(self) -> State:
        """All but the lists, which follow from the anchors, and what each exchange sets."""
        end, cell_count = self.control[Control.PARTICLE_END], LEAVING * self.control[Control.CELLS] + 2
        return {
            **{name: tables.download(table)[:end].copy() for name, table in zip(TABLES, self._working, strict=True)},
            **{name: tables.download(getattr(self, name)) for name in ("markers", "regions", "grids")},
            "cell_start": self.cell_start.to_numpy()[:cell_count].copy(),
            "control": self.control[: self.control[Control.SUMS]].copy(),
            "calls": np.array([self.calls[name] for name in TASKS]),
        }

    def restore(self, state: State) -> None:
        self.set_regions(state["regions"], state["grids"][:, cells.Grid.shape.span])
        self.cell_start.from_numpy(_padded(state["cell_start"], self.cell_start.shape[0]))
        self._upload(self.markers, state["markers"])
        self._allocate_particles(round(GROWTH * len(state["tags"])) + 1)
        anchored = state["motion"].copy()
        anchored[:, Motion.position.span] = state["own"][:, Own.anchor.span]
        for name, table in zip(TABLES, self._working, strict=True):
            self._upload(table, _padded(anchored if name == "motion" else state[name], self._capacity))
        self.control = state["control"].astype(np.int32)
        self.set(Control.KEEP_ORDER, 1)
        self.rebuild()
        self.set(Control.KEEP_ORDER, 0)
        self._upload(self._working[0], _padded(state["motion"], self._capacity))
        self.calls = Counter(dict(zip(TASKS, state["calls"].tolist(), strict=True)))

    def _allocate_particles(self, capacity: int) -> None:
        self._capacity = _checked(capacity, Own.layout.width)
        # Dropped first, so that the old tables and the new never need memory together.
        self._working: tuple[tables.DeviceArray, ...] = ()
        self._scratch: tuple[tables.DeviceArray, ...] = ()
        self._working = tuple(tables.allocate(capacity, *layout) for layout in TABLES.values())
        self._scratch = (ti.ndarray(int, capacity), *_record_tables(capacity))

    def _allocate_lists(self, rows: int, width: int) -> None:
        self._list_room = _checked(rows, width), width
        self.neighbours = None
        self.neighbours = lists.allocate(rows, width)

    def _send(self, particles: Particles, first: int) -> None:
        if particles.size:
            staged = _record_tables(particles.size)
            for table, values in zip(staged, particles, strict=True):
                self._upload(table, values)
            records.transfer(*self._working, *staged, first, particles.size, 1)
            self.calls["transfer"] += 1

    def _upload(self, table: tables.DeviceArray, rows: np.ndarray) -> None:
        tables.upload(table, rows)
        self.calls["upload"] += 1

    def _download(self, table: tables.DeviceArray) -> np.ndarray:
        self.calls["read_back"] += 1
        return tables.download(table)

    def _send_control(self) -> None:
        if self._control_changed:
            self._control = tables.refilled(self._control, self.control)
            self._control_changed = False
            self.calls["upload"] += 1

    def _read_control(self) -> None:
        self.control = self._control.to_numpy()
        self.calls["read_back"] += 1


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    return np.concatenate([rows, np.zeros((count - len(rows), *rows.shape[1:]), rows.dtype)])


def _record_tables(rows: int) -> tuple[tables.DeviceArray, tables.DeviceArray]:
    return tables.allocate(rows, Record.layout), tables.allocate(rows, Label.layout, int)


def _checked(rows: int, width: int) -> int:
    if rows * width > tables.MAX_ELEMENTS:
        raise SoilError(
            f"a table of {rows:,} rows of {width} is past what 32-bit indices can reach; "
            "use a larger spacing, a smaller active box or fewer worlds in the batch"
        )
    return rows
