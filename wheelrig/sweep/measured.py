"""Measured points, from a CSV file."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coupling.interface import Array
from wheelrig.spec.problems import Place, Problem, SpecError
from wheelrig.sweep.sheets import Cell, Sheet
from wheelrig.sweep.slip import CHRONO, RATIO, Convention

_SHARE = {"": 1.0, "%": 0.01}
# Each column that is read, and what each of its units is in SI.
_UNITS = {
    "slip_ratio": _SHARE,
    "long_slip": _SHARE,
    "pull_over_load": _SHARE,
    "drawbar_pull": {"": 1.0, "n": 1.0, "kn": 1e3},
    "drive_torque": {"": 1.0, "nm": 1.0, "knm": 1e3},
    "sinkage": {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3},
    "tractive_efficiency": _SHARE,
}
_NAMES = {name: name for name in _UNITS} | {
    "slip": "slip_ratio",
    "longitudinal_slip": "long_slip",
    "pull_load": "pull_over_load",
    "pull": "drawbar_pull",
    "torque": "drive_torque",
    "efficiency": "tractive_efficiency",
}
_HEADING = re.compile(f"({'|'.join(sorted(_NAMES, key=len, reverse=True))})(?:_(.*))?")
_SLIPS = {convention.channel: convention for convention in (RATIO, CHRONO)}


@dataclass(frozen=True)
class Measured:
    name: str
    convention: Convention
    slip: Array
    columns: dict[str, Array]  # in SI units; NaN where nothing was measured
    unread: list[str]  # the other headings


def read_measured(path: Path, named_at: Place) -> Measured:
    sheet = Sheet(path, named_at, _is_slip, "slip_ratio (or slip), or long_slip")
    known = {heading: meaning for heading in sheet.headings if (meaning := _meaning(heading))}
    rows, problems = sheet.with_plain_numbers(list(known)), list[Problem]()
    columns = {
        name: scale * np.array([_number(row.get(heading), problems) for row in rows])
        for heading, (name, scale) in known.items()
    }
    if len(columns) < len(known):
        problems.append(sheet.place.problem("has two columns of the same quantity; keep one"))
    convention = RATIO if RATIO.channel in columns else CHRONO
    slip = columns[convention.channel]
    if convention == RATIO and (np.abs(slip) > 1).any():
        problems.append(sheet.place.problem("a slip ratio is beyond 1; if they are percentages, head them `slip (%)`"))
    values = {name: column for name, column in columns.items() if name not in _SLIPS}
    if not values:
        allowed = "; ".join(
            f"{name} ({', '.join(filter(None, units))})" for name, units in _UNITS.items() if name not in _SLIPS
        )
        problems.append(sheet.place.problem(f"has no column to draw; allowed, with their units: {allowed}"))
    if problems:
        raise SpecError(problems)
    return Measured(path.name, convention, slip, values, [each for each in sheet.headings if each not in known])


def _meaning(heading: str) -> tuple[str, float] | None:
    """Of `Sinkage (mm)`, `sinkage_mm` and the like: the column, and its factor to SI."""
    parts = _HEADING.fullmatch("_".join(re.findall(r"[^\W_]+|%", heading.lower())))
    if parts is None:
        return None
    name, unit = _NAMES[parts[1]], (parts[2] or "").replace("_", "")
    return (name, _UNITS[name][unit]) if unit in _UNITS[name] else None


def _is_slip(heading: str) -> bool:
    return (meaning := _meaning(heading)) is not None and meaning[0] in _SLIPS


def _number(cell: Cell | None, problems: list[Problem]) -> float:
    try:
        return math.nan if cell is None else float(cell.text)
    except ValueError:
        assert cell is not None
        problems.append(cell.place.problem(f"must be a number or empty; found {cell.text!r}"))
        return math.nan
