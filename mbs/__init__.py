"""A compiled multibody solver for batches of rigid mechanisms. Describe a `Mechanism`, then advance a `System`."""

from mbs.formulas import Formula, Operation, Spline
from mbs.functions import Function
from mbs.linkage import GROUND
from mbs.mechanism import Mechanism, Pose
from mbs.parts import Bushing, Cue, Drive, ForceMap, Joint, MechanismError, Servo, SpringLaw, Stops
from mbs.statics import Statics
from mbs.system import History, System
from mbs.tires.tire import Road, Spring, Tire, TireModel

__all__ = [
    "GROUND",
    "Bushing",
    "Cue",
    "Drive",
    "ForceMap",
    "Formula",
    "Function",
    "History",
    "Joint",
    "Mechanism",
    "MechanismError",
    "Operation",
    "Pose",
    "Road",
    "Servo",
    "Spline",
    "Spring",
    "SpringLaw",
    "Statics",
    "Stops",
    "System",
    "Tire",
    "TireModel",
]
