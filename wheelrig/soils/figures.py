"""The figures of the virtual tests, and of a fit."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coupling.interface import Array
from wheelrig.output.plots import STYLE
from wheelrig.soils.apparatus import Curve
from wheelrig.soils.calibration import Fit
from wheelrig.soils.probes import Ring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SINKAGE, _SHEAR, _SLIP = ("Sinkage (mm)", 1e3), ("Shear displacement (mm)", 1e3), ("Slip ratio", 1.0)
# Each panel's two axes: the label, and the factor from SI to its unit.
_PANELS = {
    "pressure": (_SINKAGE, ("Pressure (kPa)", 1e-3)),
    "shear_stress": (_SHEAR, ("Shear stress (kPa)", 1e-3)),
    "slip_sinkage": (_SHEAR, _SINKAGE),
    "cone_index": (("Depth of the cone's base (mm)", 1e3), ("Cone index (kPa)", 1e-3)),
    "pull_over_load": (_SLIP, ("Drawbar pull / load", 1.0)),
    "drive_torque": (_SLIP, ("Drive torque (N·m)", 1.0)),
    "sinkage": (_SLIP, _SINKAGE),
}
_PANEL_INCHES = (4.6, 3.5)
MOST_IN_LEGEND = 8

# Draws x and y, in SI units, on the panel of a quantity; a label gives it a new colour and a place in the legend.
Line = Callable[..., None]


def draw_tests(path: Path, title: str, curves: Sequence[Curve]) -> None:
    def draw(line: Line) -> None:
        for curve in curves:
            line(curve.probe.QUANTITY, curve.travel_m, curve.stress_pa, "-", curve.probe.label)
            if isinstance(curve.probe, Ring):
                line("slip_sinkage", curve.travel_m, curve.sinkage_m, "-", curve.probe.label)

    shown = [curve.probe.QUANTITY for curve in curves]
    _save(path, title, shown + ["slip_sinkage"] * (Ring.QUANTITY in shown), draw)


def draw_fit(path: Path, title: str, fit: Fit) -> None:
    def draw(line: Line) -> None:
        for series, fitted in fit.fitted.items():
            line(series.quantity, series.x, series.measured, "s", series.label)
            line(series.quantity, series.x, fitted, ".-")

    _save(path, title, [series.quantity for series in fit.fitted], draw)


def _save(path: Path, title: str, quantities: Iterable[str], draw: Callable[[Line], None]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = [name for name in _PANELS if name in set(quantities)]
    columns = 2 if len(names) == 4 else min(len(names), 3)
    rows = -(-len(names) // columns)
    with rc_context(STYLE):
        figure = Figure(
            figsize=(max(columns, 1.4) * _PANEL_INCHES[0], rows * _PANEL_INCHES[1] + 0.3), layout="constrained"
        )
        panels: dict[str, Axes] = {name: figure.add_subplot(rows, columns, n) for n, name in enumerate(names, 1)}

        def line(quantity: str, x: Array, y: Array, style: str, label: str | None = None) -> None:
            axes, ((_, per_x), (_, per_y)) = panels[quantity], _PANELS[quantity]
            colour = None if label else axes.lines[-1].get_color()
            axes.plot(
                per_x * x,
                per_y * y,
                style,
                color=colour,
                label=label,
                markersize=5,
                markerfacecolor="none" if label else colour,
            )

        draw(line)
        for name, axes in panels.items():
            (x_label, _), (y_label, _) = _PANELS[name]
            axes.set(xlabel=x_label, ylabel=y_label)
            axes.axhline(0, color="k", linewidth=0.6)
            axes.grid(alpha=0.4)
            if len(axes.get_legend_handles_labels()[1]) <= MOST_IN_LEGEND:
                axes.legend(fontsize="small")
        figure.suptitle(title)
        figure.savefig(path, dpi=100, format="png")
