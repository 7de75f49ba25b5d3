"""Markers of a drum and its grousers: exact cells in cylindrical coordinates."""

import math

import numpy as np

from coupling.interface import Array
from coupling.sampling.record import Markers, join, millimetres, unit
from coupling.shapes import Drum, Grousers, Indices

# Along a ring, markers may stand this many spacings apart for the sake of repeating with the grousers. Further apart,
# the kernel sum over a face starts to ripple; closer together, they only cost time.
RING_STEP_RANGE = (0.75, 1.15)
AXIS = np.array([0.0, 1.0, 0.0])


def estimate_count(drum: Drum, spacing_m: float, layers: int) -> float:
    def shell(*sides: float) -> float:
        return math.prod(sides) - math.prod(max(side - 2 * layers, 0.0) for side in sides)

    diameter, width = 2 * drum.radius_m / spacing_m, max(drum.width_m / spacing_m, 1.0)
    count = math.pi / 4 * shell(diameter, diameter, width)
    if blades := drum.grousers:
        length = width / math.cos(blades.chevron_rad)
        across, up = max(blades.thickness_m / spacing_m, 1.0), max(blades.height_m / spacing_m, 1.0)
        count += min(blades.count, math.pi * diameter) * shell(length, across, 2 * up) / 2
    return count


def sample(drum: Drum, spacing_m: float, layers: int) -> Markers:
    blades = drum.grousers
    if blades is None:
        return _body(drum.radius_m, drum.width_m, 1, spacing_m, layers)
    pitch_m = 2 * math.pi * drum.radius_m / blades.count * math.cos(blades.chevron_rad)
    if pitch_m < spacing_m:
        return join(
            [_body(drum.outer_radius_m, drum.width_m, 1, spacing_m, layers)],
            f"The grousers stand {millimetres(pitch_m)} apart, closer than the {millimetres(spacing_m)} spacing: "
            "the wheel acts as a plain drum as large as their tips.",
        )
    body = _body(drum.radius_m, drum.width_m, blades.count, spacing_m, layers)
    return join([body, _grousers(drum, blades, spacing_m, layers)], *_grouser_notes(blades, pitch_m, spacing_m))


def _cells(length_m: float, spacing_m: float) -> tuple[Array, Array]:
    """Centres (about zero) and sizes of cells that fill a length; anything thinner gets one full cell.

    The two end cells are exactly one spacing deep wherever there is room, since they decide where soil feels the face.
    """
    ratio = length_m / spacing_m
    if ratio < 1.5:
        return np.zeros(1), np.array([max(length_m, spacing_m)])
    if ratio < 2.25:
        return np.array([-0.5, 0.5]) * max(length_m - spacing_m, length_m / 2), np.full(2, length_m / 2)
    inner = max(1, math.ceil(ratio - 2.35))
    sizes = np.array([spacing_m, *[(length_m - 2 * spacing_m) / inner] * inner, spacing_m])
    centres = np.cumsum(sizes) - sizes / 2
    return (centres - centres[::-1]) / 2, sizes


def _layer_from_ends(count: int) -> Indices:
    return np.minimum(np.arange(count), np.arange(count)[::-1])


def _ring_count(radius_m: float, period: int, spacing_m: float) -> int:
    """Markers on a ring: a multiple of the grouser count if that fits, else of its largest divisor that does."""
    ideal = 2 * math.pi * radius_m / spacing_m
    for divisor in range(min(period, math.ceil(2 * ideal)), 1, -1):
        if period % divisor == 0:
            count = divisor * max(round(ideal / divisor), math.ceil(ideal / divisor / RING_STEP_RANGE[1]))
            if ideal / count >= RING_STEP_RANGE[0]:
                return count
    return max(round(ideal), 3)


def _radial(angle_rad: Array) -> Array:
    return np.stack([np.cos(angle_rad), np.zeros_like(angle_rad), np.sin(angle_rad)], axis=-1)


