"""The `model` section of the rig file: where its JSON files and meshes are, and the wheel that it describes."""

from pathlib import Path

from wheelrig.spec import files
from wheelrig.spec.problems import Problem, SpecError
from wheelrig.spec.rig_model import DataPath, WheelModel
from wheelrig.spec.schema import Schema, suggestion
from wheelrig.spec.tree import Node, Reported, split
from wheelrig.spec.validation import validate
from wheelrig.wheels import ASSEMBLIES, RigidTireJson, WheelError, WheelJson

JSON_MODELS: dict[str, type[WheelJson | RigidTireJson]] = {"wheel_json": WheelJson, "tire_json": RigidTireJson}

_KEYS_OF_THE_OTHER_TYPE = {"VEHICLE": ("assembly", "parameters"), "CUSTOM": ("data_path", *JSON_MODELS)}


def json_folders(model: Node, name: Node, problems: list[Problem]) -> list[Path] | None:
    """Where to look for a JSON file; None if `data_path` is at fault."""
    data_path = model.find("data_path")
    if data_path is not None:
        rule = validate(DataPath, data_path, problems)
        if rule is None:
            return None
        if rule.type == "RELATIVE":
            root = data_path.nearest(["root"])[0].place.source.folders[0] / files.written_path(rule.root)
            return [root] if name.place.source.is_file else [root, Path.cwd()]
    return [Path.cwd(), *name.place.source.folders]


def take_keys_of_the_other_type(model: Node) -> list[str]:
    """Remove the keys that a model of this type does not read, and name them."""
    keys = _KEYS_OF_THE_OTHER_TYPE.get(model.text("type").upper() or "VEHICLE", ())
    return [key for key in keys if model.take(key) is not None]


def take_unread_json_keys(model: Node) -> list[tuple[str, str]]:
    """Remove what Chrono's JSON holds beyond a rigid wheel's needs, and name it. A misspelt key stays, as an error."""
    taken = []
    for file_key, json_model in JSON_MODELS.items():
        content = model.find(file_key)
        if content is None or not isinstance(content.value, dict):
            continue
        content.take("Visualization")
        known = Schema.of(json_model).keys
        for key, node in list(content.value.items()):
            if node.place.source.is_file and suggestion(key, known) is None:
                content.take(key)
                taken.append((file_key, key))
    return taken


def build_wheel(model: Node, data_dir: Path | None, problems: list[Problem]) -> None:
    """Check the section and build its wheel now, so that the wheel's faults are reported with all the others."""
    if not isinstance(model.value, dict):
        return
    model.take("data_path")  # it has done its work, now that the files are in place
    if model.find("assembly") is not None:
        _check_parameters(model, model.value, problems)
    if (tire := model.find("tire_json")) is not None:
        if data_dir is None:
            folder = tire.place.source.folders[0]
            folders, remedy = [folder, *folder.parents], ", here or in a folder above; name the folder with --data-dir"
        else:
            folders, remedy = [data_dir], ""
        _make_absolute(tire.find("Contact Mesh", "Mesh Filename"), folders, remedy, problems)

    valid = validate(WheelModel, model, problems)
    if valid is not None:
        try:
            _ = valid.wheel
        except WheelError as error:
            section = "parameters" if valid.type == "CUSTOM" else "tire_json"
            problems.append(model.place_of([section, *split(error.key)]).problem(error.message))


def _check_parameters(model: Node, entries: dict[str, Node], problems: list[Problem]) -> None:
    """The assembly decides which keys `parameters` takes."""
    parameters = entries["parameters"] = model.find("parameters") or Node({}, model.place.child("parameters"))
    parameters.value = parameters.value or {}
    assembly = model.text("assembly")
    if assembly not in ASSEMBLIES:
        parameters.outcome = Reported()
        return
    if assembly == "mesh":
        _make_absolute(parameters.find("file"), [], "", problems)
    validate(ASSEMBLIES[assembly], parameters, problems)


def _make_absolute(name: Node | None, folders: list[Path], remedy: str, problems: list[Problem]) -> None:
    """Find a mesh in the given folders, or beside what names it."""
    if name is not None and name.value and isinstance(name.value, str):
        beside = [] if folders and name.place.source.is_file else name.place.source.folders
        try:
            name.value = str(files.locate(name, [*folders, *beside], remedy))
        except SpecError as error:
            problems += error.problems
            name.outcome = Reported()
