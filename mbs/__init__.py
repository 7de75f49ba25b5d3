"""A compiled multibody solver for batches of rigid mechanisms. Describe a `Mechanism`, then advance a `System`."""

from mbs.functions import Function
from mbs.mechanism import GROUND, Drive, Joint, Mechanism, MechanismError
from mbs.system import History, System
from mbs.tires.tire import Road, Spring, Tire, TireModel

__all__ = [
    "GROUND",
    "Drive",
    "Function",
    "History",
    "Joint",
    "Mechanism",
    "MechanismError",
    "Road",
    "Spring",
    "System",
    "Tire",
    "TireModel",
]
