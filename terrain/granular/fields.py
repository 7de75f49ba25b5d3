"""A body's shape as a field of signed distances, in radii of the spheres, on a grid in the body's frame.

A sphere then finds its contact at the same cost on any mesh, and feels one contact where many triangles meet.
"""

from typing import NamedTuple

import numpy as np

from compute import tables
from compute.loops import for_each
from compute.runtime import ti
from compute.tables import DeviceArray, Layout, read
from terrain.granular.model import Array, Solid

# From a point to the farthest node that `sample` reads, in grid steps.
STENCIL_REACH = 2.6
# Distances are compared as integers, of which any device can take an atomic minimum: this many in a grid step.
PARTS = 1 << 20


class Triangle:
    layout = Layout()
    corners = tuple(map(layout.add, [3] * 3))
    normal = layout.add(3)  # unit; zero if it has no area


class Slab:
    """The nodes with one X index that lie near one triangle."""

    layout = Layout()
    triangle = layout.add()
    x = layout.add()
    lower = layout.add(2)
    upper = layout.add(2)


class Measuring(NamedTuple):
    triangles: DeviceArray
    slabs: DeviceArray
    nearest: DeviceArray
    slab_count: int


def signed_distances(solid: Solid, radius_m: float) -> Array:
    """At each node of a solid's grid. They are exact wherever a sphere that touches could read them."""
    band = (radius_m + solid.sweep_radius_m) / solid.step_m + STENCIL_REACH
    corners = (solid.corners_m - solid.origin_m) / solid.step_m
    lower = np.maximum(np.ceil(corners.min(axis=1) - band), 0).astype(int)
    upper = np.minimum(np.floor(corners.max(axis=1) + band) + 1, solid.outside.shape).astype(int)
    counts = upper[:, 0] - lower[:, 0]
    owner = np.repeat(np.arange(len(corners)), counts)
    x = np.arange(len(owner)) + (upper[:, 0] - np.cumsum(counts))[owner]
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    length = np.linalg.norm(normal, axis=1, keepdims=True)
    normal = np.divide(normal, length, out=np.zeros_like(normal), where=length > 1e-9)

    triangles, slabs = tables.allocate(len(corners), Triangle.layout), tables.allocate(len(owner), Slab.layout, int)
    tables.upload(triangles, np.column_stack([corners.reshape(-1, 9), normal]))
    tables.upload(slabs, np.column_stack([owner, x, lower[owner, 1:], upper[owner, 1:]]))
    nearest = ti.ndarray(int, solid.outside.shape)
    nearest.from_numpy(np.full(solid.outside.shape, round(band * PARTS), np.int32))
    measure(triangles, slabs, nearest, len(owner))
    distance_m = nearest.to_numpy() * (solid.step_m / PARTS)
    return (np.where(solid.outside, distance_m, -distance_m) - solid.sweep_radius_m) / radius_m


@ti.kernel
def measure(triangles: ti.types.ndarray(), slabs: ti.types.ndarray(), nearest: ti.types.ndarray(), count: int):
    for_each(_slabs, _measure_slab, ti.static(Measuring(triangles, slabs, nearest, count)))


@ti.func
def _slabs(job: ti.template()):
    return 0, job.slab_count


@ti.func
def _square_to_edge(offset, edge):
    along = ti.min(ti.max(offset.dot(edge) / ti.max(edge.norm_sqr(), 1e-12), 0.0), 1.0)
    return (offset - along * edge).norm_sqr()


@ti.func
def _measure_slab(job: ti.template(), slab):
    triangle, x = read(job.slabs, slab, Slab.triangle), read(job.slabs, slab, Slab.x)
    lower, upper = read(job.slabs, slab, Slab.lower), read(job.slabs, slab, Slab.upper)
    normal = read(job.triangles, triangle, Triangle.normal)
    for y, z in ti.ndrange((lower[0], upper[0]), (lower[1], upper[1])):
        node = ti.Vector([x, y, z], float)
        height = ti.abs((node - read(job.triangles, triangle, Triangle.corners[0])).dot(normal))
        if height * PARTS < job.nearest[x, y, z]:
            over_face, square = True, 1e12
            for k in ti.static(range(3)):
                start = read(job.triangles, triangle, Triangle.corners[k])
                edge = read(job.triangles, triangle, Triangle.corners[(k + 1) % 3]) - start
                over_face &= edge.cross(node - start).dot(normal) > 0
                square = ti.min(square, _square_to_edge(node - start, edge))
            distance = ti.select(over_face, height, ti.sqrt(square)) * PARTS
            if distance < job.nearest[x, y, z]:
                ti.atomic_min(job.nearest[x, y, z], int(distance))


@ti.func
def sample(distances: ti.template(), first, shape, place):
    """The distance at a place given in nodes, and its slope per node; or 2 where no sphere touches.

    Quadratic B-splines reproduce a plane exactly and keep the normal continuous, even across a concave corner.
    """
    distance, slope = 2.0, ti.Vector.zero(float, 3)
    node = ti.floor(place + 0.5, int)
    if (node >= 1).all() and (node < shape - 1).all():
        middle = first + (node[0] * shape[1] + node[1]) * shape[2] + node[2]
        # A grid step is at most half a radius, so the nearest node is less than that away.
        if distances[middle] < 1.5:
            part = place - node
            weights = [0.5 * (0.5 - part) ** 2, 0.75 - part * part, 0.5 * (0.5 + part) ** 2]
            rates = [part - 0.5, -2 * part, part + 0.5]
            distance = 0.0
            for i, j in ti.static(ti.ndrange(3, 3)):
                row = middle + ((i - 1) * shape[1] + j - 1) * shape[2]
                below, level, above = distances[row - 1], distances[row], distances[row + 1]
                value = weights[0][2] * below + weights[1][2] * level + weights[2][2] * above
                rate = rates[0][2] * below + rates[1][2] * level + rates[2][2] * above
                distance += weights[i][0] * weights[j][1] * value
                slope[0] += rates[i][0] * weights[j][1] * value
                slope[1] += weights[i][0] * rates[j][1] * value
                slope[2] += weights[i][0] * weights[j][1] * rate
    return distance, slope
