"""The physical laws, one small function each. A symmetric tensor is the 6-vector xx, yy, zz, xy, xz, yz."""

from compute.runtime import ti

# Keeps the direction between coincident particles finite; far below any real distance squared.
TINY = 1e-12


@ti.func
def smooth(spline: ti.template(), offset):
    """For a neighbour at `offset`: the kernel's value W, the factor g of its gradient g·offset, and 1/distance².

    Both lack their constant factors, `spline.value_scale` and `spline.slope_scale`, which are applied to the sums.
    """
    square = offset.dot(offset) + TINY
    inverse = ti.rsqrt(square)
    distance = square * inverse
    outer = ti.max(ti.static(spline.support) - distance, 0.0)
    inner = ti.max(ti.static(spline.smoothing) - distance, 0.0)
    outer_square, inner_square = outer * outer, 4 * inner * inner
    return outer_square * outer - inner_square * inner, (outer_square - inner_square) * inverse, inverse * inverse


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
def ramp(value, start, end):
    return ti.min(ti.max((value - start) / (end - start), 0.0), 1.0)


@ti.func
def viscous_factor(relative_velocity, offset, inverse_square, parting_share):
    """Monaghan's artificial viscosity for one pair, as a multiple of its kernel gradient."""
    parting = relative_velocity.dot(offset) * inverse_square
    return ti.min(parting, parting_share * parting)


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


@ti.func
def rotate(quaternion, vector):
    axis = ti.Vector([quaternion[1], quaternion[2], quaternion[3]])
    return vector + 2 * axis.cross(axis.cross(vector) + quaternion[0] * vector)


@ti.func
def turn(quaternion, angle):
    """The orientation after a further small rotation by the vector `angle`, in world axes; third-order accurate."""
    half = angle * (0.5 + angle.dot(angle) / 24)
    axis = ti.Vector([quaternion[1], quaternion[2], quaternion[3]])
    new_axis = axis + quaternion[0] * half + half.cross(axis)
    return ti.Vector([quaternion[0] - half.dot(axis), new_axis[0], new_axis[1], new_axis[2]]).normalized()
