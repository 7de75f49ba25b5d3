"""From a friction angle to the yield cone. A cone fits Mohr-Coulomb in one kind of test only, so the test matters."""

import math
from typing import Literal

FrictionTest = Literal["TRIAXIAL_COMPRESSION", "TRIAXIAL_EXTENSION", "PLANE_STRAIN", "DIRECT_SHEAR", "REPOSE"]


def cone(angle_rad: float, cohesion_pa: float, test: FrictionTest) -> tuple[float, float]:
    """μ and k of τ = μ p + k, for which this soil would measure that angle and cohesion in that test.

    Soil that does not dilate flows with its out-of-plane stress at p. So Mohr's circle gives sin φ = μ in plane strain;
    but a shear box or a slope loads the plane of flow itself, and reads tan φ = μ.
    """
    sine, cosine = math.sin(angle_rad), math.cos(angle_rad)
    factor = {
        "TRIAXIAL_COMPRESSION": 2 * math.sqrt(3) / (3 - sine),
        "TRIAXIAL_EXTENSION": 2 * math.sqrt(3) / (3 + sine),
        "PLANE_STRAIN": 1.0,
        "DIRECT_SHEAR": 1 / cosine,
        "REPOSE": 1 / cosine,
    }[test]
    return factor * sine, factor * cosine * cohesion_pa
