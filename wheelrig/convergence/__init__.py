"""How much a run's results depend on its spacing, step and box. See docs/verdict.md."""

from wheelrig.convergence.results import Convergence
from wheelrig.convergence.running import converge

__all__ = ["Convergence", "converge"]
