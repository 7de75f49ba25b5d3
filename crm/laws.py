"""The physical laws, one small function each. A symmetric tensor is the 6-vector xx, yy, zz, xy, xz, yz."""

from compute.backends import backend
from compute.runtime import ti

# Keeps the direction between coincident particles finite; far below any real distance squared.
TINY = 1e-12

# PPST treats particles as spheres of one particle's volume, and never shifts by more than a share of the speed.
PPST_DIAMETER = 1.241
PPST_RANGE = 1.25 * PPST_DIAMETER
PPST_LIMIT = 0.05
# It would push a free surface outward, so it fades out as the kernel sum falls through these values.
PPST_INTERIOR = (0.88, 0.97)

MOST_MISFIT = 0.05


@ti.func
def positive_part(value):
    return ti.select(value > 0, value, 0.0)


@ti.func
def smooth(spline: ti.template(), offset):
    """For a neighbour at `offset`: the kernel's value W, the factor g of its gradient g·offset, and 1/distance.

    Both lack their constant factors, `spline.value_scale` and `spline.slope_scale`, which are applied to the sums.
    """
    square = offset.dot(offset) + TINY
    inverse = ti.rsqrt(square)
    distance = square * inverse
    if ti.static(backend().on_cpu):
        # A CPU has no quick reciprocal root at full precision, and would divide twice.
        distance = ti.sqrt(square)
        inverse = 1 / distance
    outer = positive_part(ti.static(spline.support) - distance)
    inner = positive_part(ti.static(spline.smoothing) - distance)
    outer_square, inner_square = outer * outer, 4 * inner * inner
    return outer_square * outer - inner_square * inner, (outer_square - inner_square) * inverse, inverse


@ti.func
def traction(stress, direction):
    x, y, z = direction
    return ti.Vector(
        [
            stress[0] * x + stress[3] * y + stress[4] * z,
            stress[3] * x + stress[1] * y + stress[5] * z,
            stress[4] * x + stress[5] * y + stress[2] * z,
        ]
    )


@ti.func
def isotropic(value):
    return ti.Vector([value, value, value, 0.0, 0.0, 0.0])


@ti.func
def trace(tensor):
    return tensor[0] + tensor[1] + tensor[2]


@ti.func
def shear_magnitude(deviator):
    """√(s:s / 2)."""
    squares = deviator * deviator
    return ti.sqrt(0.5 * (squares[0] + squares[1] + squares[2]) + squares[3] + squares[4] + squares[5])


@ti.func
def ppst_push(coefficients, distance):
    """Positive from a neighbour that overlaps, and weakly negative from one that is just clear."""
    overlap = 1 - distance * (1 / PPST_DIAMETER)
    push = ti.select(overlap > 0, coefficients[0], coefficients[1]) * ti.select(overlap > -0.1, overlap, -0.1)
    return ti.select(distance < PPST_RANGE, push, 0.0)


@ti.func
def ppst_shift(crowding, packing, shear_speed):
    """It goes by the speed at which neighbours shear past, not the particle's own: moving as one disorders nothing."""
    interior = ti.math.clamp((packing - PPST_INTERIOR[0]) / (PPST_INTERIOR[1] - PPST_INTERIOR[0]), 0.0, 1.0)
    return crowding * (interior * shear_speed * ti.min(PPST_LIMIT / crowding.norm(TINY), 1.0))


@ti.func
def viscous_factor(relative_velocity, offset, inverse_distance, parting_share):
    """Monaghan's artificial viscosity for one pair, as a multiple of its kernel gradient."""
    parting = relative_velocity.dot(offset) * inverse_distance * inverse_distance
    return ti.select(parting > 0, parting_share, 1.0) * parting


@ti.func
def advance_misfit(misfit, increment):
    """It slips past a small limit, so that bracing holds still soil but is no strength to speak of."""
    trial = misfit + increment
    return trial * ti.min(MOST_MISFIT / trial.norm(TINY), 1.0)


@ti.func
def bracing(spline: ti.template(), stress, misfit):
    """In Pa: what resists the zigzags that SPH sees as no strain, and that pressure would otherwise make grow."""
    return ti.static(-spline.bracing / 3) * trace(stress) * misfit


@ti.func
def jaumann_rotation(stress, gradient):
    """Ωσ − σΩ, where Ω is the antisymmetric part of the velocity gradient."""
    xx, yy, zz, xy, xz, yz = stress
    spin_xy = 0.5 * (gradient[0, 1] - gradient[1, 0])
    spin_xz = 0.5 * (gradient[0, 2] - gradient[2, 0])
    spin_yz = 0.5 * (gradient[1, 2] - gradient[2, 1])
    return ti.Vector(
        [
            2 * (xy * spin_xy + xz * spin_xz),
            2 * (yz * spin_yz - xy * spin_xy),
            -2 * (xz * spin_xz + yz * spin_yz),
            (yy - xx) * spin_xy + yz * spin_xz + xz * spin_yz,
            (zz - xx) * spin_xz + yz * spin_xy - xy * spin_yz,
            (zz - yy) * spin_yz - xz * spin_xy - xy * spin_xz,
        ]
    )


@ti.func
def strain_rate(gradient):
    return ti.Vector(
        [
            gradient[0, 0],
            gradient[1, 1],
            gradient[2, 2],
            0.5 * (gradient[0, 1] + gradient[1, 0]),
            0.5 * (gradient[0, 2] + gradient[2, 0]),
            0.5 * (gradient[1, 2] + gradient[2, 1]),
        ]
    )


@ti.func
def friction_coefficient(friction, inertial_scale, shear_rate, pressure):
    """μ(I) = μs + (μ2 − μs) I / (I0 + I), with I = γ̇ d √(ρ/p) (Jop, Forterre and Pouliquen 2006)."""
    inertia = inertial_scale * shear_rate
    return friction[0] + (friction[1] - friction[0]) * inertia / (inertia + ti.sqrt(pressure) + TINY)


@ti.func
def advance_stress(stress, void, gradient, step, moduli, friction, inertial_scale, cohesion):
    """One hypoelastic step with the Jaumann rate, returned to the yield cone. Gives the stress and the void strain.

    Soil bears no tension. What it expands beyond zero pressure is kept as void, and must close before pressure returns;
    forgetting it would make stirred soil swell without end.
    """
    rate = strain_rate(gradient)
    distortion = rate - isotropic(trace(rate) / 3)
    turned = stress + step * jaumann_rotation(stress, gradient)
    old_pressure = -trace(turned) / 3
    trial_pressure = old_pressure - moduli[0] * (step * trace(rate) + void)
    trial_deviator = turned + isotropic(old_pressure) + 2 * moduli[1] * step * distortion
    pressure = ti.max(trial_pressure, 0.0)
    strength = friction_coefficient(friction, inertial_scale, 2 * shear_magnitude(distortion), pressure) * pressure
    scale = ti.min((strength + cohesion) / (shear_magnitude(trial_deviator) + TINY), 1.0)
    return scale * trial_deviator - isotropic(pressure), (pressure - trial_pressure) / moduli[0]
