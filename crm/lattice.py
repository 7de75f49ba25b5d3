"""The cubic spline on the undisturbed lattice: its normalisation, and the stable time step.

Lengths are in spacings, here and in the kernels, so a particle's volume is 1.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from crm.model import Array, Material, Numerics

# Disorder, walls and yielding lower the limit that holds for plane waves on a perfect lattice.
STEP_SAFETY = 0.7
# Nothing may cross more than this share of a spacing in one step.
MAX_TRAVEL = 0.1
# A pair this many smoothing lengths inside the support has 1.7 % of the peak gradient; no closer pair is ever missed.
MISSED_DEPTH = 0.15
# Walls and the surface need more bracing than an endless lattice does.
BRACING_MARGIN = 2.0


def spline(distance: Array, smoothing: float) -> tuple[Array, Array]:
    """Monaghan's cubic spline and minus its slope, each up to a constant factor."""
    outer, inner = np.maximum(2 * smoothing - distance, 0), np.maximum(smoothing - distance, 0)
    return outer**3 - 4 * inner**3, outer**2 - 4 * inner**2


def _sites(smoothing: float) -> tuple[Array, Array]:
    """The lattice sites within the support of the origin, and their distances."""
    reach = math.ceil(2 * smoothing)
    sites = np.indices((2 * reach + 1,) * 3).reshape(3, -1).T - float(reach)
    distance = np.linalg.norm(sites, axis=1)
    within = (distance > 0) & (distance < 2 * smoothing)
    return sites[within], distance[within]


@dataclass(frozen=True)
class Spline:
    """The smoothing kernel, scaled so that on the lattice its values sum to 1 and it differentiates exactly."""

    smoothing: float
    value_scale: float
    slope_scale: float
    own_value: float
    wall_share: float  # the part of the sum that a flat wall gives a particle resting on it
    bulk_divergence: float  # −Σ V r·∇W of the unscaled kernel, to which `free_surface_threshold` refers
    bracing: float  # the stiffness against misfit, per unit pressure
    neighbour_count: int

    @property
    def support(self) -> float:
        return 2 * self.smoothing

    @property
    def sure_reach(self) -> float:
        """Every pair closer than this is in the neighbour lists."""
        return (2 - MISSED_DEPTH) * self.smoothing

    @property
    def least_allowance(self) -> float:
        """How far a resting particle may move between rebuilds: two of these just take a list past the support."""
        return (self.support - self.sure_reach) / 2 + 0.015


def _least_bracing(smoothing: float, weight: Array, slope_scale: float) -> float:
    """What just keeps the lattice from buckling under pressure.

    When alternate rows or planes slide opposite ways, SPH sees no strain, so only the curvature of the kernel acts on
    that zigzag; where it is negative the zigzag grows. Bracing stiffens it by the square of the misfit it causes.
    """
    sites, distance = _sites(smoothing)
    outer, inner = 2 * smoothing - distance, np.maximum(smoothing - distance, 0)
    radial, sideways = slope_scale * (2 * outer - 8 * inner), -slope_scale * spline(distance, smoothing)[1] / distance
    outward = sites / distance[:, None]
    curvature = np.einsum("j,ja,jb->jab", radial - sideways, outward, outward) + sideways[:, None, None] * np.eye(3)
    least = 0.0
    for alternating in np.tril(np.ones((3, 3))):
        slide = 1 - np.cos(math.pi * sites @ alternating)
        softest = np.linalg.eigvalsh(2 * np.einsum("j,jab->ab", slide, curvature))[0]
        least = max(least, float(-softest / (weight @ slide) ** 2))
    return least


@functools.cache
def scaled_spline(smoothing: float) -> Spline:
    sites, distance = _sites(smoothing)
    value, slope = spline(distance, smoothing)
    own_value = 4 * smoothing**3
    total, moment = own_value + value.sum(), (slope * distance).sum()
    return Spline(
        smoothing=smoothing,
        value_scale=float(1 / total),
        slope_scale=float(3 / moment),
        own_value=float(own_value / total),
        wall_share=float(value[sites[:, 2] < 0].sum() / total),
        bulk_divergence=float(3 * moment / total),
        bracing=BRACING_MARGIN * _least_bracing(smoothing, value / total, 3 / moment),
        neighbour_count=len(sites),
    )


def stable_step_s(material: Material, numerics: Numerics, speed_m_s: float = 0.0, mobility: float = 0.0) -> float:
    """The largest safe step of the staggered scheme.

    A plane pressure wave along a lattice axis is an oscillator of frequency ω and damping rate γ, and is stable while
    (ω dt)² + 2 γ dt < 4. `speed_m_s` is that of the fastest body surface. `mobility` is the mass of the layer of
    particles that touch a body, over that body's mass: a light body stiffens the oscillator by 1 + mobility.
    """
    smoothing = numerics.smoothing_ratio
    sites, distance = _sites(smoothing)
    weight = scaled_spline(smoothing).slope_scale * spline(distance, smoothing)[1] / distance
    along = sites[:, 0]
    phase = np.linspace(0.02, math.pi, 64)[:, None] * along
    per_second = math.sqrt(1 + mobility) * material.pressure_wave_speed_m_s / numerics.spacing_m
    frequency = per_second * np.abs(np.sin(phase) @ (weight * along))
    viscosity = numerics.artificial_viscosity * smoothing * material.sound_speed_m_s / numerics.spacing_m
    damping = (1 + mobility) * viscosity * ((1 - np.cos(phase)) @ (weight * (along / distance) ** 2))
    limit_s = float(np.min(4 / (damping + np.sqrt(damping**2 + 4 * frequency**2))))
    return min(STEP_SAFETY * limit_s, MAX_TRAVEL * numerics.spacing_m / speed_m_s if speed_m_s else math.inf)
