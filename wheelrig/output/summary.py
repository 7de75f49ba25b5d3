"""`summary.json`."""

import json
import os
import platform
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from wheelrig import __version__
from wheelrig.output.result import Result

FORMAT_VERSION = 1


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("taichi", "numba", "numpy")}
    return {"wheelrig": __version__, "python": platform.python_version(), **libraries}


def write_summary(path: Path, result: Result) -> None:
    """Replace the file in one step, so that a reader never meets half of it."""
    entries = {
        "format_version": FORMAT_VERSION,
        "name": result.name,
        "status": result.status,
        "end_reason": result.end_reason,
        "arch": result.arch,
        "steady": result.steady or None,
        "window": result.window,
        "no_steady_reason": result.no_steady_reason,
        "peaks": result.peaks,
        "checks": result.checks,
        "timing": result.timing,
        "notes": result.notes,
        "versions": _versions(),
        "hardware": result.hardware,
    }
    present = {key: value for key, value in entries.items() if value is not None}
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(json.dumps(present, indent=2, allow_nan=False, default=asdict) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
