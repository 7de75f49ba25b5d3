"""Chrono's suspension templates, by the name that a file gives."""

from wheelrig.suspensions.base import SuspensionJson
from wheelrig.suspensions.generic import GenericWheeledSuspension
from wheelrig.suspensions.steered import (
    DoubleWishbone,
    DoubleWishboneReduced,
    MacPhersonStrut,
    MultiLink,
    SingleWishbone,
)
from wheelrig.suspensions.unsteered import RigidSuspension, SemiTrailingArm, ThreeLinkIrs

TEMPLATES: dict[str, type[SuspensionJson]] = {
    "DoubleWishbone": DoubleWishbone,
    "DoubleWishboneReduced": DoubleWishboneReduced,
    "MacPhersonStrut": MacPhersonStrut,
    "MultiLink": MultiLink,
    "SingleWishbone": SingleWishbone,
    "SemiTrailingArm": SemiTrailingArm,
    "ThreeLinkIRS": ThreeLinkIrs,
    "RigidSuspension": RigidSuspension,
    "GenericWheeledSuspension": GenericWheeledSuspension,
}

# Each has one beam under both wheels.
SOLID_AXLES = (
    "DeDionAxle",
    "HendricksonPRIMAXX",
    "LeafspringAxle",
    "PushPipeAxle",
    "RigidPanhardAxle",
    "RigidPinnedAxle",
    "SAELeafspringAxle",
    "SAEToeBarLeafspringAxle",
    "SolidAxle",
    "SolidBellcrankThreeLinkAxle",
    "SolidThreeLinkAxle",
    "ToeBarDeDionAxle",
    "ToeBarLeafspringAxle",
    "ToeBarPushPipeAxle",
    "ToeBarRigidPanhardAxle",
)
