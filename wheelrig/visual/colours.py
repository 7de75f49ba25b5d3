"""Colour maps, under Chrono's names."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, Normalize, TwoSlopeNorm

from wheelrig.visual.look import Colouring

SAND = "#e3cda0"

_OF_MATPLOTLIB = {
    "BLUE": "Blues",
    "COPPER": "copper",
    "INFERNO": "inferno",
    "JET": "jet",
    "PLASMA": "plasma",
    "RED_BLUE": "RdBu",
}
# Evenly spaced. The first three follow the maps of those names at kennethmoreland.com/color-advice.
_STOPS = {
    "FAST": ("#0e0e78", "#3a5bb8", "#52a4e4", "#8edcee", "#e5f1c4", "#f2c674", "#e2873f", "#c4521f", "#96141e"),
    "BLACK_BODY": ("#000000", "#5b1b16", "#b22222", "#e36905", "#eac412", "#ffffff"),
    "KINDLMANN": ("#000000", "#240675", "#073e96", "#057361", "#089f15", "#70c409", "#fad092", "#ffffff"),
    "BROWN": ("#3b2412", "#8a5a2b", "#d9b380"),
    # Soil at rest looks like soil, and lightness falls steadily from there.
    "SAND": (SAND, "#f3a63c", "#e5602e", "#b82a52", "#711f81", "#26125c"),
}
_LEVELS = 256


def colour_map(colouring: Colouring) -> Colormap:
    """The colours from the lower limit to the upper."""
    name, (low, high) = colouring.colours, colouring.limits
    colours = (
        LinearSegmentedColormap.from_list(name, _STOPS[name]) if name in _STOPS else colormaps[_OF_MATPLOTLIB[name]]
    )
    scale = TwoSlopeNorm(0, low, high) if colouring.zero_in_the_middle and low < 0 < high else Normalize(low, high)
    return ListedColormap(colours(scale(np.linspace(low, high, _LEVELS))))
