"""The soil solver, as its users see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from compute.drive import Drive
from compute.halts import FEWEST_QUEUED_STEPS, NO_HALT
from compute.sums import Wrenches
from compute.tables import Column
from crm.bed import Particles
from crm.device import Device
from crm.domain import UNBOUNDED, Domain
from crm.lattice import scaled_spline
from crm.model import Array, Body, SoilError, World
from crm.state import (
    SUM_LIMIT,
    SUM_PARTS,
    BodyState,
    Census,
    Constants,
    Control,
    Fault,
    Label,
    Record,
)

# Soil outside the active box freezes once it has stayed slower than √(g × spacing), and its vertical speed under this
# share of that, for longer than anything in flight can. A stricter test would let grains that rattle or skate in the
# rut keep the whole track on the device. Weightless soil is judged as if under the least gravity here.
CALM_FALL = 0.25
LEAST_GRAVITY_M_S2 = 0.01
# The largest force on one marker that can be summed, as a strain of the soil next to it.
LARGEST_STRAIN = 8

CAUSES = {
    Fault.NOT_FINITE: "a particle's velocity or stress is not a number",
    Fault.TOO_FAST: "a particle moved faster than sound travels in the soil",
    Fault.FORCE_OVERFLOW: "the force on a marker exceeded many times the soil's modulus",
}


@dataclass(frozen=True)
class Snapshot:
    """The soil that a world has made so far and not lost, in a lasting order. Untouched soil far away is not in it."""

    position_m: Array  # (N, 3)
    velocity_m_s: Array  # (N, 3)
    stress_pa: Array  # (N, 6) tension positive: xx, yy, zz, xy, xz, yz


class Soil:
    """A batch of worlds, stepped together. Start a back end with `compute.start` first."""

    def __init__(self, worlds: Sequence[World], step_s: float) -> None:
        if len({(world.numerics.smoothing_ratio, len(world.bodies)) for world in worlds}) != 1 or not worlds[0].bodies:
            raise ValueError("the worlds of a batch need the same smoothing ratio and number of bodies, at least one")
        self.worlds = tuple(worlds)
        self.step_s = step_s
        self.steps = np.zeros(len(worlds), np.int64)
        self.active_particle_steps = np.zeros(len(worlds), np.int64)
        constants = np.array([_constants(world, step_s) for world in worlds])
        self.device = Device(scaled_spline(worlds[0].numerics.smoothing_ratio), constants, len(worlds[0].bodies))
        self._domain = Domain(self.worlds, self.device)
        self._spacing_m = np.array([world.numerics.spacing_m for world in worlds])[:, None, None]
        self._corner_m = np.array([world.patch.corner_m for world in worlds])[:, None]
        self._half_box = np.array([[_half_box_m(body) for body in world.bodies] for world in worlds]) / self._spacing_m
        lever_m = np.array([[[body.radius_m + world.numerics.spacing_m] for body in world.bodies] for world in worlds])
        self._lever = lever_m / self._spacing_m
        force_unit_n = constants[:, Constants.force_unit.span, None, None]
        self._wrenches = Wrenches(force_unit_n, lever_m, SUM_PARTS, step_s)
        for index, world in enumerate(worlds):
            for number, body in enumerate(world.bodies):
                self._domain.add(index, _markers(body, index * len(world.bodies) + number, world))
        self._stale = True
        self._steps_on_lists = 0
        self._list_life = FEWEST_QUEUED_STEPS

    def advance(self, drive: Drive, substeps: int = 1) -> Array:
        """Take `substeps` steps in each of the drive's intervals; gives each interval's impulses, (K, W, B, 6)."""
        device = self.device
        boxes = self._begin(drive, substeps)
        done, total = 0, drive.intervals * substeps
        while done < total:
            if self._stale:
                self._rebuild(boxes)
            # Steps queued after a halt do nothing but cost a launch, so queue as many as the lists are likely to last.
            end = min(done + max(self._list_life - self._steps_on_lists, FEWEST_QUEUED_STEPS), total)
            device.take_steps(done, end)
            if fault := device.control[Control.FAULT]:
                raise SoilError(f"the soil became unstable: {CAUSES[fault]}. Try a smaller time step or a stiffer soil")
            self._stale = device.control[Control.HALT] != NO_HALT
            taken = min(end, int(device.control[Control.HALT])) - done
            self._count(taken)
            done += taken
        return self._wrenches.impulses(device.wrench_sums, drive.intervals, substeps)

    def prepare(self, drive: Drive) -> None:
        """Make the soil around the bodies and compile the kernels, so that the first step costs what any other does."""
        self._rebuild(self._begin(drive, 1))
        self.device.set(Control.HALT, 0)
        self.device.take_steps(0, 1)
        self._stale = True

    def retire(self, world: int) -> None:
        """Drop a world's particles; its bodies feel no force from now on."""
        self._domain.retire(world)
        self._stale = True

    def lost_particles(self, world: int) -> int:
        """How many have gone over a wall or off an open side."""
        return self._domain.beds[world].lost

    def active_particles(self) -> np.ndarray:
        """How many are being stepped now, in each world."""
        return np.diff(self.device.census[:, Census.ACTIVE_START], append=self.device.control[Control.ACTIVE_END])

    def snapshot(self, world: int) -> Snapshot:
        soil = self._domain.soil(world)
        return Snapshot(
            soil.position * self._spacing_m[world] + self._corner_m[world],
            soil.records[:, Record.velocity.span],
            soil.records[:, Record.stress.span],
        )

    def _begin(self, drive: Drive, substeps: int) -> Array:
        """Send a drive to the device; gives the bounds (W, 2, 3) of the active boxes while it lasts."""
        position = (drive.position_m - self._corner_m) / self._spacing_m
        state = [position - self._domain.origins[:, None], drive.orientation, drive.twist, self._half_box, self._lever]
        self.device.begin_exchange(np.concatenate(state, axis=2).reshape(-1, BodyState.layout.width), drive, substeps)
        travel = drive.most_travel(substeps * self.step_s)
        w, x, y, z = np.moveaxis(drive.orientation, 2, 0)
        heading = np.abs(np.arctan2(2 * (x * y - w * z), 1 - 2 * (x * x + z * z)))
        sine, cosine = (np.minimum(np.abs(part(heading)) + travel[..., 5], 1) for part in (np.sin, np.cos))
        length, width, height = np.moveaxis(self._half_box, 2, 0)
        half = np.stack([cosine * length + sine * width, sine * length + cosine * width, height], axis=2)
        half += travel[..., :3] / self._spacing_m
        return np.stack([(position - half).min(axis=1), (position + half).max(axis=1)], axis=1)

    def _rebuild(self, boxes: Array) -> None:
        self._domain.rebuild(boxes)
        self._list_life, self._steps_on_lists = self._steps_on_lists, 0

    def _count(self, steps: int) -> None:
        self._steps_on_lists += steps
        if self._steps_on_lists >= self._list_life:
            self._list_life = self._steps_on_lists + self._steps_on_lists // 4
        self.steps += steps * self._domain.running
        self.active_particle_steps += steps * self.active_particles().astype(np.int64)


