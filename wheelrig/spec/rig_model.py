"""The rig model file: the wheel and its load."""

import math
from typing import Annotated, Literal

from pydantic import Field

from wheelrig.spec.fields import NonNegative, Section, word
from wheelrig.spec.mbs_solver import MbsSolver


class WheelModel(Section):
    """The wheel under test."""

    type: Annotated[Literal["VEHICLE", "CUSTOM"], word()] = "VEHICLE"
    name: str = "model"
    angle_degrees: bool = True


class RigProperties(Section):
    """How the rig holds the wheel."""

    normal_load: NonNegative = 1000.0
    """The weight on the wheel, its own included (N)."""
    camber_angle: float = 0.0
    """In degrees if `model.angle_degrees`."""


class RigModel(Section):
    """The mechanism."""

    model: WheelModel
    rig: RigProperties = Field(default_factory=RigProperties)
    solver: MbsSolver = Field(default_factory=MbsSolver)

    @property
    def camber_rad(self) -> float:
        return math.radians(self.rig.camber_angle) if self.model.angle_degrees else self.rig.camber_angle
