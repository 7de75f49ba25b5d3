"""Features that are refused by name, lest they be taken for misspellings. Refused words are in the models."""

from collections.abc import Iterator

from wheelrig.spec.fields import NOT_YET
from wheelrig.spec.problems import Problem
from wheelrig.spec.terrain import KINDS
from wheelrig.spec.tree import Node, Reported, split
from wheelrig.wheels import HANDLING_TIRES

_GIVE_A_LOAD = "; give `normal_load` in N"

# Each key, and what to do instead.
LATER_KEYS = {
    "forces": "",
    "vehicle": "",
    "test.slope": "",
    "test.drawbar_load": "",
    "test.passes": "",
    "test.mass": _GIVE_A_LOAD,
    "rig.forces": "",
    "rig.vehicle": "",
    "rig.rig.mass": _GIVE_A_LOAD,
    "rig.model.suspension_json": "; the rig takes a bare wheel",
}

FORMER_TIRES = ("MFTire", "PacejkaTire")
DEFORMABLE_TIRES = ("ANCFTire", "ReissnerTire", "FEATire", "MBTire")


def refuse_keys(root: Node) -> Iterator[Problem]:
    """Refuse the keys, and remove them so that they are not reported again as unknown."""
    for key, instead in LATER_KEYS.items():
        if (node := root.take(*split(key))) is not None:
            yield node.place.problem(f"is {NOT_YET}{instead}")


def refuse_kinds(root: Node) -> Iterator[Problem]:
    """Refuse a kind of assembly or tire. Its keys differ from those we know, so they are not checked."""
    model = root.find("rig", "model")
    if model is not None and model.text("assembly") == "mechanism":
        yield _refuse(model, "assembly", f"the mechanism assembly is {NOT_YET}; allowed: Viper_wheel, grousered, mesh")

    tire = root.find("rig", "model", "tire_json")
    if tire is not None and (reason := _why_not(tire.text("Template"), root.text("terrain", "type").upper())):
        root.take("rig", "model", "tire", "contact_surface")
        yield _refuse(tire, "Template", reason)


def _why_not(template: str, terrain: str) -> str | None:
    if template in DEFORMABLE_TIRES:
        return (
            f"{template} is a deformable tire, which is {NOT_YET}: its carcass needs a finite-element solver; "
            "use a RigidTire or, on RIGID terrain, a handling tire"
        )
    if template in FORMER_TIRES:
        return f"{template} is a template that Chrono has dropped; use Pac02Tire, with a PAC2002 .tir file"
    if template in HANDLING_TIRES and terrain in KINDS and terrain != "RIGID":
        return (
            f"{template} is a handling tire, which has no surface for soil to act on and needs RIGID terrain; "
            f"on {terrain} terrain use a RigidTire"
        )
    return None


def _refuse(section: Node, key: str, message: str) -> Problem:
    section.outcome = Reported()
    return section.place_of([key]).problem(message)
