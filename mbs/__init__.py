"""A compiled multibody solver for batches of rigid mechanisms. Describe a `Mechanism`, then advance a `System`."""

from mbs.functions import Function
from mbs.mechanism import GROUND, Drive, Joint, Mechanism, MechanismError
from mbs.system import History, System

__all__ = ["GROUND", "Drive", "Function", "History", "Joint", "Mechanism", "MechanismError", "System"]
