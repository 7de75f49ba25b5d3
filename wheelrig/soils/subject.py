"""The soil that a command is about: that of a simulation file, of a terrain file, or of a name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wheelrig.soils.presets import PRESETS, find_preset
from wheelrig.spec import SpecError, Specification, files
from wheelrig.spec import overrides as setting
from wheelrig.spec.loader import Variants
from wheelrig.spec.problems import Place, Problem, Source
from wheelrig.spec.schema import suggestion
from wheelrig.spec.terrain import KINDS
from wheelrig.spec.yaml_reader import read_yaml
from wheelrig.sweep.plan import PathLike

STANDARD_FILE = Path(__file__).with_name("standard.yaml")


class Subject:
    """A name or a terrain file gets the wheel of `standard.yaml`."""

    def __init__(self, given: PathLike, overrides: list[str], data_dir: PathLike | None) -> None:
        path, nowhere = Path(given), Place(Source(""))
        self.name, self.path, self.overrides, self.data_dir = path.stem, path, overrides, data_dir
        if not os.path.isfile(path):
            if (preset := find_preset(os.fspath(given))) is None:
                meant = None if path.suffix else suggestion(path.name, PRESETS)
                hint = f"did you mean {meant}?" if meant else "see `wheelrig soil list`"
                raise SpecError([nowhere.problem(f"{files.why_missing(path)}, and no soil of that name ({hint})")])
            self.name, self.path, self.overrides = (
                preset.name,
                STANDARD_FILE,
                [f"terrain.soil={preset.name}", *overrides],
            )
        elif files.read_mapping(path.absolute(), read_yaml, nowhere, []).text("type").upper() in (*KINDS, "SPH"):
            self.path, self.overrides = STANDARD_FILE, [f"terrain={path.absolute()}", *overrides]
        self._variants = Variants(self.path, self.overrides, data_dir)
        self.spec = self._variants.load()

    @property
    def has_own_wheel(self) -> bool:
        return self.path != STANDARD_FILE

    def require(self, *kinds: str) -> None:
        if self.spec.terrain.type not in kinds:
            raise self.spec.problem(
                "terrain.type", f"is {self.spec.terrain.type}; this needs {' or '.join(kinds)} soil"
            )

    def with_changes(self, changes: Mapping[str, Any]) -> Specification:
        return self._variants.load(setting.parse(changes, list[Problem]()))
