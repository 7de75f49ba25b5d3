"""Steady means with their confidence intervals, and peaks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coupling.interface import Array

# Fewer batches leave the variance too uncertain; more gain nothing (Student's t is then within 4 % of its limit).
FEWEST_BATCHES = 4
MOST_BATCHES = 32
# Batches of this many correlation times have means whose variance is underestimated by about 6 %.
CORRELATION_TIMES_PER_BATCH = 8
FEWEST_STEADY_SAMPLES = 2 * FEWEST_BATCHES
NO_POWER_W = 1e-6  # less is round-off


@dataclass(frozen=True)
class Estimate:
    """A channel over the steady window, in the channel's unit."""

    mean: float
    std: float  # scatter of the samples
    ci95: float  # half the width of the 95 % confidence interval of the mean


@dataclass(frozen=True)
class Peak:
    """The extremes of a channel, in its unit."""

    min: float
    min_time_s: float
    max: float
    max_time_s: float


def correlation_time(deviations: Array) -> float:
    """How many samples are worth one independent one, 1 + 2 Σ ρ(lag), for a series of mean zero.

    The sum stops at the first pair of lags that is not positive, beyond which it would only add noise (Geyer's
    initial positive sequence).
    """
    count = len(deviations)
    spectrum = np.fft.rfft(deviations / np.abs(deviations).max(), 2 * count)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[: count - count % 2]
    pairs = covariance.reshape(-1, 2).sum(axis=1) / covariance[0]
    leading = np.logical_and.accumulate(pairs > 0)
    return max(1.0, 2 * float(pairs[leading].sum()) - 1)


def estimate(values: Array) -> Estimate:
    """The mean of evenly spaced samples. Its interval comes from batch means, since neighbours are correlated."""
    from scipy.special import stdtrit

    if values.min() == values.max():
        return Estimate(float(values[0]), 0.0, 0.0)
    mean = float(values.mean())
    deviations = values - mean
    affordable = int(len(values) / (CORRELATION_TIMES_PER_BATCH * correlation_time(deviations)))
    batches = min(max(affordable, FEWEST_BATCHES), MOST_BATCHES)
    batch_means = np.array([batch.mean() for batch in np.array_split(deviations, batches)])
    ci95 = stdtrit(batches - 1, 0.975) * batch_means.std(ddof=1) / np.sqrt(batches)
    return Estimate(mean, float(deviations.std(ddof=1)), float(ci95))


def efficiency(pull_power_w: Array, drive_power_w: Array) -> Estimate:
    """Work done by the pull over work put in; 0 unless the motor drives the wheel.

    The mean of the samples' own ratios would be ruled by the moments when the torque passes through zero. Scatter and
    interval are those of the ratio linearised about the means.
    """
    mean_drive_w = drive_power_w.mean()
    if mean_drive_w <= NO_POWER_W:
        return Estimate(0.0, 0.0, 0.0)
    ratio = pull_power_w.mean() / mean_drive_w
    return estimate(ratio + (pull_power_w - ratio * drive_power_w) / mean_drive_w)


def steady_window(time_s: Array, steady_from_s: float | None) -> slice | None:
    """The later half of the time under constant inputs, the first being left to the wheel to settle.

    None if the inputs vary, or if that half holds too few samples for an interval.
    """
    if steady_from_s is None or not len(time_s):
        return None
    first = int(np.searchsorted(time_s, (steady_from_s + time_s[-1]) / 2))
    return slice(first, len(time_s)) if len(time_s) - first >= FEWEST_STEADY_SAMPLES else None


def steady_state(channels: Mapping[str, Array], window: slice) -> dict[str, Estimate]:
    inside = {name: values[window] for name, values in channels.items() if name != "time"}
    estimates = {name: estimate(values) for name, values in inside.items()}
    pull_power_w = inside["drawbar_pull"] * inside["carrier_speed"]
    return estimates | {"tractive_efficiency": efficiency(pull_power_w, inside["drive_power"])}


def peaks(channels: Mapping[str, Array]) -> dict[str, Peak]:
    """Extremes while measuring, or over the whole run if it never measured. Rows that are not finite are left out."""
    finite = np.logical_and.reduce([np.isfinite(values) for values in channels.values()])
    measured = finite & (channels["measuring"] != 0)
    chosen = measured if measured.any() else finite
    if not chosen.any():
        return {}
    time_s = channels["time"][chosen]
    return {name: _peak(time_s, values[chosen]) for name, values in channels.items() if name != "time"}


def _peak(time_s: Array, values: Array) -> Peak:
    low, high = values.argmin(), values.argmax()
    return Peak(float(values[low]), float(time_s[low]), float(values[high]), float(time_s[high]))
