"""Reading the triangles of an STL, OBJ or PLY file."""

import io
from pathlib import Path

import numpy as np

from coupling.interface import Array
from coupling.shapes import Indices
from wheelrig.wheels.wheel import WheelError

FORMATS = ("stl", "obj", "ply")
MAX_FILE_BYTES = 500_000_000
# Corners closer than this share of the mesh's size are one vertex; three such coordinates fit one 64-bit key.
WELD_STEPS = 2**20


def read(path: Path, key: str) -> tuple[Array, Indices]:
    """Vertices, in the file's own axes and unit, and the triangles of all its bodies. Errors are laid at `key`."""
    file_type = path.suffix.lower().removeprefix(".")
    if file_type not in FORMATS:
        raise WheelError(f"{path.name} is not a mesh file that is read here; allowed: .stl, .obj, .ply", key)
    if not path.is_file():
        raise WheelError(f"there is no file {path}", key)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WheelError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB; export it coarser", key)

    import trimesh

    try:
        mesh = trimesh.load_mesh(io.BytesIO(path.read_bytes()), file_type, process=False, skip_materials=True)
        corners = np.asarray(mesh.vertices, dtype=np.float64)[mesh.faces]
    except Exception as error:  # trimesh's readers raise whatever a damaged file happens to cause
        raise WheelError(f"{path.name} cannot be read as {file_type.upper()}: {error}", key) from error
    if not np.isfinite(corners).all():
        raise WheelError(f"{path.name} has a vertex that is not a finite number", key)
    if corners.size == 0 or np.ptp(corners) == 0:
        raise WheelError(f"{path.name} holds no triangles; it is empty, cut short or only points", key)
    return _weld(corners.reshape(-1, 3))


def _weld(corners: Array) -> tuple[Array, Indices]:
    """STL repeats a vertex in each triangle, and OBJ at each seam; holes show only once these are joined."""
    steps = np.rint((corners - corners.min(axis=0)) / np.ptp(corners, axis=0).max() * WELD_STEPS).astype(np.int64)
    _, first, vertex = np.unique(steps @ (2 * WELD_STEPS) ** np.arange(3), return_index=True, return_inverse=True)
    return corners[first], vertex.reshape(-1, 3)
