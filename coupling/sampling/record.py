"""What sampling returns, and how it refuses."""

from dataclasses import dataclass

import numpy as np

from coupling.interface import Array


class MarkerError(ValueError):
    """A shape cannot be sampled at the spacing asked for; the message gives the cause."""


@dataclass(frozen=True, eq=False)
class Markers:
    """Boundary markers in the hub frame. Each stands for a cell of solid, and lies at its middle."""

    position_m: Array  # (N, 3)
    normal: Array  # (N, 3) unit, out of the nearest face; in a single sheet, out of one of its two faces
    volume_m3: Array  # (N,)
    notes: tuple[str, ...] = ()  # where the markers differ from the drawn shape


def join(parts: list[Markers], *notes: str) -> Markers:
    return Markers(
        np.concatenate([part.position_m for part in parts]),
        np.concatenate([part.normal for part in parts]),
        np.concatenate([part.volume_m3 for part in parts]),
        (*(note for part in parts for note in part.notes), *notes),
    )


def unit(vectors: Array, otherwise: Array) -> Array:
    """Rows scaled to length 1. Where opposite faces have cancelled, the row of `otherwise` stands in."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > 1e-6, vectors / np.maximum(length, 1e-6), otherwise)


def millimetres(length_m: float) -> str:
    return f"{1e3 * length_m:.4g} mm"
