"""From a specification to the soil solver's terms, and the checks that need both. Nothing here needs Taichi."""

import math
from collections.abc import Iterator

from coupling import markers
from crm.model import Material, Numerics
from wheelrig.spec import SpecError, Specification
from wheelrig.terrains.extent import Size, wheel_extent_m, width_refusals

SPACING_KEY = "terrain.crm.solver.kernel.initial_spacing"
# AUTO is this many times the wheel's half extents, on each side of the hub.
AUTO_BOX = 2.5
FEWEST_LAYERS = 3
# The neighbour table is indexed with 32 bits.
MOST_PARTICLES = 10_000_000
# Positions on the device are float32; a patch that is all active must not outgrow their precision.
MOST_ACTIVE_SPACINGS = 20_000


def material(spec: Specification) -> Material:
    soil = spec.terrain.soil.soil_properties
    return Material(
        density_kg_m3=soil.density,
        young_modulus_pa=soil.Young_modulus,
        poisson_ratio=soil.Poisson_ratio,
        static_friction=soil.mu_fric_s,
        limiting_friction=soil.mu_fric_2,
        reference_inertial_number=soil.mu_I0,
        grain_diameter_m=soil.average_diam,
        cohesion_pa=soil.cohesion_coefficient,
    )


def numerics(spec: Specification) -> Numerics:
    solver = spec.terrain.soil.solver
    shifting = solver.particle_shifting
    xsph, ppst = "XSPH" in shifting.shifting_method, "PPST" in shifting.shifting_method
    return Numerics(
        spacing_m=solver.kernel.initial_spacing,
        smoothing_ratio=solver.kernel.d0_multiplier,
        # Fewer would not fill the kernel of a particle that lies against them, and soil would leak through.
        wall_layers=max(solver.boundary_conditions.num_bce_layers, math.ceil(2 * solver.kernel.d0_multiplier - 0.5)),
        artificial_viscosity=solver.viscosity.artificial_viscosity,
        bilateral_viscosity=solver.viscosity.viscosity_method == "ARTIFICIAL_BILATERAL",
        xsph=shifting.shifting_xsph_eps * xsph,
        ppst_push=shifting.shifting_ppst_push * ppst,
        ppst_pull=shifting.shifting_ppst_pull * ppst,
        free_surface_threshold=solver.sph.free_surface_threshold,
    )


def support_m(spec: Specification) -> float:
    kernel = spec.terrain.soil.solver.kernel
    return 2 * kernel.d0_multiplier * kernel.initial_spacing


def sites(spec: Specification) -> tuple[int, int, int]:
    """The patch in whole spacings."""
    patch, spacing_m = spec.terrain.patch, spec.terrain.soil.solver.kernel.initial_spacing
    return round(patch.length / spacing_m), round(patch.width / spacing_m), round(spec.terrain.depth_m / spacing_m)


def active_box_m(spec: Specification) -> Size | None:
    domain = spec.coupling.crm.active_domain
    if domain.type != "AUTO":
        return domain.size if domain.type == "BOX" else None
    length, width, height = (max(AUTO_BOX * extent, extent + 4 * support_m(spec)) for extent in wheel_extent_m(spec))
    return length, width, height


def active_sites(spec: Specification) -> tuple[int, int, int]:
    """The most soil that the box holds while the wheel stands on the surface, in spacings."""
    box_m, patch = active_box_m(spec), sites(spec)
    if box_m is None:
        return patch
    spacing_m = spec.terrain.soil.solver.kernel.initial_spacing
    below_surface_m = (box_m[2] - wheel_extent_m(spec)[2]) / 2
    length, width, depth = (
        min(math.ceil(size_m / spacing_m), most)
        for size_m, most in zip((*box_m[:2], below_surface_m), patch, strict=True)
    )
    return length, width, depth


def check(spec: Specification) -> None:
    """Raise SpecError for a bed that cannot be simulated, or would give a meaningless result."""
    if problems := [problem for refusal in _refusals(spec) for problem in refusal.problems]:
        raise SpecError(problems)


def _refusals(spec: Specification) -> Iterator[SpecError]:
    patch, spacing_m = spec.terrain.patch, spec.terrain.soil.solver.kernel.initial_spacing
    for key, count in zip(("length", "width", "depth"), sites(spec), strict=True):
        if count < FEWEST_LAYERS:
            yield spec.problem(
                f"terrain.patch.{key}",
                f"is {getattr(patch, key):g} m, which is under {FEWEST_LAYERS} particles of {spacing_m:g} m; "
                "enlarge the patch or reduce `initial_spacing`",
            )
    yield from width_refusals(spec, sites(spec)[1] * spacing_m)
    box_m, least_m = active_box_m(spec), [extent + 2 * support_m(spec) for extent in wheel_extent_m(spec)]
    if box_m and any(size < least - 1e-9 for size, least in zip(box_m, least_m, strict=True)):
        yield spec.problem(
            "coupling.crm.active_domain.size",
            f"is {list(box_m)}, so the wheel would touch frozen soil; allowed: at least "
            f"[{', '.join(f'{math.ceil(1e3 * least - 1e-6) / 1e3:g}' for least in least_m)}] m",
        )
    active = active_sites(spec)
    if math.prod(active) > MOST_PARTICLES or max(active) > MOST_ACTIVE_SPACINGS:
        yield spec.problem(
            SPACING_KEY,
            f"{spacing_m:g} m makes {' × '.join(f'{count:,}' for count in active)} particles active; allowed: "
            f"{MOST_PARTICLES:,} in all, and {MOST_ACTIVE_SPACINGS:,} along one side. Use a larger spacing, or "
            + ("a smaller active box" if box_m else "`coupling.crm.active_domain.type: AUTO`"),
        )
    try:
        markers.estimate_count(spec.wheel.shape, spacing_m, numerics(spec).wall_layers)
    except markers.MarkerError as error:
        yield spec.problem(SPACING_KEY, str(error))
