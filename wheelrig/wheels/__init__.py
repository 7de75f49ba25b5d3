"""Wheels: from a user's description to a shape, a mass and a radius."""

from wheelrig.wheels.build import build_assembly, build_rigid_tire
from wheelrig.wheels.parameters import (
    ASSEMBLIES,
    ContactMesh,
    GrouseredParameters,
    MeshParameters,
    RigidTireJson,
    ViperParameters,
    WheelJson,
)
from wheelrig.wheels.wheel import Wheel, WheelError

__all__ = [
    "ASSEMBLIES",
    "ContactMesh",
    "GrouseredParameters",
    "MeshParameters",
    "RigidTireJson",
    "ViperParameters",
    "Wheel",
    "WheelError",
    "WheelJson",
    "build_assembly",
    "build_rigid_tire",
]
