"""SPH soil."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from coupling import markers
from coupling.interface import Terrain
from crm.lattice import scaled_spline, stable_step_s
from crm.model import Body, World
from crm.model import Patch as Bed
from wheelrig.spec import Specification
from wheelrig.terrains import soil_model
from wheelrig.terrains.extent import wheel_extent_m
from wheelrig.terrains.kind import LEAST_GAP_M, Hardware, Patch, Placement, StepLimits, Steps, by, usual_rear_m
from wheelrig.terrains.speeds import spins_freely, top_speed_m_s

# Frozen soil and walls around the active soil, in spacings on each side, on average.
HALO = 6
BYTES_PER_PARTICLE = 330

# Describing a run and building it need the same markers, as do most worlds of a batch.
_sample = functools.lru_cache(maxsize=4)(markers.sample)


check = soil_model.check


def landing_gap_m(spec: Specification) -> float:
    """How far above the surface the wheel starts: beyond the soil's reach."""
    return max(LEAST_GAP_M, soil_model.support_m(spec))


def patch(spec: Specification) -> Patch:
    return Patch(*_size_m(spec), usual_rear_m(spec))


def step_limits(spec: Specification) -> StepLimits:
    integration, safe_s = spec.terrain.soil.solver.integration, _safe_step_s(spec)
    given_s = None if integration.use_variable_time_step else integration.time_step
    return StepLimits(safe_s, safe_s, given_s or math.inf)


def preferred_hardware(specs: Sequence[Specification]) -> Hardware:
    return Hardware()


def describe(spec: Specification) -> list[str]:
    numerics, box_m, active = soil_model.numerics(spec), soil_model.active_box_m(spec), soil_model.active_sites(spec)
    wheel_markers = _wheel_markers(spec)
    on_device = (active[0] + 2 * HALO) * (active[1] + 2 * HALO) * (active[2] + HALO // 2) + len(wheel_markers.volume_m3)
    list_bytes = 8 * scaled_spline(numerics.smoothing_ratio).neighbour_count
    return [
        f"Soil: {by(_size_m(spec))} m at a spacing of {1e3 * numerics.spacing_m:.4g} mm; "
        + (f"active box {by(box_m)} m" if box_m else "all of it active"),
        f"Particles: about {math.prod(active):,} active of {math.prod(soil_model.sites(spec)):,}, "
        f"{len(wheel_markers.volume_m3):,} markers on the wheel; "
        f"about {math.ceil(on_device * (BYTES_PER_PARTICLE + list_bytes) / 1e6):,} MB",
        *wheel_markers.notes,
    ]


def build(specs: Sequence[Specification], placements: Sequence[Placement], steps: Steps) -> Terrain:
    for spec in specs:
        solver, first = spec.terrain.soil.solver, specs[0].terrain.soil.solver
        if solver.kernel.d0_multiplier != first.kernel.d0_multiplier:
            raise spec.problem("terrain.crm.solver.kernel.d0_multiplier", "must be the same in all runs of a batch")
    worlds = [_world(spec, placement) for spec, placement in zip(specs, placements, strict=True)]
    from coupling.soil import SoilTerrain

    start_m = [
        [(place.hub_x_m, place.centre_y_m, place.surface_z_m + landing_gap_m(spec) + wheel_extent_m(spec)[2] / 2)]
        for spec, place in zip(specs, placements, strict=True)
    ]
    return SoilTerrain(worlds, steps.rig_s, steps.terrain_substeps, np.array(start_m))


def _size_m(spec: Specification) -> tuple[float, float, float]:
    """Each side of the patch is a whole number of spacings."""
    length, width, depth = (count * spec.terrain.soil.solver.kernel.initial_spacing for count in soil_model.sites(spec))
    return length, width, depth


def _safe_step_s(spec: Specification) -> float:
    material, numerics, wheel = soil_model.material(spec), soil_model.numerics(spec), spec.wheel

    # A wheel that is light enough to matter sinks no deeper than the kernel reaches; one that only spins lightly may
    # be pressed far in.
    radius_m = wheel.outer_radius_m
    layer_kg_m = material.density_kg_m3 * numerics.spacing_m * wheel.width_m
    mobility = layer_kg_m * 2 * math.sqrt(radius_m * soil_model.support_m(spec)) / spec.moving_kg
    if spins_freely(spec):
        mobility = max(mobility, layer_kg_m * 1.5 * radius_m**3 / wheel.inertia_kg_m2[1])
    return stable_step_s(material, numerics, top_speed_m_s(spec), mobility)


def _wheel_markers(spec: Specification) -> markers.Markers:
    numerics = soil_model.numerics(spec)
    try:
        return _sample(spec.wheel.shape, numerics.spacing_m, numerics.wall_layers)
    except markers.MarkerError as error:
        raise spec.problem(soil_model.SPACING_KEY, str(error)) from error


def _world(spec: Specification, placement: Placement) -> World:
    crm, wheel_markers = spec.terrain.soil, _wheel_markers(spec)
    corner_m = placement.rear_x_m, placement.centre_y_m - _size_m(spec)[1] / 2, placement.surface_z_m
    return World(
        material=soil_model.material(spec),
        numerics=soil_model.numerics(spec),
        patch=Bed(corner_m, soil_model.sites(spec), (*crm.box_walls.x, *crm.box_walls.y), crm.depth_based_pressure),
        gravity_m_s2=spec.gravity_m_s2,
        bodies=(Body(wheel_markers.position_m, wheel_markers.volume_m3, soil_model.active_box_m(spec)),),
    )
