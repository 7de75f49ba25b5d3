"""Reading the triangles of an STL, OBJ or PLY file."""

import io
import re
from pathlib import Path

import numpy as np

from coupling.interface import Array
from coupling.shapes import Indices
from wheelrig.wheels.wheel import WheelError

MAX_FILE_BYTES = 500_000_000
# Corners closer than this share of the mesh's size are one vertex; three such coordinates fit one 64-bit key.
WELD_STEPS = 2**20


def read(path: Path, key: str) -> tuple[Array, Indices]:
    """Vertices, in the file's own axes and unit, and the triangles of all its bodies. Errors are laid at `key`."""
    file_type = path.suffix.lower().removeprefix(".")
    if file_type not in PREPARE:
        raise WheelError(f"{path.name} is not a mesh file that is read here; allowed: .stl, .obj, .ply", key)
    if not path.is_file():
        raise WheelError(f"there is no file {path}", key)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WheelError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB; export it coarser", key)

    import trimesh

    try:
        data, least_triangles = PREPARE[file_type](path.read_bytes())
        mesh = trimesh.load_mesh(io.BytesIO(data), file_type, process=False, skip_materials=True)
        corners = np.asarray(mesh.vertices, dtype=np.float64)[mesh.faces]
    except Exception as error:  # trimesh's readers raise whatever a damaged file happens to cause
        cause = "a number is malformed (decimal commas?)" if "unmatched data" in str(error) else error
        raise WheelError(f"{path.name} cannot be read as {file_type.upper()}: {cause}", key) from error
    if len(corners) < least_triangles:
        raise WheelError(f"{path.name} is cut short: it has {len(corners)} of its {least_triangles} faces", key)
    if not np.isfinite(corners).all():
        raise WheelError(f"{path.name} has a vertex that is not a finite number", key)
    if corners.size == 0 or np.ptp(corners) == 0:
        raise WheelError(f"{path.name} holds no triangles; it is empty, cut short or only points", key)
    return _weld(corners.reshape(-1, 3))


def _text(data: bytes) -> str:
    """Only names and comments can be other than ASCII, and they are not used."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()


def _prepare_stl(data: bytes) -> tuple[bytes, int]:
    if len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
        return data, 0
    if b"endsolid" not in data[-1000:].lower():
        raise ValueError("it is cut short or damaged; it neither ends in `endsolid` nor has a binary file's length")
    return _text(data).encode(), 0


def _prepare_ply(data: bytes) -> tuple[bytes, int]:
    """trimesh takes what there is of a text file that was cut short, so the header's count is checked."""
    header, mark, body = data.partition(b"end_header")
    header = re.sub(rb"(?m)^(comment|obj_info).*\n", b"", header)
    faces = re.search(rb"element\s+face\s+(\d+)", header)
    return header + mark + body, int(faces[1]) if faces else 0


def _prepare_obj(data: bytes) -> tuple[bytes, int]:
    """Only the vertex and face lines, plainly spaced, with absolute indices.

    trimesh counts a negative index back from the end of the file, where the format counts back from the face.
    """
    lines, vertex_count = [], 0
    for line in re.sub(r"#.*", "", _text(data)).replace("\\\n", " ").split("\n"):
        words = line.split()
        if words[:1] == ["v"]:
            vertex_count += 1
            lines.append(" ".join(words[:4]))
        elif words[:1] == ["f"]:
            indices = [int(word.partition("/")[0]) for word in words[1:]]
            if not indices or 0 in indices or min(indices) < -vertex_count:
                raise ValueError(f"the face `{line.strip()[:80]}` names no vertex; vertices count from 1")
            lines.append("f " + " ".join([str(index if index > 0 else vertex_count + 1 + index) for index in indices]))
    return "\n".join(lines).encode(), 0


# For each format: the file as trimesh reads it right, and how many triangles it must at least yield.
PREPARE = {"stl": _prepare_stl, "obj": _prepare_obj, "ply": _prepare_ply}


def _weld(corners: Array) -> tuple[Array, Indices]:
    """STL repeats a vertex in each triangle, and OBJ at each seam; holes show only once these are joined."""
    steps = np.rint((corners - corners.min(axis=0)) / np.ptp(corners, axis=0).max() * WELD_STEPS).astype(np.int64)
    _, first, vertex = np.unique(steps @ (2 * WELD_STEPS) ** np.arange(3), return_index=True, return_inverse=True)
    return corners[first], vertex.reshape(-1, 3)
