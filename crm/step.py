"""One time step of the soil: four device tasks.

Stress and velocity are staggered. One pass reads velocities and advances the stress; the next reads stresses and
advances velocity and position. Each is preceded by a pass that gives the markers the value it reads.
"""

from compute.halts import halt, unless_halted
from compute.loops import for_each
from compute.runtime import ti
from compute.tables import read, write
from crm import boundary, laws, lists
from crm.state import Constants, Control, Fault, Load, Motion, Own, Stepping, Tag


@ti.kernel
def step(
    spline: ti.template(),
    motion: ti.types.ndarray(),
    load: ti.types.ndarray(),
    own: ti.types.ndarray(),
    tags: ti.types.ndarray(),
    neighbours: ti.types.ndarray(),
    constants: ti.types.ndarray(),
    bodies: ti.types.ndarray(),
    responses: ti.types.ndarray(),
    control: ti.types.ndarray(),
    number: int,
):
    """Take step `number`, unless an earlier one has asked for a halt; so the host may queue steps without waiting."""
    soil = ti.static(
        Stepping(spline, motion, load, own, tags, neighbours, constants, bodies, responses, control, number)
    )
    for_each(markers, boundary.set_ghost_velocity, soil)
    for_each(active_soil, update_stress, soil)
    for_each(markers, boundary.set_ghost_stress, soil)
    for_each(bodies_and_active_soil, move, soil)


@ti.func
def markers(soil: ti.template()):
    return unless_halted(soil, soil.control[Control.ACTIVE_END], soil.control[Control.BOUNDARY_END])


@ti.func
def active_soil(soil: ti.template()):
    return unless_halted(soil, 0, soil.control[Control.ACTIVE_END])


@ti.func
def bodies_and_active_soil(soil: ti.template()):
    body_count = soil.control[Control.WORLDS] * soil.control[Control.BODIES]
    return unless_halted(soil, 0, soil.control[Control.ACTIVE_END] + body_count)


@ti.func
def move(soil: ti.template(), item):
    if item < soil.control[Control.ACTIVE_END]:
        move_particle(soil, item)
    else:
        boundary.move_body(soil, item - soil.control[Control.ACTIVE_END])


@ti.func
def velocity_sums(soil: ti.template(), particle, parting_share, begin, end, of_markers: ti.template()):
    """Over part of a particle's list: the velocity gradient, the viscous pull, the XSPH sum and the divergence of r."""
    position = read(soil.motion, particle, Motion.position)
    velocity = read(soil.motion, particle, Motion.velocity)
    gradient = ti.Matrix.zero(float, 3, 3)
    viscous, mean_relative = ti.Vector.zero(float, 3), ti.Vector.zero(float, 3)
    divergence = 0.0
    for index in range(lists.batch_count(begin, end)):
        others, volumes = lists.batch(soil.neighbours, particle, begin, end, index)
        for k in ti.static(range(others.n)):
            volume = volumes[k]
            if ti.static(of_markers):
                volume *= read(soil.motion, others[k], Motion.volume)
            offset = read(soil.motion, others[k], Motion.position) - position
            relative = read(soil.motion, others[k], Motion.velocity) - velocity
            weight, slope, inverse = laws.smooth(soil.spline, offset)
            kernel_gradient = volume * slope * offset
            gradient += relative.outer_product(kernel_gradient)
            if ti.static(not of_markers):
                mean_relative += volume * weight * relative
            viscous += laws.viscous_factor(relative, offset, inverse, parting_share) * kernel_gradient
            divergence += volume * slope * offset.dot(offset)
    value_scale, slope_scale = ti.static(soil.spline.value_scale, soil.spline.slope_scale)
    return slope_scale * gradient, slope_scale * viscous, value_scale * mean_relative, slope_scale * divergence


@ti.func
def update_stress(soil: ti.template(), particle):
    """Advance a particle's stress, and keep what the momentum pass needs of its neighbours' velocities."""
    world = read(soil.tags, particle, Tag.world)
    parting_share = read(soil.constants, world, Constants.parting_viscosity)
    soil_end, list_end = read(soil.tags, particle, Tag.soil_neighbours), read(soil.tags, particle, Tag.neighbours)
    soil_gradient, soil_viscous, mean_relative, soil_divergence = velocity_sums(
        soil, particle, parting_share, 0, soil_end, False
    )
    wall_gradient, wall_viscous, _, wall_divergence = velocity_sums(
        soil, particle, parting_share, soil_end, list_end, True
    )
    gradient = soil_gradient + wall_gradient
    old_stress = read(soil.own, particle, Own.stress)
    # The cut-off at zero pressure would turn a NaN into a number.
    if ti.math.isnan(gradient.sum() + old_stress.sum()):
        boundary.fail(soil, Fault.NOT_FINITE)
    step = read(soil.constants, world, Constants.step)
    per_metre = read(soil.constants, world, Constants.per_metre)
    bearing_stress, void = laws.advance_stress(
        old_stress,
        read(soil.own, particle, Own.void),
        per_metre * gradient,
        step,
        read(soil.constants, world, Constants.moduli),
        read(soil.constants, world, Constants.friction),
        read(soil.constants, world, Constants.inertial_scale),
        read(soil.constants, world, Constants.cohesion),
    )
    exposed = soil_divergence + wall_divergence < read(soil.constants, world, Constants.surface_threshold)
    stress = ti.select(exposed, 0.0, 1.0) * bearing_stress
    misfit = laws.advance_misfit(read(soil.load, particle, Load.misfit), step * per_metre * mean_relative)
    viscous = read(soil.constants, world, Constants.viscosity) * (soil_viscous + wall_viscous)
    xsph = read(soil.constants, world, Constants.xsph) * mean_relative
    write(soil.load, particle, Load.position, read(soil.motion, particle, Motion.position))
    write(soil.load, particle, Load.stress, stress)
    write(soil.load, particle, Load.misfit, misfit)
    write(soil.own, particle, Own.stress, stress)
    write(soil.own, particle, Own.void, void)
    write(soil.own, particle, Own.viscous, viscous)
    write(soil.own, particle, Own.xsph, xsph)
    shear_speed = ti.static(soil.spline.support) * laws.shear_magnitude(laws.strain_rate(gradient))
    write(soil.own, particle, Own.shear_speed, shear_speed)


