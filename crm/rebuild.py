"""Rebuilding: decide what is active, sort by cell, and list neighbours.

Each particle gets an allowance, larger if it is fast, and a pair is listed if it could come within `sure_reach` before
either has used its allowance up. The step kernel halts when one has. So lists are symmetric, no close pair is ever
missed, and a fast stray lengthens only the lists around it.
"""

from compute import cells
from compute.cells import Grid
from compute.halts import NO_HALT
from compute.loops import for_each
from compute.runtime import ti
from compute.tables import read, write
from crm import boundary, laws, lists, records
from crm.boundary import census
from crm.state import (
    SOIL,
    BodyState,
    Census,
    Constants,
    Control,
    Motion,
    Own,
    Region,
    Sorting,
    Tag,
)

# An allowance lasts this many steps at the present speed, up to a limit in spacings that bounds the search.
HORIZON_STEPS = 40
MOST_ALLOWANCE = 0.6
# In smoothing lengths. Cells along X are contiguous, so narrow ones trim a search at no cost.
CELL = (0.8, 2.0, 2.0)

# The groups in which particles are sorted; each but the last has a full set of cells. The boundary is the markers
# and the frozen soil.
ACTIVE, BOUNDARY, LEAVING = range(3)


@ti.kernel
def rebuild(
    scheme: ti.template(),
    motion: ti.types.ndarray(),
    load: ti.types.ndarray(),
    own: ti.types.ndarray(),
    tags: ti.types.ndarray(),
    neighbours: ti.types.ndarray(),
    constants: ti.types.ndarray(),
    bodies: ti.types.ndarray(),
    markers: ti.types.ndarray(),
    regions: ti.types.ndarray(),
    grids: ti.types.ndarray(),
    control: ti.types.ndarray(),
    cell_start: ti.types.ndarray(),
    cell_totals: ti.types.ndarray(),
    cell_ids: ti.types.ndarray(),
    sorted_records: ti.types.ndarray(),
    sorted_labels: ti.types.ndarray(),
):
    soil = ti.static(
        Sorting(
            *(scheme, scheme.spline, motion, load, own, tags, neighbours, constants, bodies, markers),
            *(regions, grids, control, cell_start, cell_totals, cell_ids, sorted_records, sorted_labels),
        )
    )
    for_each(cell_chunks, clear_cells, soil)
    for_each(all_particles, count_into_cell, soil)
    for_each(cell_chunks, cells.total_chunk, soil)
    for_each(cell_chunks, cells.offset_chunk, soil)
    for_each(all_particles, enter_id, soil)
    for_each(all_particles, pack_in_order, soil)
    for_each(all_particles, unpack_and_anchor, soil)
    for_each(listed_particles, list_neighbours, soil)


@ti.func
def cell_chunks(soil: ti.template()):
    return 0, ti.select(
        soil.control[Control.KEEP_ORDER], 0, cells.chunk_count(LEAVING * soil.control[Control.CELLS] + 1)
    )


@ti.func
def all_particles(soil: ti.template()):
    return 0, ti.select(soil.control[Control.KEEP_ORDER], 0, soil.control[Control.PARTICLE_END])


@ti.func
def listed_particles(soil: ti.template()):
    """If the table is too short, none: the host will see that, and rebuild with a longer one."""
    rows, _ = lists.room(soil.neighbours)
    return 0, ti.select(soil.control[Control.BOUNDARY_END] <= rows, soil.control[Control.BOUNDARY_END], 0)


