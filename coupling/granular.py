"""A bed of spheres behind the terrain interface."""

from collections.abc import Sequence

import numpy as np

from compute.bodies import response_rows
from coupling.interface import Array, BodyMotion, TerrainError
from terrain.granular.beds import Beds
from terrain.granular.model import GranularError, World


class GranularTerrain:
    """The beds start at rest, so they are not stepped until a body comes down to the surface."""

    def __init__(self, worlds: Sequence[World], rig_step_s: float, substeps: int) -> None:
        self._rig_step_s, self._substeps = rig_step_s, substeps
        self._asleep = True
        self._surface_z_m = np.array([[world.centre_m[2]] for world in worlds])
        self._radius_m = np.array([[body.solid.radius_m for body in world.bodies] for world in worlds])
        self._half_width_m = np.array([[body.solid.half_width_m for body in world.bodies] for world in worlds])
        try:
            self.beds = Beds(worlds, rig_step_s / substeps)
        except GranularError as error:
            raise TerrainError(str(error)) from error

    def advance(self, motion: BodyMotion) -> Array:
        self._asleep = self._asleep and not self._may_touch(motion)
        if self._asleep:
            return np.zeros_like(motion.free_acceleration)
        responses = response_rows(motion.free_acceleration, motion.inverse_mass)
        try:
            return self.beds.advance(motion.position_m, motion.orientation, motion.twist, responses, self._substeps)
        except GranularError as error:
            raise TerrainError(str(error)) from error

    def retire(self, world: int) -> None:
        self.beds.retire(world)

    def counters(self, world: int) -> dict[str, int]:
        return {
            "soil_steps": int(self.beds.steps[world]),
            "active_particle_steps": int(self.beds.sphere_steps[world]),
            "lost_particles": self.beds.lost_spheres(world),
            "patch_moves": int(self.beds.patch_moves[world]),
            # This is of the whole batch.
            "rebuilds": self.beds.device.rebuilds,
        }

    def _may_touch(self, motion: BodyMotion) -> bool:
        """Whether the cylinder that a body sweeps about its Y axis could reach the surface in this exchange."""
        duration_s = len(motion.free_acceleration) * self._rig_step_s
        travel = duration_s * (np.abs(motion.twist) + self._rig_step_s * np.abs(motion.free_acceleration).sum(axis=0))
        w, x, y, z = np.moveaxis(motion.orientation, 2, 0)
        tilt = np.abs(2 * (y * z + w * x)) + travel[..., 3:5].sum(axis=2)
        lowest_m = motion.position_m[..., 2] - travel[..., 2] - self._radius_m - tilt * self._half_width_m
        return bool((lowest_m < self._surface_z_m).any())
