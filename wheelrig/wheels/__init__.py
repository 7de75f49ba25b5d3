"""Wheels: from a user's description to a shape, a mass and a radius."""

from wheelrig.wheels.build import build_assembly, build_rigid_tire
from wheelrig.wheels.handling_json import HANDLING_TIRES, HandlingTireJson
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
    "HANDLING_TIRES",
    "ContactMesh",
    "GrouseredParameters",
    "HandlingTireJson",
    "MeshParameters",
    "RigidTireJson",
    "ViperParameters",
    "Wheel",
    "WheelError",
    "WheelJson",
    "build_assembly",
    "build_rigid_tire",
]
