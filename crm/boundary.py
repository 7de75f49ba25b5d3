"""Boundary markers (Adami, Hu and Adams 2012), and the bodies that carry them.

Frozen soil stands in for soil that would give way. Seen with its own, unchanging stress it is too soft, and active soil
is pushed into it; seen with a marker's stress it is a rigid wall, and too stiff. So it is seen with their mean.
"""

from compute import bodies, halts, sums
from compute.runtime import ti
from compute.tables import read, write
from crm import laws, lists
from crm.state import (
    SOIL,
    SUM_LIMIT,
    SUM_PARTS,
    BodyState,
    Constants,
    Control,
    Fault,
    Load,
    Motion,
    Own,
    Tag,
)


@ti.func
def fail(soil: ti.template(), fault):
    halts.report(soil, fault)
    halts.halt(soil, soil.step + 1)


@ti.func
def carried(soil: ti.template(), marker, body):
    """A body marker's position, and the velocity of the body there."""
    arm = bodies.rotate(read(soil.bodies, body, BodyState.orientation), read(soil.own, marker, Own.on_body))
    per_metre = read(soil.constants, read(soil.tags, marker, Tag.world), Constants.per_metre)
    velocity = (
        read(soil.bodies, body, BodyState.velocity) + read(soil.bodies, body, BodyState.spin).cross(arm) / per_metre
    )
    return read(soil.bodies, body, BodyState.position) + arm, velocity


@ti.func
def set_ghost_velocity(soil: ti.template(), marker):
    """Move a marker with its body, and mirror the soil's velocity about the wall's, so that soil does not slip."""
    position = read(soil.motion, marker, Motion.position)
    wall_velocity = ti.Vector.zero(float, 3)
    body = read(soil.tags, marker, Tag.owner)
    if body >= 0:
        position, wall_velocity = carried(soil, marker, body)
        write(soil.motion, marker, Motion.position, position)
        drift = position - read(soil.own, marker, Own.anchor)
        if drift.norm_sqr() > read(soil.motion, marker, Motion.allowance) ** 2:
            halts.halt(soil, soil.step)
    total = laws.TINY
    slip = ti.Vector.zero(float, 3)
    count = ti.select(body == SOIL, 0, read(soil.tags, marker, Tag.neighbours))
    for index in range(lists.batch_count(0, count)):
        particles, volumes = lists.batch(soil.neighbours, marker, 0, count, index)
        for k in ti.static(range(particles.n)):
            weight, _, _ = laws.smooth(soil.spline, read(soil.motion, particles[k], Motion.position) - position)
            total += volumes[k] * weight
            slip += volumes[k] * weight * (read(soil.motion, particles[k], Motion.velocity) - wall_velocity)
    write(soil.motion, marker, Motion.velocity, wall_velocity - slip / total)


@ti.func
def set_ghost_stress(soil: ti.template(), marker):
    """Extend the soil's stress to a marker, and add the soil's force on it to its body's sums."""
    count = read(soil.tags, marker, Tag.neighbours)
    if count > 0:
        position = read(soil.motion, marker, Motion.position)
        total = laws.TINY
        stress_sum = ti.Vector.zero(float, 6)
        offset_sum = ti.Vector.zero(float, 3)
        for index in range(lists.batch_count(0, count)):
            particles, volumes = lists.batch(soil.neighbours, marker, 0, count, index)
            for k in ti.static(range(particles.n)):
                offset = read(soil.load, particles[k], Load.position) - position
                weight = volumes[k] * laws.smooth(soil.spline, offset)[0]
                total += weight
                stress_sum += weight * read(soil.load, particles[k], Load.stress)
                offset_sum += weight * offset
        world = read(soil.tags, marker, Tag.world)
        weight_density = read(soil.constants, world, Constants.density) * read(soil.constants, world, Constants.gravity)
        overburden = -weight_density.dot(offset_sum) / read(soil.constants, world, Constants.per_metre)
        # A marker above the soil would otherwise be in tension, and pull on it.
        added_pressure = ti.max(overburden, laws.trace(stress_sum) / 3)
        stress = (stress_sum - laws.isotropic(added_pressure)) / total
        write(soil.load, marker, Load.position, position)
        body = read(soil.tags, marker, Tag.owner)
        seen_stress = ti.select(body == SOIL, 0.5 * (stress + read(soil.own, marker, Own.stress)), stress)
        write(soil.load, marker, Load.stress, seen_stress)
        if body >= 0:
            add_to_sums(soil, world, body, force_on_marker(soil, marker, world, position, stress), position)


