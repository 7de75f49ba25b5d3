"""Pull against slip of a VIPER-type wheel on GRC-3, as the traction slope atan(pull/load).

Measured on NASA Glenn's TREC rig; the points are those plotted by Hu et al. 2024 (arXiv 2405.11001, Fig. 4b), from
their plotting script, with the slips rounded. The real bed's density is not known, so three states of it are run.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from wheelrig.validation import nasa
from wheelrig.validation.outcome import Outcome, Row, millimetres
from wheelrig.validation.runs import Runs
from wheelrig.validation.wheels import measure, warnings_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "NASA TREC wheel on GRC-3"
# The repeats at each slip. Their pooled standard deviation is 2.2°.
MEASURED_DEG = {
    0.0: (-1.66,),
    0.05: (8.10,),
    0.1: (13.82, 16.93),
    0.2: (20.12,),
    0.3: (19.86, 22.30),
    0.4: (21.53, 24.90, 23.13),
    0.5: (24.38,),
    0.6: (25.72, 21.76, 25.63),
    0.7: (25.03, 29.75),
    0.8: (31.34, 33.61),
}
COARSE_SLIPS = {"loose": (0.3,), "middle": (0.1, 0.3, 0.6), "dense": (0.3,)}
LIMIT_DEG = 4.0


def judge(runs: Runs) -> Outcome:
    points = [(state, slip) for state in nasa.GRC3 for slip in (MEASURED_DEG if runs.fine else COARSE_SLIPS[state])]
    found = measure(runs, [nasa.on_trec(runs.fine, slip, state) for state, slip in points])
    slope_deg: dict[str, dict[float, float]] = {state: {} for state in nasa.GRC3}
    for (state, slip), means in zip(points, found, strict=True):
        slope_deg[state][slip] = math.degrees(math.atan(means.pull_over_load))
    error_deg = {
        state: {slip: each - float(np.mean(MEASURED_DEG[slip])) for slip, each in curve.items()}
        for state, curve in slope_deg.items()
    }
    bracketed = [error * error_deg["dense"][slip] <= 0 for slip, error in error_deg["loose"].items()]
    count, middle = f"at {sum(bracketed)} of {len(bracketed)} slips", error_deg["middle"]
    worst = max(middle, key=lambda slip: abs(middle[slip]))
    rows = [
        Row.judged("Loose and dense soil bracket the data", sum(bracketed), count, "at all", all(bracketed)),
        Row.within("Middle state: traction slope, mean error", np.abs([*middle.values()]).mean(), LIMIT_DEG, "°"),
        Row.within("Middle state: traction slope, worst error", middle[worst], LIMIT_DEG, "°", f"at slip {worst:g}"),
        warnings_row(found),
    ]

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        measured = np.array([(slip, each) for slip, repeats in MEASURED_DEG.items() for each in repeats])
        axes.plot(*measured.T, "ks", fillstyle="none", label="measured")
        for state, curve in slope_deg.items():
            label = f"{state}, φ = {nasa.GRC3[state].friction_angle_deg:g}°"
            axes.plot(list(curve), list(curve.values()), "o-", label=label)
        axes.set(xlabel="Slip ratio", ylabel="Traction slope (°)")

    return Outcome(millimetres(nasa.spacing_m(runs.fine)), rows, draw)