def _constants(world: World, step_s: float) -> Array:
    material, numerics = world.material, world.numerics
    gravity_m_s2 = max(world.gravity_m_s2, LEAST_GRAVITY_M_S2)
    calm_speed_m_s = np.sqrt(gravity_m_s2 * numerics.spacing_m)
    sound_per_second = material.sound_speed_m_s / numerics.spacing_m
    grain_inertia = material.grain_diameter_m * np.sqrt(material.density_kg_m3)
    stiffest_pa = material.density_kg_m3 * material.pressure_wave_speed_m_s**2
    bulk_divergence = scaled_spline(numerics.smoothing_ratio).bulk_divergence
    values: dict[Column, ArrayLike] = {
        Constants.step: step_s,
        Constants.per_metre: 1 / numerics.spacing_m,
        Constants.density: material.density_kg_m3,
        Constants.gravity: (0, 0, -world.gravity_m_s2),
        Constants.moduli: (material.bulk_modulus_pa, material.shear_modulus_pa),
        Constants.friction: (material.static_friction, material.limiting_friction),
        Constants.inertial_scale: grain_inertia / material.reference_inertial_number,
        Constants.cohesion: material.cohesion_pa,
        Constants.viscosity: numerics.artificial_viscosity * numerics.smoothing_ratio * sound_per_second,
        Constants.parting_viscosity: numerics.bilateral_viscosity,
        Constants.xsph: numerics.xsph,
        Constants.ppst: (numerics.ppst_push, numerics.ppst_pull),
        Constants.surface_threshold: numerics.free_surface_threshold * 3 / bulk_divergence,
        Constants.calm_speeds: (calm_speed_m_s, CALM_FALL * calm_speed_m_s),
        # At the top of its flight, a particle is that slow for half as long.
        Constants.calm_time: 4 * CALM_FALL * calm_speed_m_s / gravity_m_s2,
        Constants.speed_limit: material.pressure_wave_speed_m_s,
        Constants.force_unit: LARGEST_STRAIN * stiffest_pa * numerics.spacing_m**2 / SUM_LIMIT,
    }
    return Constants.layout.row(values)


def _half_box_m(body: Body) -> Array:
    return np.full(3, UNBOUNDED) if body.active_box_m is None else np.array(body.active_box_m) / 2


def _markers(body: Body, row: int, world: World) -> Particles:
    markers = Particles.blank(len(body.marker_position_m))
    markers.records[:, Record.on_body.span] = body.marker_position_m / world.numerics.spacing_m
    markers.records[:, Record.volume.span] = body.marker_volume_m3 / world.numerics.spacing_m**3
    markers.labels[:, Label.owner.span] = row
    markers.labels[:, Label.id.span] = -1
    return markers
