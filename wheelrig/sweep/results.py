"""What a sweep gave, and its files."""

import csv
import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

from wheelrig import __version__
from wheelrig.output.atomic import replacing
from wheelrig.output.folder import refusing
from wheelrig.spec import dump
from wheelrig.sweep.case import Case
from wheelrig.sweep.curves import QUANTITIES, Curves, Headline, curves_of, headlines
from wheelrig.sweep.measured import Measured
from wheelrig.sweep.table import Table, as_csv, table_of, warnings_of

FORMAT_VERSION = 1
SUMMARY_FILE = "sweep.json"
TABLE_FILE = "sweep.csv"
FIGURE_FILE = "sweep.png"
CASES_FOLDER = "cases"
MOST_LISTED = 10


@dataclass(frozen=True, eq=False)
class Sweep:
    name: str
    cases: list[Case] = field(repr=False)  # in the order of the table's rows
    slip_limit: float
    folder: Path | None = None  # None if nothing was written

    @cached_property
    def table(self) -> Table:
        """The columns of `sweep.csv`; `pandas.DataFrame` takes them as they are."""
        return table_of(self.cases, self.folder)

    @cached_property
    def curves(self) -> Curves:
        return curves_of(self.cases)

    @cached_property
    def headlines(self) -> list[Headline]:
        """One for each curve against slip."""
        return headlines(self.curves, self.slip_limit)

    @property
    def counts(self) -> Counter[str]:
        """Of the cases, by status."""
        return Counter(case.status for case in self.cases)

    def headline_texts(self) -> dict[str, str]:
        texts = {"Slip": f"the {self.curves.convention}"} if self.headlines else {}
        for headline in self.headlines[:MOST_LISTED]:
            of_curve = f" ({headline.curve})" if headline.curve else ""
            texts |= {name + of_curve: text for name, text in headline.lines().items()}
        if len(self.headlines) > MOST_LISTED:
            texts["Other curves"] = f"{len(self.headlines) - MOST_LISTED:,}; their figures are in {SUMMARY_FILE}"
        return texts

    def troubles(self) -> list[str]:
        """A line for each case that failed, is invalid or has a warning."""
        lines = []
        for number, case in enumerate(self.cases, 1):
            if case.status in ("failed", "invalid"):
                lines.append(f"Case {number} {'is ' * (case.status == 'invalid')}{case.status}: {case.reason}")
        warned = [(number, warnings_of(case)) for number, case in enumerate(self.cases, 1)]
        return lines + [f"WARNING, case {number}: {'; '.join(warnings)}" for number, warnings in warned if warnings]


def write_summary(sweep: Sweep, folder: Path) -> None:
    """It also marks the folder as a sweep's."""
    entries = {
        "format_version": FORMAT_VERSION,
        "name": sweep.name,
        "wheelrig": __version__,
        "cases": sweep.counts,
        "headlines": [asdict(headline) for headline in sweep.headlines],
    }
    with refusing(folder), replacing(folder / SUMMARY_FILE) as draft:
        draft.write_text(json.dumps(entries, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def write_files(sweep: Sweep, folder: Path, measured: Measured | None, overwrite: bool) -> Path | None:
    """Returns where an earlier table went, if it was kept."""
    from wheelrig.report import write_sweep_report
    from wheelrig.sweep.figure import draw

    with refusing(folder):
        aside = None if overwrite else _move_other_table_aside(sweep, folder / TABLE_FILE)
        with replacing(folder / TABLE_FILE) as draft:
            draft.write_bytes(as_csv(sweep.table))
        figures = [folder / FIGURE_FILE] if sweep.curves.curves else []
        if figures:
            with replacing(figures[0]) as draft:
                draw(draft, sweep.name, sweep.curves, measured)
        else:
            (folder / FIGURE_FILE).unlink(missing_ok=True)
        first = next(case.spec for case in sweep.cases if case.spec)
        inputs_yaml = f"# The first valid case. The table gives what differs in the others.\n{dump(first)}"
        write_sweep_report(folder, sweep.name, _for_the_page(sweep), figures, sweep.headline_texts(), inputs_yaml)
    write_summary(sweep, folder)
    return aside


def _move_other_table_aside(sweep: Sweep, path: Path) -> Path | None:
    """A table that has cases which this sweep lacks is their only index, and so is kept."""
    if not path.exists():
        return None
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        earlier = {row.get("folder", "edited") for row in csv.DictReader(file)}
    if earlier <= {"", *(f"{CASES_FOLDER}/{case.name}" for case in sweep.cases)}:
        return None
    candidates = (path.with_suffix(f".old-{number}.csv") for number in count(1))
    return path.rename(next(candidate for candidate in candidates if not candidate.exists()))


def _for_the_page(sweep: Sweep) -> Table:
    from wheelrig.report import REPORT_FILE

    headings = list(sweep.table)
    shown = [*headings[: headings.index("status") + 1], "slip_ratio"]
    shown += [*(heading for name in QUANTITIES for heading in (name, f"{name}_ci95")), "warnings", "reason"]
    pages = [f"{folder}/{REPORT_FILE}" for folder in sweep.table["folder"]]
    links = [page if sweep.folder and (sweep.folder / page).exists() else None for page in pages]
    return {heading: sweep.table[heading] for heading in shown} | ({"report": links} if any(links) else {})
