"""Features that are refused by name, lest they be taken for misspellings. Refused words are in the models."""

from collections.abc import Iterator

from wheelrig.spec.fields import NOT_YET
from wheelrig.spec.problems import Problem
from wheelrig.spec.terrain import LATER_TERRAINS
from wheelrig.spec.tree import Node, Reported, split

_GIVE_A_LOAD = "; give `normal_load` in N"
_GIVE_A_SOIL = "; give `soil_properties`"

# Each key, and what to do instead.
LATER_KEYS = {
    "sweep": "; run each case with --set",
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
    "terrain.soil": _GIVE_A_SOIL,
    "terrain.crm.soil": _GIVE_A_SOIL,
    "terrain.crm.soil_properties.friction_angle": "; give `mu_fric_s` and `mu_fric_2`",
}

HANDLING_TIRES = ("TMeasyTire", "TMsimpleTire", "FialaTire", "Pac89Tire", "Pac02Tire", "MFTire", "PacejkaTire")
DEFORMABLE_TIRES = ("ANCFTire", "ReissnerTire", "FEATire", "MBTire")


def refuse_keys(root: Node) -> Iterator[Problem]:
    """Refuse the keys, and remove them so that they are not reported again as unknown."""
    for key, instead in LATER_KEYS.items():
        if (node := root.take(*split(key))) is not None:
            yield node.place.problem(f"is {NOT_YET}{instead}")


def refuse_kinds(root: Node) -> Iterator[Problem]:
    """Refuse a kind of terrain, assembly or tire. Its keys differ from those we know, so they are not checked."""
    terrain = root.find("terrain")
    if terrain is not None and (kind := terrain.text("type").upper()) in LATER_TERRAINS:
        yield _refuse(terrain, "type", f"{kind} terrain is {NOT_YET}; allowed: RIGID, SCM, CRM, SPH")

    model = root.find("rig", "model")
    if model is not None and model.text("assembly") == "mechanism":
        yield _refuse(model, "assembly", f"the mechanism assembly is {NOT_YET}; allowed: Viper_wheel, grousered, mesh")

    tire = root.find("rig", "model", "tire_json")
    if tire is not None and (template := tire.text("Template")) in DEFORMABLE_TIRES:
        root.take("rig", "model", "tire", "contact_surface")
        yield _refuse(tire, "Template", f"{template} is a deformable tire, which is {NOT_YET}; allowed: RigidTire")
    elif tire is not None and template in HANDLING_TIRES:
        on_soil = root.text("terrain", "type").upper() != "RIGID"
        reason = "has no surface for soil to act on and needs RIGID terrain, where it " if on_soil else ""
        message = f"{template} is a handling tire, which {reason}is {NOT_YET}; allowed: RigidTire"
        yield _refuse(tire, "Template", message)


def _refuse(section: Node, key: str, message: str) -> Problem:
    section.outcome = Reported()
    return section.place_of([key]).problem(message)
