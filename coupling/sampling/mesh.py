"""Markers of a triangle mesh.

The solid under the skin is weighed on a grid of half the spacing and split into layers by its depth. Each layer's
share is moved to the layer's middle surface, where it is gathered into markers. So markers lie on smooth surfaces
parallel to the true one, and their volumes add up to the solid's, at edges and corners too.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from coupling.interface import Array
from coupling.sampling import clusters, openings, skin
from coupling.sampling.record import MarkerError, Markers, join, millimetres, unit
from coupling.shapes import Mesh

STEPS_PER_SPACING = 2
MAX_GRID_NODES = 250_000_000
ESTIMATE_STEPS_PER_RADIUS = 40
# Every point of a surface is within this many grid steps of a patch of its skin.
PATCH_RADIUS = 0.75
# A layer less than this many spacings deep, at the middle of a wall, joins the one above it.
LEAST_LAYER_DEPTH = 0.15
LEAST_NOTED_SHARE = 0.01


def estimate_count(mesh: Mesh, spacing_m: float, layers: int) -> float:
    """From the skin's area and the walls' thickness, both of which a coarse grid measures well."""
    step_m = max(mesh.outer_radius_m, mesh.width_m / 2) / ESTIMATE_STEPS_PER_RADIUS
    coarse = skin.find(mesh.vertices_m[mesh.triangles], openings.lids(mesh), step_m, 0.0)
    spacing, sweep = spacing_m / step_m, mesh.sweep_radius_m / step_m
    half_wall = coarse.thickness / 2 + sweep
    in_layers = coarse.area @ np.clip(half_wall, spacing / 2, layers * spacing)
    # That counts the solid near an edge once for each face, so bound it by the whole volume (divergence theorem).
    height = np.einsum("ij,ij->i", coarse.point - np.array(coarse.outside.shape) / 2, coarse.normal)
    whole = abs(coarse.area @ height) / 3 + coarse.area @ (sweep + np.maximum(spacing / 2 - half_wall, 0))
    return float(min(in_layers, whole)) / spacing**3


def check_grid(mesh: Mesh, spacing_m: float) -> None:
    nodes = skin.grid_shape(mesh.vertices_m[None], spacing_m / STEPS_PER_SPACING, mesh.sweep_radius_m).prod()
    if nodes > MAX_GRID_NODES:
        raise MarkerError(
            f"a spacing of {millimetres(spacing_m)} is too fine for this mesh: the box around it holds "
            f"{nodes / STEPS_PER_SPACING**3:.2g} cubic spacings, and the limit is "
            f"{MAX_GRID_NODES / STEPS_PER_SPACING**3:.2g}"
        )


def sample(mesh: Mesh, spacing_m: float, layers: int) -> Markers:
    step_m = spacing_m / STEPS_PER_SPACING
    outer = skin.find(mesh.vertices_m[mesh.triangles], openings.lids(mesh), step_m, mesh.sweep_radius_m)
    if len(outer.point) == 0:
        raise MarkerError(f"the mesh is too fine or too small to show at a spacing of {millimetres(spacing_m)}")
    wall_m = outer.thickness * step_m + 2 * mesh.sweep_radius_m
    clouds = _layers(outer, wall_m, mesh.sweep_radius_m / step_m, step_m, layers)
    clouds[0] = join([clouds[0], _sheets(outer, wall_m, step_m)])
    gathered = [clusters.gather(cloud, spacing_m) for cloud in clouds if len(cloud.volume_m3)]
    # Soil feels the outer layer some sixty times as much as the next, so that is where evenness pays.
    gathered[0] = clusters.even_out(clusters.tidy(gathered[0], spacing_m), clouds[0], spacing_m)
    markers = clusters.tidy(_within_tips(join(gathered), mesh, spacing_m), spacing_m)
    return replace(markers, notes=_notes(outer, wall_m, spacing_m))


def _nodes_near(outer: skin.Skin, inward_steps: float, outward_steps: float) -> tuple[Array, skin.Mask]:
    """The nodes that may lie within the given distances of the skin, and which of them are outside."""
    touched = np.zeros(outer.outside.shape, bool)
    touched[tuple(np.rint(outer.point).astype(np.int64).T)] = True

    def within(steps: float) -> skin.Mask:
        reach = math.floor(steps + 0.5)
        return ndimage.maximum_filter(touched, size=2 * min(reach, max(touched.shape)) + 1)

    nodes = np.nonzero(np.where(outer.outside, within(outward_steps), within(inward_steps)))
    return np.stack(nodes, axis=1).astype(np.float64), outer.outside[nodes]


def _layers(outer: skin.Skin, wall_m: Array, sweep: float, step_m: float, layers: int) -> list[Markers]:
    """A fine cloud for each layer, of the solid that is at least a spacing thick. `sweep` is in grid steps."""
    spacing_m = STEPS_PER_SPACING * step_m
    nodes, is_outside = _nodes_near(outer, max(layers * STEPS_PER_SPACING + 0.5 - sweep, 0.0), sweep + 0.5)
    patch = KDTree(outer.point, leafsize=32, balanced_tree=False).query(nodes)[1]

    # Each patch counts as a small disc: exact over a face, and still right beyond an edge.
    offset, normal = outer.point[patch] - nodes, outer.normal[patch]
    sideways = offset - np.einsum("ij,ij->i", offset, normal)[:, None] * normal
    to_skin = offset - sideways * (PATCH_RADIUS / np.maximum(np.linalg.norm(sideways, axis=1), PATCH_RADIUS))[:, None]
    sign = np.where(is_outside, -1.0, 1.0)
    outward = unit(sign[:, None] * to_skin, normal)
    depth_m = (sign * np.linalg.norm(to_skin, axis=1) + sweep) * step_m
    position_m = outer.origin_m + nodes * step_m
    # A node deeper than the middle of the nearest wall is not in that wall: it is under a grouser's root, say.
    half_wall_m = np.where(depth_m < wall_m[patch] / 2 + step_m / 4, wall_m[patch] / 2, np.inf)
    last_layer = np.where(2 * half_wall_m < spacing_m, -1, np.ceil(half_wall_m / spacing_m - LEAST_LAYER_DEPTH) - 1)

    def share_below(layer: int) -> Array:
        """How much of each node's cube lies below the top of a layer."""
        return np.clip((depth_m - layer * spacing_m) / step_m + 0.5, 0, 1) * (layer <= last_layer)

    # Part of a node's cube may lie past the middle of a wall, and so belong to the far face.
    far_share = np.clip((depth_m - half_wall_m) / step_m + 0.5, 0, 1)

    clouds = []
    for layer in range(min(layers, math.ceil(depth_m.max(initial=0.0) / spacing_m) + 1)):
        share = share_below(layer) - share_below(layer + 1)
        level_m = np.minimum((layer + 0.5) * spacing_m, half_wall_m)
        far = np.where(last_layer == layer, np.minimum(far_share, share), 0.0)
        sides = []
        for side_share, side_level_m, facing in ((share - far, level_m, 1), (far, 2 * half_wall_m - level_m, -1)):
            has = np.flatnonzero(side_share > 1e-3)
            moved_m = position_m[has] + (depth_m - side_level_m)[has, None] * outward[has]
            sides.append(Markers(moved_m, facing * outward[has], side_share[has] * step_m**3))
        clouds.append(join(sides))
    return clouds