@ti.func
def clear_cells(soil: ti.template(), chunk):
    cells.clear_chunk(soil, chunk)
    if chunk == 0:
        soil.control[Control.LONGEST_LIST] = 0
        soil.control[Control.HALT] = NO_HALT
        for world in range(soil.control[Control.WORLDS]):
            for axis in ti.static(range(3)):
                soil.control[census(world) + Census.STRAY_LOWER + axis] = NO_HALT
                soil.control[census(world) + Census.STRAY_UPPER + axis] = -NO_HALT
        for body in range(soil.control[Control.WORLDS] * soil.control[Control.BODIES]):
            shift = read(soil.regions, body // soil.control[Control.BODIES], Region.shift)
            write(soil.bodies, body, BodyState.position, read(soil.bodies, body, BodyState.position) - shift)


@ti.func
def within(position, lower, upper):
    return (position >= lower).all() and (position < upper).all()


@ti.func
def box_margins(soil: ti.template(), world, position):
    """How far a position is inside the faces of an active box, along its axes: of the box that it is deepest in."""
    margins = ti.Vector([-1.0] * 3)
    for body in range(world * soil.control[Control.BODIES], (world + 1) * soil.control[Control.BODIES]):
        w, x, y, z = read(soil.bodies, body, BodyState.orientation)
        # The level part of the body's Y axis; a body lying flat keeps the world's.
        left = ti.Vector([2 * (x * y - w * z), 1 - 2 * (x * x + z * z) + 1e-6]).normalized()
        offset = position - read(soil.bodies, body, BodyState.position)
        in_box = ti.Vector([offset[0] * left[1] - offset[1] * left[0], offset[:2].dot(left), offset[2]])
        in_this = read(soil.bodies, body, BodyState.half_box) - ti.abs(in_box)
        if in_this.min() > margins.min():
            margins = in_this
    return margins


@ti.func
def classify(soil: ti.template(), particle, world, position):
    owner = read(soil.tags, particle, Tag.owner)
    in_region = within(position, read(soil.regions, world, Region.lower), read(soil.regions, world, Region.upper))
    on_patch = within(
        position, read(soil.regions, world, Region.patch_lower), read(soil.regions, world, Region.patch_upper)
    )
    group = LEAVING
    if read(soil.regions, world, Region.running) > 0:
        if owner != SOIL:
            group = ti.select(in_region or owner >= 0, BOUNDARY, LEAVING)
        elif on_patch:
            group = ti.select(in_region, BOUNDARY, LEAVING)
            if box_margins(soil, world, position).min() >= 0:
                group = ACTIVE
            elif read(soil.own, particle, Own.calm) < read(soil.constants, world, Constants.calm_time):
                group = ACTIVE
                for axis in ti.static(range(3)):
                    site = ti.floor(position[axis], int)
                    ti.atomic_min(soil.control[census(world) + Census.STRAY_LOWER + axis], site)
                    ti.atomic_max(soil.control[census(world) + Census.STRAY_UPPER + axis], site + 1)
    return group


@ti.func
def in_cells(soil: ti.template(), world, position):
    """A position in units of cells, from the corner of its world's grid."""
    return (position - read(soil.regions, world, Region.lower)) / (ti.Vector(CELL) * ti.static(soil.spline.smoothing))


@ti.func
def count_into_cell(soil: ti.template(), particle):
    world = read(soil.tags, particle, Tag.world)
    position = read(soil.motion, particle, Motion.position) - read(soil.regions, world, Region.shift)
    body = read(soil.tags, particle, Tag.owner)
    if body >= 0:
        position, velocity = boundary.carried(soil, particle, body)
        write(soil.motion, particle, Motion.velocity, velocity)
    write(soil.motion, particle, Motion.position, position)
    group = classify(soil, particle, world, position)
    if group != ACTIVE and body < 0:
        write(soil.motion, particle, Motion.velocity, ti.Vector.zero(float, 3))
    cell = group * soil.control[Control.CELLS]
    if group != LEAVING:
        shape = read(soil.grids, world, Grid.shape)
        cell += read(soil.grids, world, Grid.first)
        cell += cells.flat(cells.containing(in_cells(soil, world, position), shape), shape)
    write(soil.tags, particle, Tag.cell, cell)
    write(soil.tags, particle, Tag.arrival, cells.count(soil.cell_start, cell))


@ti.func
def enter_id(soil: ti.template(), particle):
    cell, arrival = read(soil.tags, particle, Tag.cell), read(soil.tags, particle, Tag.arrival)
    cells.enter(soil.cell_start, soil.cell_ids, cell, arrival, read(soil.tags, particle, Tag.id))
    if particle == 0:
        for group in ti.static(range(LEAVING)):
            soil.control[Control.ACTIVE_END + group] = soil.cell_start[(group + 1) * soil.control[Control.CELLS]]
        for world in range(soil.control[Control.WORLDS]):
            soil.control[census(world) + Census.ACTIVE_START] = soil.cell_start[read(soil.grids, world, Grid.first)]
            write(soil.regions, world, Region.shift, ti.Vector.zero(float, 3))


@ti.func
def pack_in_order(soil: ti.template(), particle):
    cell = read(soil.tags, particle, Tag.cell)
    index = soil.cell_start[cell] + read(soil.tags, particle, Tag.arrival)
    # Those that leave share one cell, too full to put in order; their ids will order them when they return.
    if cell < LEAVING * soil.control[Control.CELLS]:
        index = cells.sorted_index(soil.cell_start, soil.cell_ids, cell, read(soil.tags, particle, Tag.id))
    records.pack(soil, particle, index)


@ti.func
def unpack_and_anchor(soil: ti.template(), particle):
    records.unpack(soil, particle, particle)
    world = read(soil.tags, particle, Tag.world)
    position = read(soil.motion, particle, Motion.position)
    per_step = read(soil.constants, world, Constants.step) * read(soil.constants, world, Constants.per_metre)
    travel = HORIZON_STEPS * per_step * read(soil.motion, particle, Motion.velocity).norm()
    allowance = ti.min(ti.max(travel, ti.static(soil.spline.least_allowance)), MOST_ALLOWANCE)
    write(soil.motion, particle, Motion.allowance, allowance)
    write(soil.own, particle, Own.anchor, position)
    write(soil.own, particle, Own.drift, ti.Vector.zero(float, 3))


@ti.func
def sweep(soil: ti.template(), particle, world, group, listed):
    """Add the neighbours from one group to a list of `listed`; gives its new length, even if that overflows."""
    _, width = lists.room(soil.neighbours)
    position = read(soil.motion, particle, Motion.position)
    reach = ti.static(soil.spline.sure_reach) + read(soil.motion, particle, Motion.allowance)
    search = (reach + MOST_ALLOWANCE) / (ti.Vector(CELL) * ti.static(soil.spline.smoothing))
    shape = read(soil.grids, world, Grid.shape)
    place = in_cells(soil, world, position)
    lower, upper = cells.containing(place - search, shape), cells.containing(place + search, shape)
    first_cell = group * soil.control[Control.CELLS] + read(soil.grids, world, Grid.first)
    length = listed
    for z in range(lower[2], upper[2] + 1):
        for y in range(lower[1], upper[1] + 1):
            begin, end = cells.run_near(soil.cell_start, first_cell, shape, place, search, y, z)
            for other in range(begin, end):
                square = laws.separation(soil.scheme, read(soil.motion, other, Motion.position), position).norm_sqr()
                pair_reach = reach + read(soil.motion, other, Motion.allowance)
                wanted = (square < pair_reach * pair_reach) & (other != particle)
                lists.offer(soil.neighbours, particle, ti.min(length, width - 1), other, wanted)
                length += ti.select(wanted, 1, 0)
    return length


@ti.func
def list_neighbours(soil: ti.template(), particle):
    """Active soil lists active soil, then the boundary. The boundary lists only active soil, unless it is Holmes's."""
    world = read(soil.tags, particle, Tag.world)
    length, soil_length = 0, 0
    lists_boundary = ti.static(soil.scheme.holmes) or particle < soil.control[Control.ACTIVE_END]
    for group in range(ti.select(lists_boundary, LEAVING, BOUNDARY)):
        length = sweep(soil, particle, world, group, length)
        soil_length = ti.select(group == ACTIVE, length, soil_length)
    write(soil.tags, particle, Tag.soil_neighbours, soil_length)
    write(soil.tags, particle, Tag.neighbours, length)
    if length > soil.control[Control.LONGEST_LIST]:
        ti.atomic_max(soil.control[Control.LONGEST_LIST], length)
