"""The quantities in a sheet's columns, whose headings name them with their units."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coupling.interface import Array
from wheelrig.spec.problems import Problem
from wheelrig.sweep.sheets import Cell, Sheet

# What each unit is in SI.
Units = Mapping[str, float]
LENGTH: Units = {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3}
FORCE: Units = {"": 1.0, "n": 1.0, "kn": 1e3}


@dataclass(frozen=True)
class Vocabulary:
    units: Mapping[str, Units]  # of each quantity
    other_names: Mapping[str, str]

    def meaning(self, heading: str) -> tuple[str, float] | None:
        """Of `Sinkage (mm)`, `sinkage_mm` and the like: the quantity, and its factor to SI."""
        names = "|".join(sorted([*self.units, *self.other_names], key=len, reverse=True))
        parts = re.fullmatch(f"({names})(?:_(.*))?", "_".join(re.findall(r"[^\W_]+|%", heading.lower())))
        if parts is None:
            return None
        name, unit = self.other_names.get(parts[1], parts[1]), (parts[2] or "").replace("_", "")
        return (name, self.units[name][unit]) if unit in self.units[name] else None

    def unread(self, sheet: Sheet) -> list[str]:
        return [heading for heading in sheet.headings if not self.meaning(heading)]

    def columns(self, sheet: Sheet, problems: list[Problem]) -> dict[str, Array]:
        """In SI units; NaN where a cell is empty."""
        known = {heading: meaning for heading in sheet.headings if (meaning := self.meaning(heading))}
        rows = sheet.with_plain_numbers(list(known))
        columns = {}
        for heading, (name, scale) in known.items():
            # A cell with its own per cent sign has been read as a share already.
            is_share = [heading in row and row[heading].text.endswith(("%", "％")) for row in sheet.rows]
            columns[name] = np.where(is_share, 1.0, scale) * [_number(row.get(heading), problems) for row in rows]
        if len(columns) < len(known):
            problems.append(sheet.place.problem("has two columns of the same quantity; keep one"))
        return columns


def _number(cell: Cell | None, problems: list[Problem]) -> float:
    try:
        return math.nan if cell is None else float(cell.text)
    except ValueError:
        assert cell is not None
        problems.append(cell.place.problem(f"must be a number or empty; found {cell.text!r}"))
        return math.nan
