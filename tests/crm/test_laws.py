"""One element of soil under a prescribed velocity gradient, against closed forms."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from compute.runtime import ti
from crm import laws
from crm.lattice import scaled_spline

BULK_PA, SHEAR_PA = 2e6, 1e6


@ti.kernel
def strain_element(state: ti.types.ndarray(), gradient: ti.math.mat3, steps: int, step_s: float, cohesion_pa: float):
    for _ in range(1):
        stress, void = ti.Vector([state[k] for k in ti.static(range(6))]), state[6]
        for _step in range(steps):
            moduli, friction = ti.Vector([BULK_PA, SHEAR_PA]), ti.Vector([0.4, 0.7])
            # 5 mm grains, 1600 kg/m³, I₀ = 0.03
            stress, void = laws.advance_stress(
                stress, void, gradient, step_s, moduli, friction, 0.2 / 0.03, cohesion_pa
            )
        for k in ti.static(range(6)):
            state[k] = stress[k]
        state[6] = void


def strained(start, gradient, duration_s, cohesion_pa=0.0, steps=2000):
    state = ti.ndarray(float, 7)
    state.from_numpy(np.array(start, np.float32))
    strain_element(state, ti.Matrix(np.array(gradient, float).tolist()), steps, duration_s / steps, cohesion_pa)
    return state.to_numpy()


def confined(pressure_pa):
    return [-pressure_pa] * 3 + [0] * 4


def shear(rate):
    return [[0, 0, rate], [0, 0, 0], [0, 0, 0]]


def test_small_shear_is_elastic():
    assert strained(confined(1e4), shear(1), 1e-3)[4] == pytest.approx(SHEAR_PA * 1e-3, rel=1e-3)


@pytest.mark.parametrize(("rate", "cohesion_pa"), [(0.01, 0), (10, 0), (10, 500), (1000, 0)])
def test_steady_shear_follows_the_friction_law(rate, cohesion_pa):
    inertial = rate * 0.005 * np.sqrt(1600 / 5e3)
    strength_pa = (0.4 + 0.3 * inertial / (0.03 + inertial)) * 5e3 + cohesion_pa
    stress = strained(confined(5e3), shear(rate), 0.05 / rate, cohesion_pa)
    assert stress[4] == pytest.approx(strength_pa, rel=1e-3)
    assert -stress[:3].mean() == pytest.approx(5e3, rel=1e-3)


def test_rigid_rotation_turns_the_stress_with_the_soil():
    spin = np.array([0.3, -0.5, 0.8])
    start = np.array([[-1e4, 500, -800], [500, -8e3, 300], [-800, 300, -9e3]])
    turn = Rotation.from_rotvec(spin).as_matrix()
    voigt = ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])
    stress = strained([*start[voigt], 0], np.cross(np.eye(3), spin), 1.0)
    np.testing.assert_allclose(stress[:6], (turn @ start @ turn.T)[voigt], atol=3)


def test_soil_that_was_pulled_apart_bears_load_only_when_it_has_closed_again():
    opened = strained(confined(2e3), np.eye(3) / 3, 0.011)
    np.testing.assert_allclose(opened, [0] * 6 + [0.010], atol=1e-5)
    assert strained(opened, -np.eye(3) / 3, 0.009)[0] == 0
    assert strained(opened, -np.eye(3) / 3, 0.011)[0] == pytest.approx(-2e3, rel=1e-2)


@pytest.mark.parametrize(
    ("ratio", "neighbours", "divergence"), [(1.0, 26, 3.0602), (1.2, 56, 2.9427), (1.5, 92, 3.0249)]
)
def test_lattice_sums_match_those_known_for_the_cubic_spline(ratio, neighbours, divergence):
    assert scaled_spline(ratio).neighbour_count == neighbours
    assert scaled_spline(ratio).bulk_divergence == pytest.approx(divergence, abs=1e-4)