def _sheets(outer: skin.Skin, wall_m: Array, step_m: float) -> Markers:
    """A fine cloud for the walls thinner than a spacing, made one spacing thick.

    A blade grows evenly on both sides. A rim grows only towards the axle, so that the wheel keeps its radius.
    """
    spacing_m = STEPS_PER_SPACING * step_m
    thin = wall_m < spacing_m
    normal = outer.normal[thin]
    middle_m = outer.origin_m + (outer.point[thin] - outer.thickness[thin, None] / 2 * normal) * step_m
    radius_m = np.hypot(middle_m[:, 0], middle_m[:, 2])
    facing_out = np.einsum("ij,ij->i", normal[:, ::2], middle_m[:, ::2]) / np.maximum(radius_m, spacing_m)
    shift_m = (spacing_m - wall_m[thin]) / 2 * facing_out
    shrinkage = 1 - shift_m * facing_out / np.maximum(radius_m, spacing_m)
    # Each of the wall's two faces brings half its volume.
    volume_m3 = outer.area[thin] * step_m**2 * shrinkage * spacing_m / 2
    # Of the two faces, name the one that looks away from the hub, or else the one that pushes soil when driving.
    x, y, z = middle_m.T
    preferred = np.stack([x + z / 2, y, z - x / 2], axis=1)
    side = np.where(np.einsum("ij,ij->i", normal, preferred) < 0, -1.0, 1.0)[:, None]
    return Markers(middle_m - shift_m[:, None] * normal, side * normal, volume_m3)


def _within_tips(markers: Markers, mesh: Mesh, spacing_m: float) -> Markers:
    """Cells at the edge of a sheet come in all sizes; none may make the wheel larger or wider than it is drawn."""
    position_m = markers.position_m.copy()
    most_radius_m = max(mesh.outer_radius_m - spacing_m / 2, mesh.outer_radius_m / 2)
    position_m[:, ::2] *= most_radius_m / np.maximum(np.hypot(*position_m[:, ::2].T), most_radius_m)[:, None]
    y_m = mesh.vertices_m[:, 1]
    inset_m = min(spacing_m / 2 - mesh.sweep_radius_m, float(np.ptp(y_m)) / 2)
    position_m[:, 1] = np.clip(position_m[:, 1], y_m.min() + inset_m, y_m.max() - inset_m)
    return replace(markers, position_m=position_m)


def _notes(outer: skin.Skin, wall_m: Array, spacing_m: float) -> tuple[str, ...]:
    share = outer.area / outer.area.sum()
    notes = []
    if outer.is_lid.any():
        notes.append(f"The mesh is open; it was closed with lids, {share[outer.is_lid].sum():.1%} of its surface.")
    thin = wall_m < 0.99 * spacing_m
    if share[thin].sum() >= LEAST_NOTED_SHARE:
        notes.append(
            f"{share[thin].sum():.0%} of the wheel's surface is on walls thinner than the spacing (typically "
            f"{millimetres(round(float(np.median(wall_m[thin])), 4))}); they act {millimetres(spacing_m)} thick."
        )
    return tuple(notes)
