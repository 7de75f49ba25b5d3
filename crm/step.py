"""One time step of the soil: four device tasks.

Stress and velocity are staggered. One pass reads velocities and advances the stress; the next reads stresses and
advances velocity and position. Each is preceded by a pass that gives the markers the value it reads.
"""

import os
from compute.loops import for_each
from compute.runtime import ti
from compute.tables import read, write
from crm import boundary, laws
from crm.lists import neighbour
from crm.state import Constants, Control, Fault, Load, Motion, Own, Stepping, Tag

# The kernel reaches 2.4 spacings, so a wheel would start to bear on soil that it has not yet touched. Markers act on a
# particle as their share of its kernel sum rises through these fractions of what a touching wall gives, or as its
# neighbourhood fills up.
TOUCHING = eval(os.environ.get("TOUCH", "(0.6, 0.9)"))
FILLED = (0.94, 0.98)
# PPST would push a free surface outward, so it fades between these shares of a full neighbourhood.
INTERIOR = (0.85, 0.95)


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
    soil = ti.static(Stepping(spline, motion, load, own, tags, neighbours, constants, bodies, responses, control, number))
    for_each(markers, boundary.set_ghost_velocity, soil)
    for_each(active_soil, update_stress, soil)
    for_each(markers, boundary.set_ghost_stress, soil)
    for_each(bodies_and_active_soil, move, soil)


@ti.func
def unless_halted(soil: ti.template(), begin, end):
    return begin, ti.select(soil.step < soil.control[Control.HALT], end, begin)


@ti.func
def markers(soil: ti.template()):
    return unless_halted(soil, soil.control[Control.ACTIVE_END], soil.control[Control.MARKER_END])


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
    """Over part of a particle's list: the velocity gradient, viscous pull, XSPH sum, kernel sum and divergence."""
    position = read(soil.motion, particle, Motion.position)
    velocity = read(soil.motion, particle, Motion.velocity)
    gradient = ti.Matrix.zero(float, 3, 3)
    viscous, mean_relative = ti.Vector.zero(float, 3), ti.Vector.zero(float, 3)
    share, divergence = 0.0, 0.0
    for slot in range(begin, end):
        other = neighbour(soil.neighbours, particle, slot)
        offset = read(soil.motion, other, Motion.position) - position
        relative = read(soil.motion, other, Motion.velocity) - velocity
        weight, slope, inverse_square = laws.smooth(soil.spline, offset)
        if ti.static(of_markers):
            volume = read(soil.motion, other, Motion.volume)
            weight *= volume
            slope *= volume
        else:
            mean_relative += weight * relative
        kernel_gradient = slope * offset
        gradient += relative.outer_product(kernel_gradient)
        viscous += laws.viscous_factor(relative, offset, inverse_square, parting_share) * kernel_gradient
        share += weight
        divergence += slope * offset.dot(offset)
    value_scale, slope_scale = ti.static(soil.spline.value_scale, soil.spline.slope_scale)
    return (
        slope_scale * gradient,
        slope_scale * viscous,
        value_scale * mean_relative,
        value_scale * share,
        slope_scale / 3 * divergence,
    )


