"""Keeping the right part of each bed on the device, as bodies and thrown soil move."""

import numpy as np

from compute.drive import State
from crm.bed import TILE, Bed, Integers, Particles
from crm.device import Device
from crm.keeping import attributes, set_attributes
from crm.model import Array, World
from crm.rebuild import CELL, MOST_ALLOWANCE
from crm.state import Census, Control, Label, Region

# The origin moves when the region's centre is this many spacings from it.
ORIGIN_RANGE = 16
UNBOUNDED = 1e9
_NO_STRAYS = [[UNBOUNDED] * 3, [-UNBOUNDED] * 3]
_KEPT = ("origins", "running", "faults", "_covered", "_strays", "_next_id", "_regions_changed")


class Domain:
    """Each world's bed, and its origin: the lattice point from which the device measures positions."""

    def __init__(self, worlds: tuple[World, ...], device: Device) -> None:
        self.device = device
        self.beds = [Bed(world) for world in worlds]
        self.origins = np.zeros((len(worlds), 3))
        self.running = np.ones(len(worlds), bool)
        self.faults = np.zeros(len(worlds), np.int64)
        # An active particle needs all that it could list, even if it is a stray that has since moved on.
        self._halo = device.spline.support + 3 * MOST_ALLOWANCE
        self._covered = np.full((len(worlds), 2, 3), np.nan)
        self._strays = np.array([_NO_STRAYS] * len(worlds))
        self._next_id = 0
        self._regions_changed = True

    def add(self, world: int, particles: Particles) -> None:
        """Put particles on the device; their positions are from the patch's corner."""
        particles.position[:] -= self.origins[world]
        particles.labels[:, Label.world.span] = world
        ids = particles.labels[:, Label.id.span]
        new = ids < 0
        ids[new] = self._next_id + np.arange(new.sum())
        self._next_id += int(new.sum())
        self.device.append(particles)

    def retire(self, world: int) -> None:
        self.running[world] = False
        self._regions_changed = True

    def replace(self, world: int, soil: Particles, made_tiles: Integers) -> None:
        """Start a world's bed afresh; see `Bed.fill`."""
        present = self.device.remove_from(0)
        of_bed = (present.labels[:, Label.world.span] == world) & (present.labels[:, Label.owner.span] < 0)
        self.device.append(present.take(~of_bed))
        soil.labels[:, Label.id.span] = -1
        lost, self.beds[world] = self.beds[world].lost, Bed(self.beds[world].world)
        self.beds[world].lost = lost
        self.beds[world].fill(soil, made_tiles)
        self._covered[world], self._strays[world] = np.nan, _NO_STRAYS

    def state(self) -> State:
        beds: State = {str(world): bed.state() for world, bed in enumerate(self.beds)}
        return {"beds": beds} | attributes(self, _KEPT)

    def restore(self, state: State) -> None:
        for world, bed in enumerate(self.beds):
            bed.restore(state["beds"][str(world)])
        set_attributes(self, _KEPT, state)

    def rebuild(self, boxes: Array) -> None:
        """Page soil in and out and rebuild the lists. `boxes` (W, 2, 3) bound where the active boxes can now be."""
        lower = np.minimum(boxes[:, 0], self._strays[:, 0]) - self._halo
        upper = np.maximum(boxes[:, 1], self._strays[:, 1]) + self._halo
        # Nothing need be done until a bound crosses into another tile.
        covered = np.floor(np.stack([lower, upper], axis=1) / TILE)
        for world in np.flatnonzero(self.running & np.any(covered != self._covered, axis=(1, 2))).tolist():
            self._follow(world, lower[world], upper[world])
        self._covered = covered
        if self._regions_changed:
            self._send_regions()
        self.device.rebuild()
        census = self.device.census
        self._strays = census[:, Census.STRAY_LOWER : Census.FAULT].reshape(-1, 2, 3) + self.origins[:, None]
        leaving = self.device.remove_from(int(self.device.control[Control.BOUNDARY_END]))
        if leaving.size:
            for world, soil in self._by_world(leaving).items():
                # Of a world that has failed, what is left may show why.
                self.beds[world].store(soil.take(np.isfinite(soil.records.sum(axis=1))))

    def soil(self, world: int, stored: bool = True) -> Particles:
        """A world's soil: the active, then the frozen, then that on the host."""
        present = self.device.copy(0, int(self.device.control[Control.PARTICLE_END]))
        soil = present.take(present.is_soil & (present.labels[:, Label.world.span] == world))
        soil.position[:] += self.origins[world]
        return self.beds[world].stored(after=soil) if stored else soil

    def _by_world(self, particles: Particles) -> dict[int, Particles]:
        soil = particles.take(particles.is_soil)
        worlds = soil.labels[:, Label.world.span]
        soil.position[:] += self.origins[worlds]
        return {int(world): soil.take(worlds == world) for world in np.unique(worlds)}

    def _follow(self, world: int, lower: Array, upper: Array) -> None:
        bed = self.beds[world]
        first, end = bed.tiles_around(lower, upper)
        slack = np.concatenate([first - bed.lower, bed.upper - end])
        # A tile of slack is left in place, so that a bound which wavers does not page the same soil in and out.
        if slack.min() < 0 or slack.max() > 1:
            self.add(world, bed.move_to(first, end))
            self._regions_changed = True

    def _send_regions(self) -> None:
        regions = np.zeros((len(self.beds), Region.layout.width))
        shapes = np.ones((len(self.beds), 3), np.int64)
        for world, bed in enumerate(self.beds):
            origin = self.origins[world]
            shift = TILE * (bed.lower + bed.upper) // 2 * [1, 1, 0] - origin
            if np.abs(shift).max() > ORIGIN_RANGE:
                regions[world, Region.shift.span] = shift
                origin += shift
            regions[world, Region.lower.span] = TILE * bed.lower - origin
            regions[world, Region.upper.span] = [*(TILE * bed.upper - origin)[:2], UNBOUNDED]
            columns = Region.patch_lower, Region.patch_upper, Region.bed_lower, Region.bed_upper
            for column, bound in zip(columns, (*bed.patch_bounds(), *bed.faces()), strict=True):
                regions[world, column.span] = np.clip(bound - origin, -UNBOUNDED, UNBOUNDED)
            if self.running[world]:
                regions[world, Region.running.span] = 1
                extent = TILE * (bed.upper - bed.lower) + np.array([0, 0, headroom(bed.world)])
                shapes[world] = np.ceil(extent / (np.array(CELL) * self.device.spline.smoothing))
                # One cell spans the period, so that a search meets every image.
                shapes[world, 1] = 1 if bed.world.patch.periodic else shapes[world, 1]
        self.device.set_regions(regions, shapes)
        self._regions_changed = False


def headroom(world: World) -> float:
    """How far above the bed the cells go, in spacings: past the top of the bodies when they stand on it."""
    return 2 * max(body.radius_m for body in world.bodies) / world.numerics.spacing_m
