"""A wall is drawn slowly away from a bank of sand, which must come to rest at its friction angle."""

import math
from typing import TYPE_CHECKING

import numpy as np

from crm.initial import resting_stress_pa
from crm.model import Material, Numerics, World
from wheelrig.validation import rule
from wheelrig.validation.outcome import Outcome, Row, millimetres
from wheelrig.validation.runs import Found, Runs
from wheelrig.validation.trial import Trial, block, cells, slab

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "Angle of repose"
ANGLES_DEG = (28, 38)
LIMIT_DEG = 3.0
HEIGHT_M = 0.3
# The wall moves at a twentieth of √(g × height), so that the sand's inertia does not flatten the slope.
WALL_M_S, REST_S = 0.085, 1.0
# The slope is fitted between these shares of the height, clear of the toe and the crest.
FITTED = (0.2, 0.8)


def slump(material: Material, numerics: Numerics) -> Found:
    spacing_m, height = numerics.spacing_m, round(HEIGHT_M / numerics.spacing_m)
    # The slope turns about the middle of the face; both its ends stay clear, even if it is a third flatter.
    half = round(0.75 * height / material.static_friction)
    patch = slab(2 * half + numerics.wall_layers, height, numerics)
    wall = block((numerics.wall_layers, patch.sites[1], height + 1), spacing_m, slips_across=(1, 0, 0))
    world = World(material, numerics, patch, rule.EARTH_M_S2, (wall,))
    trial = Trial(world, (half * spacing_m, 0, -height * spacing_m))
    position_m = cells((half, patch.sites[1], height), spacing_m, (0, 0, -height))
    trial.soil.place(0, position_m, resting_stress_pa(world, -position_m[:, 2]))
    trial.velocity_m_s[0] = WALL_M_S
    trial.advance(half * spacing_m / WALL_M_S)
    trial.velocity_m_s[0] = 0
    trial.advance(REST_S)
    x_m, _, z_m = trial.soil.snapshot(0).position_m.T
    return {"x_m": x_m, "z_m": z_m + height * spacing_m}


def _face(x_m: np.ndarray, z_m: np.ndarray, spacing_m: float) -> np.ndarray:
    """The straight line z(x) through the top of each column of the bank, two spacings wide."""
    column = (x_m / (2 * spacing_m)).astype(int)
    # Twice the mean height of its particles, which no stray one moves much.
    tops = np.array([(x_m[column == each].mean(), 2 * z_m[column == each].mean()) for each in np.unique(column)])
    fitted = tops[(tops[:, 1] > FITTED[0] * HEIGHT_M) & (tops[:, 1] < FITTED[1] * HEIGHT_M)]
    return np.polyfit(*fitted.T, 1)


def judge(runs: Runs) -> Outcome:
    spacing_m = 0.00375 if runs.fine else 0.0125
    numerics = rule.numerics(spacing_m)
    banks = {angle: runs.stored(slump, rule.Sand(1700, angle).material(), numerics) for angle in ANGLES_DEG}
    faces = {angle: _face(bank["x_m"], bank["z_m"], spacing_m) for angle, bank in banks.items()}
    found_deg = {angle: math.degrees(math.atan(-face[0])) for angle, face in faces.items()}
    rows = [
        Row.within(f"φ = {angle}°: the slope against φ", found - angle, LIMIT_DEG, "°", f"{found:.1f}°")
        for angle, found in found_deg.items()
    ]

    def draw(figure: "Figure") -> None:
        for axes, (angle, bank) in zip(figure.subplots(1, 2), banks.items(), strict=True):
            slope, intercept_m = faces[angle]
            z_m = np.array([0, HEIGHT_M])
            middle_m = (HEIGHT_M / 2 - intercept_m) / slope
            axes.plot(bank["x_m"], bank["z_m"], ".", color="tan", ms=2)
            axes.plot((z_m - intercept_m) / slope, z_m, label=f"fitted, {found_deg[angle]:.1f}°")
            axes.plot(middle_m - (z_m - HEIGHT_M / 2) / math.tan(math.radians(angle)), z_m, "k", lw=0.8, label="φ")
            axes.set(title=f"φ = {angle}°", xlabel="x (m)", ylabel="z (m)", aspect="equal")

    return Outcome(millimetres(spacing_m), rows, draw)
