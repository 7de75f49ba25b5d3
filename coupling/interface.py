"""The one interface behind which every terrain sits. The intervals of its `Drive` are rig steps."""

from typing import Protocol

from compute.drive import Array, Drive, TerrainError

__all__ = ["Array", "Drive", "Terrain", "TerrainError"]


class Terrain(Protocol):
    """A batch of terrains, one in each world, built for a fixed rig step."""

    def advance(self, drive: Drive) -> Array:
        """Advance by K rig steps; return the impulse on each body in each, (K, W, B, 6) in N·s and N·m·s."""

    def retire(self, world: int) -> None:
        """Stop simulating a world whose run has ended. Its impulses are zero from now on."""

    def counters(self, world: int) -> dict[str, int]:
        """Work done and soil lost so far, by name: `soil_steps`, `active_particle_steps`, `lost_particles`, ...

        It never raises and never asks the device, since it is also called after a fault.
        """
