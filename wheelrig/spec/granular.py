"""The `granular` section of a terrain file."""

from wheelrig.spec.fields import NonNegative, Positive, Section


class Granular(Section):
    """A bed of equal spheres."""

    radius: Positive = 0.02
    """Of a grain (m)."""
    density: Positive = 2000.0
    """Of a grain (kg/m³)."""
    friction: NonNegative = 0.9
    """The friction coefficient between grains."""
    cohesion: NonNegative = 0.0
    """In Pa, over a grain's cross-section."""
    Young_modulus: Positive = 1e7
    """Of a grain (Pa)."""
