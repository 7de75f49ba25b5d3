"""The rig model file: the wheel and its load."""

import math
import re
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from wheelrig.spec.fields import NonNegative, Section, word
from wheelrig.spec.mbs_solver import MbsSolver
from wheelrig.wheels import (
    GrouseredParameters,
    HandlingTireJson,
    MeshParameters,
    RigidTireJson,
    ViperParameters,
    Wheel,
    WheelJson,
    build_assembly,
    build_rigid_tire,
)

MAX_NAME_BYTES = 200

# What some file system does not take in a name.
_NOT_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|\x00-\x1f\x7f-\x9f]')


class DataPath(Section):
    """Where the JSON files are."""

    type: Annotated[Literal["ABSOLUTE", "RELATIVE"], word()]
    """RELATIVE looks under `root`. ABSOLUTE looks from the working folder."""
    root: str = "."
    """Relative to the rig model file."""


class TireSettings(Section):
    """Settings of a handling tire."""

    collision_type: Annotated[Literal["SINGLE_POINT", "FOUR_POINTS", "ENVELOPE"], word()] = "SINGLE_POINT"
    """How the deflection is found. On a flat road ENVELOPE is the same as SINGLE_POINT."""
    limit_to_road_friction: bool = False
    """Whether to cut the tire's curves off at the road's friction coefficient times the load."""


class WheelModel(Section):
    """The wheel under test. Once loaded, it holds the content of its JSON files, and its mesh paths are absolute."""

    type: Annotated[Literal["VEHICLE", "CUSTOM"], word()] = "VEHICLE"
    """VEHICLE takes Chrono's JSON files; CUSTOM takes a built-in assembly."""
    name: str = "model"
    """Begins the name of the database file."""
    angle_degrees: bool = True
    """Whether the angles in this file are in degrees rather than radians."""
    assembly: Literal["Viper_wheel", "grousered", "mesh"] | None = Field(default=None, validate_default=True)
    """CUSTOM (required): the kind of wheel. Letter case matters."""
    parameters: ViperParameters | GrouseredParameters | MeshParameters | None = None
    """CUSTOM: the assembly's own keys."""
    data_path: DataPath | None = None
    """VEHICLE: where the JSON files are."""
    wheel_json: WheelJson | None = Field(default=None, validate_default=True)
    """VEHICLE (required): the wheel's JSON file, or its content."""
    tire_json: RigidTireJson | HandlingTireJson | None = Field(default=None, validate_default=True)
    """VEHICLE (required): the tire's JSON file, or its content."""
    tire: TireSettings | None = None
    """For handling tires only."""

    @cached_property
    def wheel(self) -> Wheel:
        if self.parameters is not None:
            return build_assembly(self.parameters, self.angle_degrees)
        assert self.wheel_json is not None and self.tire_json is not None
        if isinstance(self.tire_json, RigidTireJson):
            return build_rigid_tire(self.wheel_json, self.tire_json)
        from wheelrig.wheels.handling import build_handling_tire

        settings = self.tire or TireSettings()
        four_points = settings.collision_type == "FOUR_POINTS"
        return build_handling_tire(self.wheel_json, self.tire_json, four_points, settings.limit_to_road_friction)

    @field_validator("name")
    @classmethod
    def _fit_for_a_file_name(cls, name: str) -> str:
        if _NOT_IN_FILE_NAMES.search(name) or name.startswith("."):
            raise ValueError(
                f'{name!r} cannot begin a file name; allowed: text with none of / \\ : * ? " < > | and no leading dot'
            )
        if len(name.encode()) > MAX_NAME_BYTES:
            raise ValueError(f"is too long for a file name; allowed: up to {MAX_NAME_BYTES} bytes")
        return name or "model"

    @field_validator("assembly")
    @classmethod
    def _custom_needs_an_assembly(cls, assembly: str | None, info: ValidationInfo) -> str | None:
        if assembly is None and info.data.get("type") == "CUSTOM":
            raise ValueError("is required for type CUSTOM")
        return assembly

    @field_validator("wheel_json", "tire_json")
    @classmethod
    def _vehicle_needs_its_files(cls, content: object, info: ValidationInfo) -> object:
        if content is None and info.data.get("type") == "VEHICLE":
            raise ValueError("is required for type VEHICLE; give a JSON file, or `type: CUSTOM` and an `assembly`")
        return content


class RigProperties(Section):
    """How the rig holds the wheel."""

    normal_load: NonNegative = 1000.0
    """The weight on the wheel, its own included (N)."""
    camber_angle: float = 0.0
    """Less than a right angle either way; positive leans the top towards +Y. In degrees if `model.angle_degrees`."""


class RigModel(Section):
    """The mechanism."""

    model: WheelModel
    rig: RigProperties = Field(default_factory=RigProperties)
    solver: MbsSolver = Field(default_factory=MbsSolver)
    """The MBS solver file, or its content."""

    @property
    def camber_rad(self) -> float:
        return math.radians(self.rig.camber_angle) if self.model.angle_degrees else self.rig.camber_angle
