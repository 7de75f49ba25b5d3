"""Shapes to boundary (BCE) markers.

A marker stands for a cell of solid, as a soil particle stands for a cell of soil. So the outer layer lies half a
spacing inside the surface, and the body acts where it is drawn.
"""

from coupling.sampling import drum
from coupling.sampling.record import MarkerError, Markers, millimetres
from coupling.shapes import Drum, Shape

__all__ = ["MAX_MARKERS", "MarkerError", "Markers", "estimate_count", "sample"]

MAX_MARKERS = 2_000_000


def estimate_count(shape: Shape, spacing_m: float, layers: int) -> int:
    """About how many markers `sample` would return, found without making them. Raises what `sample` would."""
    assert isinstance(shape, Drum)
    count = drum.estimate_count(shape, spacing_m, layers)
    if count > MAX_MARKERS:
        raise MarkerError(f"a spacing of {millimetres(spacing_m)} needs about {count:.2g} markers on the wheel")
    return round(count)


def sample(shape: Shape, spacing_m: float, layers: int) -> Markers:
    """Fill the outer `layers` spacings of a shape with markers. The same input always gives the same markers."""
    estimate_count(shape, spacing_m, layers)
    assert isinstance(shape, Drum)
    return drum.sample(shape, spacing_m, layers)
