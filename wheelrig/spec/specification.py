"""The whole specification of one run."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from wheelrig.spec.display import Output, Plots, Visualization
from wheelrig.spec.fields import Section, Vector, word
from wheelrig.spec.overrides import inline_form_path
from wheelrig.spec.problems import Place, Source, SpecError
from wheelrig.spec.rig_model import RigModel
from wheelrig.spec.scenario import Coupling, Scenario, SimulationSettings
from wheelrig.spec.terrain import BEDS, Terrain
from wheelrig.spec.tree import Node, split
from wheelrig.wheels import Wheel

BED_SETTLING_TIME_S = 0.5


@dataclass(frozen=True)
class Origin:
    """Where a specification came from. Two that mean the same are equal wherever they came from."""

    name: str = field(default="specification", compare=False)
    tree: Node = field(default_factory=lambda: Node(None, Place(Source("specification"))), compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class MountedWheel:
    wheel: Wheel
    offset_m: Vector = (0.0, 0.0, 0.0)  # of its hub from the first wheel's, at the start


class Specification(Section):
    """One run: the simulation file, with every file that it names in place."""

    type: Annotated[Literal["WHEEL_RIG"], word()]
    """The kind of simulation."""
    rig: RigModel
    """The rig model file, or its content."""
    terrain: Terrain
    """The terrain file, or its content."""
    test: Scenario
    coupling: Coupling = Field(default_factory=Coupling)
    simulation: SimulationSettings
    output: Output = Field(default_factory=lambda: Output(format="NONE"))
    """Omitted: format NONE."""
    plots: Plots | None = None
    visualization: Visualization | None = None

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @field_validator("test")
    @classmethod
    def _settling_time_suits_the_terrain(cls, test: Scenario, info: ValidationInfo) -> Scenario:
        if test.settling_time >= 0 or "terrain" not in info.data:
            return test
        return test.model_copy(update={"settling_time": BED_SETTLING_TIME_S * (info.data["terrain"].type in BEDS)})

    @property
    def name(self) -> str:
        """The simulation file's name without its extension."""
        return self._origin.name

    @property
    def notes(self) -> tuple[str, ...]:
        """Lines for the user at start-up: what was accepted but will not be acted on."""
        return self._origin.notes

    @property
    def normal_load_n(self) -> float:
        return self.rig.rig.normal_load if self.test.normal_load is None else self.test.normal_load

    @property
    def gravity_m_s2(self) -> float:
        """The magnitude g."""
        return abs(self.simulation.gravity[2])

    @property
    def gravity_vector_m_s2(self) -> Vector:
        """In world axes, in which the surface is level: a slope tilts it in the X-Z plane."""
        return 0.0, 0.0, -self.gravity_m_s2

    @property
    def moving_kg(self) -> float:
        """The mass that moves vertically: that which weighs as much as the load, but at least the wheel's."""
        return max(self.wheel.mass_kg, self.normal_load_n / self.gravity_m_s2 if self.gravity_m_s2 else 0.0)

    @property
    def end_time_s(self) -> float:
        """Infinite if there is no limit."""
        return math.inf if self.simulation.end_time < 0 else self.simulation.end_time

    @property
    def wheel(self) -> Wheel:
        return self.rig.model.wheel

    @property
    def wheels(self) -> tuple[MountedWheel, ...]:
        """All that meet the terrain, in the order of the terrain's bodies. The first is `wheel`."""
        return (MountedWheel(self.wheel),)

    def problem(self, dotted_key: str, message: str) -> SpecError:
        """A refusal found after loading, placed where the key is written or, if it is omitted, at its section."""
        return SpecError([self._origin.tree.place_of(inline_form_path(split(dotted_key))).problem(message)])
