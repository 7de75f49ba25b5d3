"""Files to a validated, frozen specification, and back to one file."""

from wheelrig.spec.loader import load
from wheelrig.spec.problems import Problem, SpecError
from wheelrig.spec.resolved import dump
from wheelrig.spec.specification import Specification

__all__ = ["Problem", "SpecError", "Specification", "dump", "load"]
