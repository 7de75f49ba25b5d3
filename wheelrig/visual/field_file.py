"""`fields.vtkhdf`: frames as a VTKHDF time series, a multiblock data set of poly data.

The layout is that of https://docs.vtk.org/en/latest/vtk_file_formats/vtkhdf_file_format/. What only `wheelrig render`
needs lies in the group `wheelrig`, which VTK passes over.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from coupling.interface import Array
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
            parts = [_parts(stage, frame) for frame in frames]
            if is_new:
                _begin(file, stage, list(parts[0]))
            times_s = np.array([frame.time_s for frame in frames])
            kept = int(file["wheelrig"].attrs["frames"])
            for name in parts[0]:
                _extend_block(file["VTKHDF"][name], kept, times_s, [of_frame[name] for of_frame in parts])
            _put(file, "wheelrig/poses", kept, np.array([frame.poses for frame in frames]), _FRAME_ROWS_IN_CHUNK)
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


def _parts(stage: Stage, frame: Frame) -> dict[str, Part]:
    firsts = np.cumsum([0, *(len(wheel.points_m) for wheel in stage.wheels[:-1])])
    points_m = [placed(wheel.points_m, pose) for wheel, pose in zip(stage.wheels, frame.poses, strict=True)]
    cells = [wheel.cells + first for wheel, first in zip(stage.wheels, firsts, strict=True)]
    parts = {"wheel": Part(np.concatenate(points_m), np.concatenate(cells), {})}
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


def _extend_block(block: h5py.Group, kept: int, times_s: Array, parts: Sequence[Part]) -> None:
    """Write the parts after the first `kept` frames."""
    own = _topology(parts[0].cells.shape[1])
    points_before, cells_before, ids_before = (
        int(block[name][:kept].sum()) if kept else 0
        for name in ("NumberOfPoints", f"{own}/NumberOfCells", f"{own}/NumberOfConnectivityIds")
    )
    points, cells, ids = np.array([(len(part.points_m), len(part.cells), part.cells.size) for part in parts]).T
    point_offsets, is_own = points_before + np.cumsum(points) - points, np.equal(_TOPOLOGIES, own)
    of_frames = {
        "NumberOfPoints": points,
        "Steps/Values": times_s,
        "Steps/NumberOfParts": np.ones_like(points),
        "Steps/PartOffsets": kept + np.arange(len(parts)),
        "Steps/PointOffsets": point_offsets,
        "Steps/CellOffsets": np.outer(cells_before + np.cumsum(cells) - cells, is_own),
        "Steps/ConnectivityIdOffsets": np.outer(ids_before + np.cumsum(ids) - ids, is_own),
    } | {f"Steps/PointDataOffsets/{name}": point_offsets for name in parts[0].arrays}
    for topology, used in zip(_TOPOLOGIES, is_own, strict=True):
        of_frames |= {f"{topology}/NumberOfCells": cells * used, f"{topology}/NumberOfConnectivityIds": ids * used}
        if not used:
            of_frames[f"{topology}/Offsets"] = np.zeros(len(parts), np.int32)
            if f"{topology}/Connectivity" not in block:
                block.create_dataset(f"{topology}/Connectivity", (0,), np.int32)
    for name, rows in of_frames.items():
        _put(block, name, kept, rows, _FRAME_ROWS_IN_CHUNK)

    pieces: defaultdict[tuple[str, int], list[Array]] = defaultdict(list)
    for part in parts:
        pieces["Points", points_before].append(part.points_m.astype(np.float32, copy=False))
        pieces[f"{own}/Connectivity", ids_before].append(part.cells.astype(np.int32, copy=False).ravel())
        offsets = np.arange(0, part.cells.size + 1, part.cells.shape[1], dtype=np.int32)
        pieces[f"{own}/Offsets", cells_before + kept].append(offsets)
        for name, values in part.arrays.items():
            pieces[f"PointData/{name}", points_before].append(values)
    for (name, start), arrays in pieces.items():
        _put(block, name, start, np.concatenate(arrays), _POINT_ROWS_IN_CHUNK)
    block["Steps"].attrs.modify("NSteps", kept + len(parts))


def _put(group: h5py.Group, name: str, start: int, rows: np.ndarray, chunk_rows: int) -> None:
    """Make the rows the end of a data set."""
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
        rows = slice(first, first + block["NumberOfPoints"][index])
        first_id = block["Steps/ConnectivityIdOffsets"][index, _TOPOLOGIES.index(topology)]
        ids = block[topology]["Connectivity"][first_id : first_id + block[topology]["NumberOfConnectivityIds"][index]]
        arrays: Mapping[str, h5py.Dataset] = block.get("PointData", {})
        return Part(block["Points"][rows], ids.reshape(-1, corners), {key: data[rows] for key, data in arrays.items()})