def _body(radius_m: float, width_m: float, period: int, spacing_m: float, layers: int) -> Markers:
    slice_y_m, slice_width_m = _cells(width_m, spacing_m)
    slice_layer = _layer_from_ends(len(slice_y_m))
    ring_offset_m, ring_depth_m = _cells(radius_m, spacing_m)
    ring_radius_m = radius_m / 2 - ring_offset_m
    ring_area_m2 = 2 * math.pi * ring_radius_m * ring_depth_m
    if len(ring_radius_m) > 1:
        # The innermost cells are sectors, whose centre lies two thirds of the way out.
        ring_radius_m[-1] *= 4 / 3
    rings = []
    for ring_layer, (ring_m, area_m2) in enumerate(zip(ring_radius_m, ring_area_m2, strict=True)):
        count = _ring_count(ring_m, period, spacing_m)
        kept = np.flatnonzero(np.minimum(slice_layer, ring_layer) < layers)
        row = np.repeat(kept, count)
        radial = np.tile(_radial(2 * math.pi * np.arange(count) / count), (len(kept), 1))
        side = np.where(slice_y_m[row] < 0, -1.0, 1.0)[:, None] * AXIS
        to_tread, to_side = ring_layer <= slice_layer[row], slice_layer[row] <= ring_layer
        # The middle slice is as near to one side as to the other.
        normal = unit(to_tread[:, None] * radial + (to_side & (slice_y_m[row] != 0))[:, None] * side, radial)
        volume_m3 = area_m2 / count * slice_width_m[row]
        rings.append(Markers(ring_m * radial + slice_y_m[row, None] * AXIS, normal, volume_m3))
    if width_m >= spacing_m:
        return join(rings)
    return join(rings, f"The wheel is {millimetres(width_m)} wide and acts {millimetres(spacing_m)} wide, one spacing.")


def _grousers(drum: Drum, blades: Grousers, spacing_m: float, layers: int) -> Markers:
    cosine, slope = math.cos(blades.chevron_rad), math.tan(blades.chevron_rad)
    along_m, along_size_m = _cells(drum.width_m / cosine, spacing_m)
    across_m, across_size_m = _cells(blades.thickness_m, spacing_m)
    # Rows divide the way from the rim's outer markers to half a spacing below the tip evenly.
    rows = max(1, math.ceil(blades.height_m / spacing_m - 0.35))
    row_height_m = blades.height_m / rows

    blade, along, across, row = np.indices((blades.count, len(along_m), len(across_m), rows)).reshape(4, -1)
    face_layers = np.stack([_layer_from_ends(len(along_m))[along], _layer_from_ends(len(across_m))[across], row])
    layer = face_layers.min(axis=0)
    y_m = along_m[along] * cosine
    radius_m = drum.outer_radius_m - spacing_m / 2 - row * row_height_m
    arc_m = across_m[across] / cosine
    angle_rad = 2 * math.pi * blade / blades.count + np.abs(y_m) * slope / drum.radius_m + arc_m / radius_m

    radial, side = _radial(angle_rad), np.sign(y_m)[:, None] * AXIS
    trailing = unit(_radial(angle_rad + math.pi / 2) - (slope * radius_m / drum.radius_m)[:, None] * side, radial)
    face_normals = np.stack([side, np.sign(arc_m)[:, None] * trailing, radial])
    # A single sheet is all face, even at its edges. It gets the normal of the one that pushes when driving forward.
    nearest = (face_layers == layer) & (len(across_m) > 1)
    normal = unit((nearest[..., None] * face_normals).sum(axis=0), -trailing)
    position_m = radius_m[:, None] * radial + y_m[:, None] * AXIS
    volume_m3 = along_size_m[along] * across_size_m[across] * row_height_m
    kept = layer < layers
    return Markers(position_m[kept], normal[kept], volume_m3[kept])


def _grouser_notes(blades: Grousers, pitch_m: float, spacing_m: float) -> list[str]:
    spacing = millimetres(spacing_m)
    notes = []
    if blades.thickness_m < spacing_m:
        notes.append(f"The grousers are {millimetres(blades.thickness_m)} thick and act {spacing} thick, one spacing.")
    if blades.height_m < spacing_m:
        notes.append(
            f"The grousers are {millimetres(blades.height_m)} high, less than the {spacing} spacing: they act as low "
            "ridges, and their grip is not resolved."
        )
    gap_m = pitch_m - max(blades.thickness_m, spacing_m)
    if gap_m < spacing_m:
        notes.append(
            f"The gaps between the grousers act {millimetres(gap_m)} wide, less than the {spacing} spacing: "
            "little soil can enter them."
        )
    return notes