@ti.func
def update_stress(soil: ti.template(), particle):
    """Advance a particle's stress, and keep the viscous acceleration and the shift for the momentum pass."""
    world = read(soil.tags, particle, Tag.world)
    parting_share = read(soil.constants, world, Constants.parting_viscosity)
    soil_end, list_end = read(soil.tags, particle, Tag.soil_neighbours), read(soil.tags, particle, Tag.neighbours)
    soil_gradient, soil_viscous, mean_relative, soil_share, soil_divergence = velocity_sums(
        soil, particle, parting_share, 0, soil_end, False
    )
    wall_gradient, wall_viscous, _, wall_share, wall_divergence = velocity_sums(
        soil, particle, parting_share, soil_end, list_end, True
    )
    packing = ti.static(soil.spline.own_value) + soil_share + wall_share
    contact = ti.max(
        laws.ramp(wall_share / ti.static(soil.spline.wall_share), TOUCHING[0], TOUCHING[1]),
        laws.ramp(packing, FILLED[0], FILLED[1]),
    )
    fullness = soil_divergence + wall_divergence
    per_metre = read(soil.constants, world, Constants.per_metre)
    gradient = soil_gradient + contact * wall_gradient
    old_stress = read(soil.load, particle, Load.stress)
    # The cut-off at zero pressure would turn a NaN into a number.
    if ti.math.isnan(gradient.sum() + old_stress.sum()):
        boundary.fail(soil, Fault.NOT_FINITE)
    stress, void = laws.advance_stress(
        old_stress,
        read(soil.own, particle, Own.void),
        per_metre * gradient,
        read(soil.constants, world, Constants.step),
        read(soil.constants, world, Constants.moduli),
        read(soil.constants, world, Constants.friction),
        read(soil.constants, world, Constants.inertial_scale),
        read(soil.constants, world, Constants.cohesion),
    )
    exposed = fullness < read(soil.constants, world, Constants.surface_threshold)
    write(soil.load, particle, Load.stress, ti.select(exposed, 0.0, 1.0) * stress)
    write(soil.load, particle, Load.position, read(soil.motion, particle, Motion.position))
    # Shifting moves particles without straining them, so void is never believed beyond the room there really is.
    write(soil.own, particle, Own.void, ti.min(void, ti.max(1 - packing, 0.0)))
    write(soil.own, particle, Own.contact, contact)
    viscosity = read(soil.constants, world, Constants.viscosity)
    write(soil.own, particle, Own.viscous, viscosity * (soil_viscous + contact * wall_viscous))
    # PPST goes by the speed at which neighbours shear past, not the particle's own: moving as one disorders nothing.
    shear_speed = 2 * ti.static(soil.spline.smoothing) * laws.shear_magnitude(laws.strain_rate(gradient))
    ppst = shear_speed * laws.ramp(fullness, INTERIOR[0], INTERIOR[1]) * read(soil.own, particle, Own.crowding)
    write(soil.own, particle, Own.shift, read(soil.constants, world, Constants.xsph) * mean_relative + ppst)


@ti.func
def stress_sum(soil: ti.template(), particle, begin, end, of_markers: ti.template()):
    """Σ V (σ + σ_neighbour)·∇W over part of a particle's list."""
    position = read(soil.load, particle, Load.position)
    pull, gradient_sum = ti.Vector.zero(float, 3), ti.Vector.zero(float, 3)
    for slot in range(begin, end):
        other = neighbour(soil.neighbours, particle, slot)
        offset = read(soil.load, other, Load.position) - position
        _, slope, _ = laws.smooth(soil.spline, offset)
        if ti.static(of_markers):
            slope *= read(soil.motion, other, Motion.volume)
        kernel_gradient = slope * offset
        pull += laws.traction(read(soil.load, other, Load.stress), kernel_gradient)
        gradient_sum += kernel_gradient
    return ti.static(soil.spline.slope_scale) * (pull + laws.traction(read(soil.load, particle, Load.stress), gradient_sum))


@ti.func
def move_particle(soil: ti.template(), particle):
    """Advance a particle's velocity, then its position."""
    soil_end, list_end = read(soil.tags, particle, Tag.soil_neighbours), read(soil.tags, particle, Tag.neighbours)
    from_soil = stress_sum(soil, particle, 0, soil_end, False)
    from_walls = read(soil.own, particle, Own.contact) * stress_sum(soil, particle, soil_end, list_end, True)
    world = read(soil.tags, particle, Tag.world)
    step = read(soil.constants, world, Constants.step)
    per_metre = read(soil.constants, world, Constants.per_metre)
    acceleration = (
        (from_soil + from_walls) * (per_metre / read(soil.constants, world, Constants.density))
        + read(soil.own, particle, Own.viscous)
        + read(soil.constants, world, Constants.gravity)
    )
    velocity = read(soil.motion, particle, Motion.velocity) + step * acceleration
    drift = read(soil.own, particle, Own.drift) + step * per_metre * (velocity + read(soil.own, particle, Own.shift))
    write(soil.motion, particle, Motion.velocity, velocity)
    write(soil.own, particle, Own.drift, drift)
    write(soil.motion, particle, Motion.position, read(soil.own, particle, Own.anchor) + drift)
    speed_square = velocity.norm_sqr()
    moving = speed_square > read(soil.constants, world, Constants.calm_speed) ** 2
    write(soil.own, particle, Own.calm, ti.select(moving, 0.0, read(soil.own, particle, Own.calm) + step))
    if ti.math.isnan(speed_square):
        boundary.fail(soil, Fault.NOT_FINITE)
    elif speed_square > read(soil.constants, world, Constants.speed_limit) ** 2:
        boundary.fail(soil, Fault.TOO_FAST)
    elif drift.norm_sqr() > read(soil.motion, particle, Motion.allowance) ** 2:
        boundary.halt(soil, soil.step + 1)
