"""`fields.vtkhdf`: frames as a VTKHDF time series, a multiblock data set of poly data.

The layout is that of https://docs.vtk.org/en/latest/vtk_file_formats/vtkhdf_file_format/. What only `wheelrig render`
needs lies in the group `wheelrig`, which VTK passes over.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from coupling.interface import Array
from coupling.shapes import Indices
from wheelrig.visual import journal
from wheelrig.visual.frames import Frame, Part, Stage, Surface, placed

_VERSION = (2, 2)
_TOPOLOGIES = ("Vertices", "Lines", "Polygons", "Strips")  # in the order of the offsets' columns
_POINT_ROWS_IN_CHUNK = 16384
_FRAME_ROWS_IN_CHUNK = 128
_STAGE_VALUES = ("terrain", "patch_m", "spacing_m", "radius_m")


def append(path: Path, stage: Stage, frames: Sequence[Frame]) -> None:
    """Add frames, all or none. The file is closed between calls, so that it can be viewed during a run."""
    with journal.transaction(path) as raw:
        is_new = path.stat().st_size == 0
        # With no cache, HDF5 writes rows straight to their place instead of reading and rewriting whole chunks.
        with h5py.File(raw, "w" if is_new else "r+", rdcc_nbytes=0) as file:
            triangles = _triangles(stage)
            parts = [_parts(stage, triangles, frame) for frame in frames]
            if is_new:
                _begin(file, stage, list(parts[0]))
            times_s = np.array([frame.time_s for frame in frames])
            kept = int(file["wheelrig"].attrs["frames"])
            for name in parts[0]:
                _extend_block(
                    file["VTKHDF"][name], kept, times_s, [of_frame[name] for of_frame in parts], name != "soil"
                )
            _put(file, "wheelrig/poses", kept, [frame.poses[None] for frame in frames], _FRAME_ROWS_IN_CHUNK)
            file["wheelrig"].attrs.modify("frames", kept + len(frames))


def keep_until(path: Path, time_s: float) -> None:
    """Forget the later frames, which a resumed run will make again."""
    journal.roll_back(path)
    if not (path.exists() and path.stat().st_size):
        return
    with journal.transaction(path) as raw, h5py.File(raw, "r+") as file:
        kept = int(np.count_nonzero(file["VTKHDF/wheel/Steps/Values"][:] <= time_s))
        file["wheelrig"].attrs.modify("frames", kept)
        for name in file["VTKHDF/Assembly"]:
            steps = file["VTKHDF"][name]["Steps"]
            steps.attrs.modify("NSteps", kept)
            steps["Values"].resize(kept, axis=0)


def _triangles(stage: Stage) -> Indices:
    """Of all wheels, as one mesh."""
    firsts = np.cumsum([0, *(len(wheel.points_m) for wheel in stage.wheels[:-1])])
    return np.concatenate([wheel.cells + first for wheel, first in zip(stage.wheels, firsts, strict=True)])


def _parts(stage: Stage, triangles: Indices, frame: Frame) -> dict[str, Part]:
    points_m = [placed(wheel.points_m, pose) for wheel, pose in zip(stage.wheels, frame.poses, strict=True)]
    parts = {"wheel": Part(np.concatenate(points_m), triangles, {})}
    for name, ends_m in (("links", frame.links_m), ("springs", frame.springs_m)):
        if len(ends_m):
            parts[name] = Part(ends_m.reshape(-1, 3), np.arange(2 * len(ends_m)).reshape(-1, 2), {})
    return parts if frame.soil is None else {"soil": frame.soil} | parts


def _begin(file: h5py.File, stage: Stage, blocks: list[str]) -> None:
    root = _typed(file.create_group("VTKHDF", track_order=True), "MultiBlockDataSet")
    assembly = root.create_group("Assembly", track_order=True)
    for index, name in enumerate(blocks):
        block = _typed(root.create_group(name), "PolyData")
        block.attrs["Index"] = index
        block.create_group("Steps").attrs["NSteps"] = 0
        assembly[name] = h5py.SoftLink(block.name)
    ours = file.create_group("wheelrig")
    ours.attrs.update({name: getattr(stage, name) for name in _STAGE_VALUES} | {"frames": 0})
    for index, wheel in enumerate(stage.wheels):
        ours.create_group(f"wheels/{index}").update(wheel._asdict())


def _typed(group: h5py.Group, kind: str) -> h5py.Group:
    group.attrs["Version"] = _VERSION
    group.attrs["Type"] = np.bytes_(kind)  # VTK wants a string of fixed length
    return group


def _topology(corners: int) -> str:
    return _TOPOLOGIES[min(corners, 3) - 1]


def _extend_block(block: h5py.Group, kept: int, times_s: Array, parts: Sequence[Part], keeps_cells: bool) -> None:
    """Write the parts after the first `kept` frames. Cells that never change are written once, and shared."""
    own = _topology(parts[0].cells.shape[1])
    is_own = np.equal(_TOPOLOGIES, own)
    counted = ("NumberOfPoints", f"{own}/NumberOfCells", f"{own}/NumberOfConnectivityIds")
    counts = np.array([(len(part.points_m), len(part.cells), part.cells.size) for part in parts])
    numbers = kept + np.arange(len(parts))
    if keeps_cells:
        firsts, numbers = np.outer(numbers, counts[0] * [1, 0, 0]), np.zeros_like(numbers)
    else:
        firsts = [block[name][:kept].sum() if kept else 0 for name in counted] + counts.cumsum(axis=0) - counts
    steps = {
        "Values": times_s,
        "NumberOfParts": np.ones_like(numbers),
        "PartOffsets": numbers,
        "PointOffsets": firsts[:, 0],
        "CellOffsets": np.outer(firsts[:, 1], is_own),
        "ConnectivityIdOffsets": np.outer(firsts[:, 2], is_own),
    } | {f"PointDataOffsets/{name}": firsts[:, 0] for name in parts[0].arrays}
    for name, rows in steps.items():
        _put(block, f"Steps/{name}", kept, [rows], _FRAME_ROWS_IN_CHUNK)
    block["Steps"].attrs.modify("NSteps", kept + len(parts))
    _put(block, "Points", firsts[0, 0], [part.points_m.astype(np.float32, copy=False) for part in parts])
    for name in parts[0].arrays:
        _put(block, f"PointData/{name}", firsts[0, 0], [part.arrays[name] for part in parts])
    if keeps_cells and kept:
        return

    if keeps_cells:
        parts, counts = parts[:1], counts[:1]
    of_parts = dict(zip(counted, counts.T, strict=True))
    for unused in (topology for topology in _TOPOLOGIES if topology != own):
        none = np.zeros(len(parts), np.int32)
        of_parts |= {f"{unused}/{name}": none for name in ("NumberOfCells", "NumberOfConnectivityIds", "Offsets")}
        block.require_dataset(f"{unused}/Connectivity", (0,), np.int32)
    for name, rows in of_parts.items():
        _put(block, name, kept, [rows], _FRAME_ROWS_IN_CHUNK)
    _put(
        block, f"{own}/Connectivity", firsts[0, 2], [part.cells.astype(np.int32, copy=False).ravel() for part in parts]
    )
    offsets = [np.arange(0, part.cells.size + 1, part.cells.shape[1], dtype=np.int32) for part in parts]
    _put(block, f"{own}/Offsets", firsts[0, 1] + kept, offsets)


def _put(
    group: h5py.Group, name: str, start: int, pieces: list[np.ndarray], chunk_rows: int = _POINT_ROWS_IN_CHUNK
) -> None:
    """Make the pieces' rows the end of a data set."""
    rows = np.concatenate(pieces)
    shape = rows.shape[1:]
    dataset = group.get(name) or group.create_dataset(
        name, (0, *shape), rows.dtype, maxshape=(None, *shape), chunks=(chunk_rows, *shape), fill_time="never"
    )
    dataset.resize(start + len(rows), axis=0)
    dataset[start:] = rows


