"""How much a run's results depend on its spacing, step, box and artificial viscosity. See docs/verdict.md."""

from wheelrig.convergence.results import Convergence
from wheelrig.convergence.running import converge

__all__ = ["Convergence", "converge"]