@ti.func
def force_on_marker(soil: ti.template(), marker, world, position, stress):
    """In N: exactly the reaction to what the marker does to its soil neighbours."""
    per_metre = read(soil.constants, world, Constants.per_metre)
    drag = read(soil.constants, world, Constants.viscosity) * read(soil.constants, world, Constants.density) / per_metre
    parting_share = read(soil.constants, world, Constants.parting_viscosity)
    velocity = read(soil.motion, marker, Motion.velocity)
    force = ti.Vector.zero(float, 3)
    count = read(soil.tags, marker, Tag.neighbours)
    for index in range(lists.batch_count(0, count)):
        particles, volumes = lists.batch(soil.neighbours, marker, 0, count, index)
        for k in ti.static(range(particles.n)):
            offset = read(soil.load, particles[k], Load.position) - position
            _, slope, inverse = laws.smooth(soil.spline, offset)
            gradient = volumes[k] * slope * offset
            relative = read(soil.motion, particles[k], Motion.velocity) - velocity
            force += laws.traction(stress + read(soil.load, particles[k], Load.stress), gradient)
            force += drag * laws.viscous_factor(relative, offset, inverse, parting_share) * gradient
    return force * (ti.static(soil.spline.slope_scale) * read(soil.motion, marker, Motion.volume) / per_metre**2)


@ti.func
def first_sum_word(soil: ti.template(), body):
    body_count = soil.control[Control.WORLDS] * soil.control[Control.BODIES]
    return soil.control[Control.SUMS] + (soil.step * body_count + body) * sums.WRENCH_WORDS


@ti.func
def add_to_sums(soil: ti.template(), world, body, force, position):
    units = force / read(soil.constants, world, Constants.force_unit)
    arm = (position - read(soil.bodies, body, BodyState.position)) / read(soil.bodies, body, BodyState.lever)
    size = units.norm_sqr()
    if size > SUM_LIMIT**2:
        fail(soil, Fault.FORCE_OVERFLOW)
    elif size > 0:
        sums.add_wrench(soil.control, first_sum_word(soil, body), units, arm.cross(units), SUM_PARTS)


@ti.func
def move_body(soil: ti.template(), body):
    """Advance a body by one soil step, under the force of this very step."""
    world = body // soil.control[Control.BODIES]
    step = read(soil.constants, world, Constants.step)
    per_metre = read(soil.constants, world, Constants.per_metre)
    lever_m = read(soil.bodies, body, BodyState.lever) / per_metre
    unit_n = read(soil.constants, world, Constants.force_unit)
    wrench = sums.wrench(soil.control, first_sum_word(soil, body), unit_n, lever_m, SUM_PARTS)
    interval = soil.step // soil.control[Control.SUBSTEPS]
    row = interval * soil.control[Control.WORLDS] * soil.control[Control.BODIES] + body
    acceleration = bodies.acceleration(soil.responses, row, wrench)
    velocity = read(soil.bodies, body, BodyState.velocity) + step * acceleration[:3]
    spin = read(soil.bodies, body, BodyState.spin) + step * acceleration[3:]
    position = read(soil.bodies, body, BodyState.position) + step * per_metre * velocity
    orientation = bodies.turn(read(soil.bodies, body, BodyState.orientation), step * spin)
    write(soil.bodies, body, BodyState.velocity, velocity)
    write(soil.bodies, body, BodyState.spin, spin)
    write(soil.bodies, body, BodyState.position, position)
    write(soil.bodies, body, BodyState.orientation, orientation)
