"""Suspensions: from Chrono's JSON to a `Linkage` of bodies, joints and springs, which `mounting` puts on a chassis.

The templates and the multibody solver load only when a suspension is used.
"""

from wheelrig.suspensions.base import SuspensionError, SuspensionJson

__all__ = ["SuspensionError", "SuspensionJson"]
