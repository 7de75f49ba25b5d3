"""The whole specification of one run."""

import math
from typing import Annotated, Literal

from pydantic import Field

from wheelrig.spec.display import Output, Plots, Visualization
from wheelrig.spec.fields import Section, word
from wheelrig.spec.rig_model import RigModel
from wheelrig.spec.scenario import Coupling, Scenario, SimulationSettings
from wheelrig.spec.terrain import Terrain


class Specification(Section):
    """One run: the simulation file, with every file that it names in place."""

    type: Annotated[Literal["WHEEL_RIG"], word()]
    rig: RigModel
    terrain: Terrain
    test: Scenario
    coupling: Coupling = Field(default_factory=Coupling)
    simulation: SimulationSettings
    output: Output = Field(default_factory=lambda: Output(format="NONE"))
    plots: Plots | None = None
    visualization: Visualization | None = None

    @property
    def normal_load_n(self) -> float:
        return self.rig.rig.normal_load if self.test.normal_load is None else self.test.normal_load

    @property
    def gravity_m_s2(self) -> float:
        """The magnitude g."""
        return abs(self.simulation.gravity[2])

    @property
    def end_time_s(self) -> float:
        """Infinite if there is no limit."""
        return math.inf if self.simulation.end_time < 0 else self.simulation.end_time