class FieldFile:
    """Reads back what `append` wrote. Raises OSError or KeyError if the file is something else."""

    def __init__(self, file: h5py.File) -> None:
        self._blocks, ours = file["VTKHDF"], file["wheelrig"]
        self._poses = ours["poses"]
        meshes = (ours["wheels"][str(index)] for index in range(len(ours["wheels"])))
        wheels = tuple(Surface(*(mesh[name][()] for name in Surface._fields)) for mesh in meshes)
        self.stage = Stage(**{name: ours.attrs[name] for name in _STAGE_VALUES}, wheels=wheels)
        self.times_s: Array = self._blocks["wheel/Steps/Values"][:]

    def frame(self, index: int) -> Frame:
        links_m, springs_m = (
            self._part(name, index, 2).points_m.reshape(-1, 2, 3) if name in self._blocks else np.zeros((0, 2, 3))
            for name in ("links", "springs")
        )
        soil = self._part("soil", index, 1 if self.stage.spacing_m else 4) if "soil" in self._blocks else None
        return Frame(float(self.times_s[index]), self._poses[index], links_m, springs_m, soil)

    def _part(self, name: str, index: int, corners: int) -> Part:
        block, topology = self._blocks[name], _topology(corners)
        first = block["Steps/PointOffsets"][index]
        number = block["Steps/PartOffsets"][index]
        rows = slice(first, first + block["NumberOfPoints"][number])
        first_id = block["Steps/ConnectivityIdOffsets"][index, _TOPOLOGIES.index(topology)]
        ids = block[topology]["Connectivity"][first_id : first_id + block[topology]["NumberOfConnectivityIds"][number]]
        arrays: Mapping[str, h5py.Dataset] = block.get("PointData", {})
        return Part(block["Points"][rows], ids.reshape(-1, corners), {key: data[rows] for key, data in arrays.items()})
