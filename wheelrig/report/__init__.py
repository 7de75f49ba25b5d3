"""`report.html`: one self-contained page for a run or a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from coupling.interface import Array
from wheelrig.output.result import Result
from wheelrig.spec import Specification

REPORT_FILE = "report.html"


def write_run_report(folder: Path, spec: Specification, result: Result, view: Mapping[str, Array]) -> None:
    """`view` is the terrain's last, with the stored soil; empty if there is none."""


def write_sweep_report(
    folder: Path,
    title: str,
    table: Mapping[str, Sequence[object]],
    figures: Sequence[Path],
    headline: Mapping[str, str],
    inputs_yaml: str,
) -> None:
    """`table` has a column under each heading, and a row for each case; `figures` are PNG or SVG files."""