@ti.func
def stress_sums(soil: ti.template(), particle, ppst, begin, end, of_markers: ti.template()):
    """Over part of a particle's list: Σ V (σ + σ_neighbour)·∇W with the bracing, the PPST sum and Σ V W.

    The last two need only positions, so either pass could sum them. Here they give this loop enough arithmetic for each
    load that LLVM vectorises it, which halves its cost on a CPU. The margin is thin: after a change, run the benchmark.
    """
    position, stress = read(soil.load, particle, Load.position), read(soil.load, particle, Load.stress)
    bracing = laws.bracing(soil.spline, stress, read(soil.load, particle, Load.misfit))
    pull, crowding = ti.Vector.zero(float, 3), ti.Vector.zero(float, 3)
    packing = 0.0
    for index in range(lists.batch_count(begin, end)):
        others, volumes = lists.batch(soil.neighbours, particle, begin, end, index)
        for k in ti.static(range(others.n)):
            volume = volumes[k]
            if ti.static(of_markers):
                volume *= read(soil.motion, others[k], Motion.volume)
            offset = read(soil.load, others[k], Load.position) - position
            other_stress = read(soil.load, others[k], Load.stress)
            weight, slope, inverse = laws.smooth(soil.spline, offset)
            share = ti.static(soil.spline.value_scale) * volume * weight
            pull += laws.traction(stress + other_stress, ti.static(soil.spline.slope_scale) * volume * slope * offset)
            if ti.static(not of_markers):
                other_bracing = laws.bracing(soil.spline, other_stress, read(soil.load, others[k], Load.misfit))
                pull += share * (bracing - other_bracing)
            crowding -= volume * laws.ppst_push(ppst, offset.dot(offset) * inverse) * inverse * offset
            packing += share
    return pull, crowding, packing


@ti.func
def move_particle(soil: ti.template(), particle):
    """Advance a particle's velocity, then its position."""
    world = read(soil.tags, particle, Tag.world)
    ppst = read(soil.constants, world, Constants.ppst)
    soil_end, list_end = read(soil.tags, particle, Tag.soil_neighbours), read(soil.tags, particle, Tag.neighbours)
    soil_pull, soil_crowding, soil_packing = stress_sums(soil, particle, ppst, 0, soil_end, False)
    wall_pull, wall_crowding, wall_packing = stress_sums(soil, particle, ppst, soil_end, list_end, True)
    packing = ti.static(soil.spline.own_value) + soil_packing + wall_packing
    step = read(soil.constants, world, Constants.step)
    per_metre = read(soil.constants, world, Constants.per_metre)
    acceleration = (
        (soil_pull + wall_pull) * (per_metre / read(soil.constants, world, Constants.density))
        + read(soil.own, particle, Own.viscous)
        + read(soil.constants, world, Constants.gravity)
    )
    velocity = read(soil.motion, particle, Motion.velocity) + step * acceleration
    shift = read(soil.own, particle, Own.xsph) + laws.ppst_shift(
        soil_crowding + wall_crowding, packing, read(soil.own, particle, Own.shear_speed)
    )
    drift = read(soil.own, particle, Own.drift) + step * per_metre * (velocity + shift)
    position = read(soil.own, particle, Own.anchor) + drift
    speed_square = velocity.norm_sqr()
    calm_speed, calm_fall = read(soil.constants, world, Constants.calm_speeds)
    moving = speed_square > calm_speed**2 or ti.abs(velocity[2]) > calm_fall
    calm = ti.select(moving, 0.0, read(soil.own, particle, Own.calm) + step)
    # Shifting moves particles without straining them, so void is never believed beyond the room there really is. And
    # soil that lies against a wall has none, or a loose particle would sink into the wall before it pushed back.
    clearance = laws.positive_part(1 - wall_packing / ti.static(soil.spline.wall_share))
    void = ti.min(read(soil.own, particle, Own.void), laws.positive_part(1 - packing) * clearance)
    if ti.math.isnan(speed_square):
        boundary.fail(soil, Fault.NOT_FINITE)
    elif speed_square > read(soil.constants, world, Constants.speed_limit) ** 2:
        boundary.fail(soil, Fault.TOO_FAST)
    elif drift.norm_sqr() > read(soil.motion, particle, Motion.allowance) ** 2:
        halt(soil, soil.step + 1)
    write(soil.motion, particle, Motion.position, position)
    write(soil.motion, particle, Motion.velocity, velocity)
    write(soil.own, particle, Own.drift, drift)
    write(soil.own, particle, Own.calm, calm)
    write(soil.own, particle, Own.void, void)
