"""What a sweep says when it ends."""

from rich import box
from rich.table import Table

from wheelrig.output.console import Screen
from wheelrig.sweep.curves import PULL_OVER_LOAD, steady
from wheelrig.sweep.results import MOST_LISTED, TABLE_FILE, Sweep

MOST_ROWS = 40
# Each column's quantity, its factor from SI, and its decimals.
_COLUMNS = {
    "pull/load": (PULL_OVER_LOAD, 1, 3),
    "torque (N·m)": ("drive_torque", 1, 2),
    "sinkage (mm)": ("sinkage", 1e3, 1),
    "efficiency": ("tractive_efficiency", 1, 3),
}


def show_sweep(screen: Screen, sweep: Sweep, has_measured_points: bool) -> None:
    counts = ", ".join(f"{count:,} {status}" for status, count in sweep.counts.items())
    screen.say(["", f"{sweep.name}: {counts}"], style="bold")
    if len(sweep.cases) <= MOST_ROWS and sweep.curves.curves:
        screen.print(_table(sweep))
    screen.say(f"{name}: {text}" for name, text in sweep.headline_texts().items())
    troubles = sweep.troubles()
    screen.say(troubles[:MOST_LISTED], style="yellow")
    if len(troubles) > MOST_LISTED:
        screen.say([f"... and {len(troubles) - MOST_LISTED:,} more, in {TABLE_FILE}"], style="yellow")
    if has_measured_points and sweep.curves.convention is None:
        screen.say(["The measured points are not drawn, since the slip does not vary"], style="yellow")
    if sweep.folder:
        screen.say([f"Results are in {sweep.folder}"])
        if sweep.counts["unfinished"]:
            screen.say(["Give the same command again to go on."])


def _table(sweep: Sweep) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    convention = sweep.curves.convention
    for heading in ("case", convention.name if convention else "changes", *_COLUMNS):
        table.add_column(heading, justify="right", no_wrap=heading != "changes")
    for number, case in enumerate(sweep.cases, 1):
        if not case.has_steady("drawbar_pull"):
            continue
        first = f"{case.mean(convention.channel):z.3f}" if convention else ", ".join(map(str, case.inputs.values()))
        figures = [
            "{:z.{digits}f} ± {:.{digits}f}".format(*(scale * value for value in steady(case, name)), digits=digits)
            for name, scale, digits in _COLUMNS.values()
        ]
        table.add_row(str(number), first, *figures)
    return table
