"""Files to a validated, frozen specification."""

from wheelrig.spec.specification import Specification

__all__ = ["Specification"]
