"""The soil's laws at one node (Wong, Theory of Ground Vehicles, chapter 2)."""

from compute.runtime import ti


@ti.func
def bekker_modulus(bekker, inverse_width):
    """k_c / b + k_φ. Fitted values of k_c can be negative, and the soil under a very small footprint cannot pull."""
    return ti.max(bekker[0] * inverse_width + bekker[1], 0.0)


@ti.func
def compress(sinkage, plastic, modulus, exponent, stiffness):
    """The pressure and the new plastic sinkage: elastic, until it meets Bekker's curve p = k zⁿ."""
    pressure, remaining = stiffness * (sinkage - plastic), plastic
    bekker = modulus * sinkage**exponent
    if pressure > bekker:
        pressure, remaining = bekker, sinkage - bekker / stiffness
    return pressure, remaining


@ti.func
def capped(stress, limit):
    size = stress.norm()
    return stress * ti.select(size > limit, limit / size, 1.0)


@ti.func
def shear(stress, path, slip, pressure, strength, stiffness):
    """The shear stress after a slip, the most that it could be, and the new shear path.

    It sticks, elastically, below Janosi and Hanamoto's τ = (c + p tan φ)(1 − exp(−j / K)). Only sliding adds to the
    path j, so that a vibration does not strengthen the soil.
    """
    longer = path + slip.norm()
    limit = (strength[0] + pressure * strength[1]) * (1 - ti.exp(-longer / strength[2]))
    trial = stress - stiffness * slip
    return capped(trial, limit), limit, ti.select(trial.norm() > limit, longer, path)
