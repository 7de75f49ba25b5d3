"""Placing and building the terrain that a specification describes."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import compute
from coupling import markers
from coupling.interface import Terrain
from crm.lattice import scaled_spline
from crm.model import Body, Patch, World
from wheelrig import soil_model
from wheelrig.spec import Specification
from wheelrig.steps import Steps, choose_steps

__all__ = ["Steps", "choose_steps"]

LEAST_GAP_M = 0.01
# Frozen soil and walls around the active soil, in spacings on each side, on average.
HALO = 6
BYTES_PER_PARTICLE = 330

# Describing a run and building it need the same markers, as do most worlds of a batch.
_sample = functools.lru_cache(maxsize=4)(markers.sample)


@dataclass(frozen=True)
class Placement:
    surface_z_m: float
    rear_x_m: float
    centre_y_m: float


def landing_gap_m(spec: Specification) -> float:
    """How far above the surface the wheel starts: beyond the soil's reach."""
    return max(LEAST_GAP_M, soil_model.support_m(spec))


def patch_size_m(spec: Specification) -> tuple[float, float, float]:
    """The patch as simulated: each side is a whole number of spacings."""
    length, width, depth = (count * spec.terrain.crm.solver.kernel.initial_spacing for count in soil_model.sites(spec))
    return length, width, depth


def describe(spec: Specification) -> list[str]:
    """Lines on the size of the job. Raises SpecError if it cannot be run."""
    soil_model.check(spec)
    numerics, box_m, active = soil_model.numerics(spec), soil_model.active_box_m(spec), soil_model.active_sites(spec)
    wheel_markers = _wheel_markers(spec)
    on_device = (active[0] + 2 * HALO) * (active[1] + 2 * HALO) * (active[2] + HALO // 2) + len(wheel_markers.volume_m3)
    list_bytes = 8 * scaled_spline(numerics.smoothing_ratio).neighbour_count
    return [
        f"Soil: {_by(patch_size_m(spec))} m at a spacing of {1e3 * numerics.spacing_m:.4g} mm; "
        + (f"active box {_by(box_m)} m" if box_m else "all of it active"),
        f"Particles: about {math.prod(active):,} active of {math.prod(soil_model.sites(spec)):,}, "
        f"{len(wheel_markers.volume_m3):,} markers on the wheel; "
        f"about {math.ceil(on_device * (BYTES_PER_PARTICLE + list_bytes) / 1e6):,} MB",
        *wheel_markers.notes,
    ]


def build_terrain(
    specs: Sequence[Specification], placements: Sequence[Placement], steps: Steps, arch: str, threads: int | None
) -> Terrain:
    """Start the back end, make the soil under each wheel and compile the kernels."""
    for spec in specs:
        solver, first = spec.terrain.crm.solver, specs[0].terrain.crm.solver
        if solver.kernel.d0_multiplier != first.kernel.d0_multiplier:
            raise spec.problem("terrain.crm.solver.kernel.d0_multiplier", "must be the same in all runs of a batch")
        if spec.simulation.precision != specs[0].simulation.precision:
            raise spec.problem("simulation.precision", "must be the same in all runs of a batch")
    worlds = [_world(spec, placement) for spec, placement in zip(specs, placements, strict=True)]
    compute.start(arch, threads, specs[0].simulation.precision.lower())
    from coupling.soil import SoilTerrain

    start_m = [
        [(0.0, place.centre_y_m, place.surface_z_m + landing_gap_m(spec) + soil_model.wheel_extent_m(spec)[2] / 2)]
        for spec, place in zip(specs, placements, strict=True)
    ]
    return SoilTerrain(worlds, steps.rig_s, steps.soil_substeps, np.array(start_m))


def _by(size_m: Sequence[float]) -> str:
    return " × ".join(f"{side_m:.4g}" for side_m in size_m)


def _wheel_markers(spec: Specification) -> markers.Markers:
    numerics = soil_model.numerics(spec)
    try:
        return _sample(spec.wheel.shape, numerics.spacing_m, numerics.wall_layers)
    except markers.MarkerError as error:
        raise spec.problem(soil_model.SPACING_KEY, str(error)) from error


def _world(spec: Specification, placement: Placement) -> World:
    crm, wheel_markers = spec.terrain.crm, _wheel_markers(spec)
    corner_m = placement.rear_x_m, placement.centre_y_m - patch_size_m(spec)[1] / 2, placement.surface_z_m
    return World(
        material=soil_model.material(spec),
        numerics=soil_model.numerics(spec),
        patch=Patch(corner_m, soil_model.sites(spec), (*crm.box_walls.x, *crm.box_walls.y)),
        gravity_m_s2=spec.gravity_m_s2,
        bodies=(Body(wheel_markers.position_m, wheel_markers.volume_m3, soil_model.active_box_m(spec)),),
    )
