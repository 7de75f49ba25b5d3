"""Each figure of `plots`: an image drawn by Matplotlib, and a Gnuplot script that redraws it from `channels.csv`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from coupling.interface import Array
from wheelrig.output.folder import CHANNELS_FILE
from wheelrig.output.samples import UNITS
from wheelrig.spec.display import Plots

_SIZE_INCHES = (8, 6)
_DOTS_PER_INCH = 100  # Chrono's 800 × 600
_GNUPLOT_ESCAPES = str.maketrans({'"': r"\"", "\\": r"\134", "@": r"\100", "`": r"\140"})


@dataclass(frozen=True)
class _Plot:
    stem: str
    x: str
    y: tuple[str, ...]
    title: str
    y_range: tuple[float, float] | None

    @property
    def x_label(self) -> str:
        return f"{self.x} ({UNITS[self.x]})"

    @property
    def y_label(self) -> str:
        units = ", ".join(dict.fromkeys(UNITS[name] for name in self.y))
        return f"{self.y[0]} ({units})" if len(self.y) == 1 else f"({units})"


def write_plots(folder: Path, plots: Plots, channels: Mapping[str, Array]) -> str | None:
    """Write `plot_<n>` for the n-th figure, or return why there is nothing to plot."""
    chosen = list(_with_known_channels(plots))
    # Measuring never stops once it has started.
    first_row = int(np.count_nonzero(channels["measuring"] == 0)) if plots.measuring_only else 0
    if chosen and first_row == len(channels["time"]):
        hint = " while measuring; `plots.measuring_only: false` plots the whole run" if first_row else ""
        return f"no plots, since no sample was taken{hint}"
    extension = "pdf" if plots.output == "PDF" else "png"
    shown = {name: values[first_row:] for name, values in channels.items()}
    for asked in chosen:
        plot = replace(asked, y_range=asked.y_range or _range_if_constant(np.array([shown[name] for name in asked.y])))
        (folder / f"{plot.stem}.gpl").write_text(_script(plot, extension, first_row), encoding="utf-8", newline="\n")
        _draw(folder / f"{plot.stem}.{extension}", plot, shown)
    return None


def _with_known_channels(plots: Plots) -> Iterator[_Plot]:
    """The specification's notes have already named the unknown ones."""
    for number, figure in enumerate(plots.figures, 1):
        known = tuple(name for name in figure.y if name in UNITS)
        if known and figure.x in UNITS:
            one_line = "".join(letter if letter.isprintable() else " " for letter in figure.title or "")
            yield _Plot(f"plot_{number}", figure.x, known, one_line.strip(), figure.y_range)


def _range_if_constant(values: Array) -> tuple[float, float] | None:
    """Fitted to a prescribed quantity, an axis would show only its round-off."""
    level = float(values.mean())
    if np.ptp(values) < 1e-9 * abs(level):
        return level - 0.05 * abs(level), level + 0.05 * abs(level)
    return None


def _draw(path: Path, plot: _Plot, channels: Mapping[str, Array]) -> None:
    # A Figure made without pyplot needs no display, and leaves the caller's own back end and figures alone.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Titles are plain text. Agg refuses a long, noisy line unless it may draw it in chunks.
    with rc_context({"text.parse_math": False, "text.usetex": False, "agg.path.chunksize": 10_000}):
        figure = Figure(figsize=_SIZE_INCHES, layout="constrained")
        axes = figure.add_subplot(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        for name in plot.y:
            axes.plot(channels[plot.x], channels[name], label=name, linewidth=1.2)
        if plot.y_range:
            axes.set_ylim(plot.y_range)
        axes.ticklabel_format(useOffset=False, useMathText=False)
        axes.grid(alpha=0.4)
        figure.legend(loc="outside lower center", ncols=min(len(plot.y), 3), frameon=False)
        figure.savefig(path, dpi=_DOTS_PER_INCH)


def _script(plot: _Plot, extension: str, first_row: int) -> str:
    width, height = _SIZE_INCHES
    terminals = {
        "png": f"pngcairo noenhanced size {width * _DOTS_PER_INCH},{height * _DOTS_PER_INCH}",
        "pdf": f"pdfcairo noenhanced size {width}in,{height}in",
    }
    curves = (
        f"'{CHANNELS_FILE}' every ::{first_row} using '{plot.x}':'{name}' with lines title '{name}'" for name in plot.y
    )
    lines = [
        f"# In this folder: gnuplot {plot.stem}.gpl",
        "set encoding utf8",
        f"set terminal {terminals[extension]}",
        f"set output '{plot.stem}.{extension}'",
        "set datafile separator ','",
        "set grid",
        "set key opaque",
        f"set title {_quoted(plot.title)}",
        f"set xlabel '{plot.x_label}'",
        f"set ylabel '{plot.y_label}'",
        "set yrange [{}:{}]".format(*plot.y_range or ("*", "*")),
        "plot " + ", \\\n     ".join(curves),
    ]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    """A Gnuplot string that stays text: its escapes are resolved after macros (@) and commands (`) are expanded.

    Single quotes would not do, since Gnuplot 5.4 misreads such a string if it starts with a quote.
    """
    return f'"{text.translate(_GNUPLOT_ESCAPES)}"'
