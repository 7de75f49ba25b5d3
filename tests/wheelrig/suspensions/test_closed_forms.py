"""Each template on the bench, against geometry and virtual work."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

G = 9.8
TRAVELS_M = (-0.09, 0.0, 0.04, 0.1)
GENERIC = "GenericWheeledSuspension"
STIFF = {"Stiffness Linear": 1e9, "Damping Linear": 1e4, "Stiffness Rotational": 1e8, "Damping Rotational": 100}
TIEROD_BODY = {"Tierod.Mass": 2, "Tierod.Inertia": [0.02, 0.02, 0.001]}


def hub_force_n(spring_length_m, travel_m, lifted_kg):
    """By virtual work: the designs' spring through its motion ratio, and the weight."""
    motion_ratio = (spring_length_m(travel_m - 1e-6) - spring_length_m(travel_m + 1e-6)) / 2e-6
    return (5000 + 5e4 * (spring_length_m(0.0) - spring_length_m(travel_m))) * motion_ratio + lifted_kg * G


def on_an_arm(share, length_m):
    """The length of a spring 0.4 m long that stands on a level arm, at a share of the way to its tip."""
    return lambda z_m: math.hypot(share * (length_m - math.sqrt(length_m**2 - z_m**2)), 0.4 - share * z_m)


@pytest.mark.parametrize(
    ("template", "changes", "spring_share", "lifted_kg"),
    [
        ("DoubleWishbone", {}, 0.75, 13 + 6 / 2),
        ("DoubleWishbone", TIEROD_BODY, 0.75, 13 + 8 / 2),
        ("DoubleWishboneReduced", {}, 1.0, 13),
    ],
)
def test_a_parallelogram_carries_the_hub_on_a_circle(workshop, template, changes, spring_share, lifted_kg):
    bench = workshop.bench(template, changes)
    for z_m in TRAVELS_M:
        held = bench.hold(z_m)
        assert held.hub_m == approx([0, 0.4 + math.sqrt(0.4**2 - z_m**2), z_m], abs=1e-8)
        assert (held.yaw_rad, held.camber_rad) == approx((0, 0), abs=1e-8)
        assert held.force_n == approx(hub_force_n(on_an_arm(spring_share, 0.4), z_m, lifted_kg), abs=0.01)


@pytest.mark.parametrize("changes", [{}, TIEROD_BODY])
def test_the_rack_steers_through_a_four_bar(workshop, changes):
    bench = workshop.bench("DoubleWishbone", changes)

    def stretch_m(yaw_rad, rack_m):
        return math.dist((-0.12 * math.cos(yaw_rad), 0.7 - 0.12 * math.sin(yaw_rad)), (-0.12, 0.3 + rack_m)) - 0.4

    for rack_m in (-0.06, 0.02, 0.06):
        assert bench.hold(0.0, rack_m).yaw_rad == approx(brentq(stretch_m, -1, 1, args=(rack_m,)), abs=1e-8)


def test_toe_in_steers_right_and_camber_leans_outwards(workshop):
    held = workshop.bench("DoubleWishbone", {"Toe Angle (deg)": 2, "Camber Angle (deg)": 3}).hold(0.05)
    assert np.degrees([held.yaw_rad, held.camber_rad]) == approx([-2, 3])


def test_a_trailing_arm_swings_the_hub_forwards(workshop):
    bench = workshop.bench("SemiTrailingArm")
    for z_m in TRAVELS_M:
        held = bench.hold(z_m)
        assert held.hub_m == approx([0.5 - math.sqrt(0.5**2 - z_m**2), 0.8, z_m], abs=1e-8)
        assert held.force_n == approx(hub_force_n(on_an_arm(0.7, 0.5), z_m, 5 + 6 / 2), abs=0.01)


def test_a_trailing_arm_resists_with_its_moment_about_the_hinge(workshop):
    """The hinge is the arm's own x axis, and the spindle does not turn with the arm."""
    slack = {"Spring.Preload": 0, "Spring.Spring Coefficient": 0, "Shock.Damping Coefficient": 0}
    bench = workshop.bench("SemiTrailingArm", slack, gravity_m_s2=0, lift_m_s=0.01)
    assert bench.lifted(steps=1, step_s=1e-4) * 1e-4 / 0.01 == approx((0.02 + 6 * 0.25**2) / 0.5**2 + 5, rel=1e-6)


def test_a_sloping_swing_arm_keeps_its_length_and_tilts_the_wheel(workshop):
    bench = workshop.bench("SingleWishbone")
    reach_m, slope_rad = math.hypot(0.6, 0.1), math.atan2(-0.1, 0.6)
    for z_m in TRAVELS_M:
        held, angle_rad = bench.hold(z_m), math.asin((z_m - 0.1) / reach_m)
        assert held.hub_m == approx([0, 0.2 + reach_m * math.cos(angle_rad), z_m], abs=1e-8)
        assert (held.yaw_rad, held.camber_rad) == approx((0, slope_rad - angle_rad), abs=1e-8)


def test_a_strut_always_points_at_its_mount(workshop):
    bench, top_m, foot_m = workshop.bench("MacPhersonStrut"), np.array([0, 0.6, 0.55]), np.array([0, 0.65, 0.15])
    for z_m in TRAVELS_M:
        held = bench.hold(z_m, rack_m=0.02)
        foot_now_m = held.place("upright", foot_m)
        assert np.cross(held.place("upright", top_m) - foot_now_m, top_m - foot_now_m) == approx([0, 0, 0], abs=1e-9)
        assert held.place("strut", top_m) == approx(top_m, abs=1e-8)
        assert held.lengths_m["spring"] == approx(math.dist(top_m, foot_now_m))


@pytest.mark.parametrize(
    ("template", "carrier", "outer_key", "links"),
    [
        ("MultiLink", "upright", "Location Upright", ("Lateral", "Trailing Link", "Tierod")),
        ("ThreeLinkIRS", "trailing_arm", "Location Arm", ("Upper Link", "Lower Link")),
    ],
)
def test_links_keep_their_length(workshop, template, carrier, outer_key, links):
    held, design = workshop.bench(template).hold(0.08), workshop.design(template)
    assert held.hub_m[2] == approx(0.08)
    for inner_m, outer_m in ((design[link]["Location Chassis"], design[link][outer_key]) for link in links):
        assert math.dist(inner_m, held.place(carrier, np.array(outer_m))) == approx(math.dist(inner_m, outer_m))


def test_a_bushing_yields_to_its_load_and_its_free_direction_resists(workshop):
    free = dict.fromkeys(STIFF, 0) | {"Stiffness Rotational": 400}
    bushing = STIFF | {"Stiffness Linear": 1e6, "DOF": free}
    changes = {"Trailing Arm.Bushing Data": bushing, "Spring.Spring Coefficient": 0}
    pivot_m = np.array([0.5, 0.65, 0])
    sag_m = workshop.bench("SemiTrailingArm", changes, gravity_m_s2=0).hold(0.0).place("trailing_arm", pivot_m)[2]
    assert sag_m == approx(-0.3 * 5000 / 1e6, rel=0.005)

    changes |= {"Trailing Arm.Bushing Data": STIFF | {"DOF": free}, "Spring.Preload": 0}
    angle_rad = math.asin(0.1 / 0.5)
    held = workshop.bench("SemiTrailingArm", changes, gravity_m_s2=0).hold(0.1)
    assert held.force_n == approx(400 * angle_rad / (0.5 * math.cos(angle_rad)), rel=1e-4)


@pytest.mark.parametrize(
    ("template", "keys"),
    [
        ("DoubleWishbone", ("Upper Control Arm.", "Lower Control Arm.", "Tierod.")),
        ("MacPhersonStrut", ("Control Arm.", "Tierod.")),
        ("SingleWishbone", ("Control Arm.",)),
        ("ThreeLinkIRS", ("Trailing Arm.Chassis", "Upper Link.Chassis", "Upper Link.Arm", "Lower Link.Arm")),
    ],
)
def test_stiff_bushings_act_as_the_joints_that_they_replace(workshop, template, keys):
    common = TIEROD_BODY if "Tierod." in keys else {}
    bushings = {key.replace(".", ".Bushing Data ").strip(): STIFF for key in keys}
    bench = workshop.bench(template, common | bushings)
    ideal, compliant = workshop.bench(template, common).hold(0.06, 0.01), bench.hold(0.06, 0.01)
    assert sum(joint.bushing is not None for joint in bench.linkage.joints) == len(keys) + ("Tierod." in keys)
    assert compliant.hub_m == approx(ideal.hub_m, abs=2e-5)
    assert (compliant.yaw_rad, compliant.camber_rad) == approx((ideal.yaw_rad, ideal.camber_rad), abs=2e-4)
    assert compliant.force_n == approx(ideal.force_n, rel=1e-3)


def test_inertia_in_the_vehicle_frame_is_not_turned(workshop):
    tilted = {"Upper Control Arm.Location Upright": [0, 0.3, 0.5]}  # the arm's z axis is then the chassis's Y
    own = workshop.linkage("DoubleWishbone", tilted).bodies["upper_arm"]
    vehicle = workshop.linkage("DoubleWishbone", tilted | {"Vehicle-Frame Inertia": True}).bodies["upper_arm"]
    assert own.inertia_kg_m2 == approx(np.diag([0.02, 0.04, 0.03]))
    assert vehicle.inertia_kg_m2 == approx(np.diag([0.02, 0.03, 0.04]))


def pillar(workshop, law, **options):
    """The sliding pillar, weightless, on an element of length 0.4 m less the travel."""
    spring = workshop.design(GENERIC)["TSDAs"][0]
    ends = {key: value for key, value in spring.items() if "Coefficient" not in key and key != "Free Length"}
    return workshop.bench(GENERIC, {"TSDAs.0": ends | law}, gravity_m_s2=0, **options)


LINEAR = {"Spring Coefficient": 1e4, "Free Length": 0.45}
STOPS = {"Minimum Length": 0.35, "Maximum Length": 0.42}
CURVE = {"Spring Curve Data": [[-0.1, -3000], [0, -500], [0.05, 0]], "Free Length": 0.4}
DAMPER_CURVE = {"Damping Curve Data": [[-1, -900], [0, 0], [1, 2000]]}
DEGRESSIVE = {"Damping Coefficient": 1000, "Degressivity Compression": 2, "Degressivity Expansion": 6}
MAP = {"Deformation": [0.3, 0.5], "Map Data": [[0, -1000, 0], [1, 1000, 4000]], "Preload": 100}


@pytest.mark.parametrize(
    ("law", "travel_m", "force_n"),
    [
        (LINEAR | {"Preload": 70}, 0.02, 770),
        (LINEAR | STOPS, 0.065, 1150 + 1750),
        (LINEAR | STOPS, -0.05, -4500),
        (LINEAR | {"Minimum Length": 0.35}, 0.065, 1150),
        (CURVE | {"Preload": 70}, 0.02, 1070),
        (CURVE, 0.2, 3000),
        (CURVE | LINEAR | STOPS | {"Free Length": 0.4}, 0.06, 2000 + 1000),
        (MAP | STOPS, 0.15, 100 + 1250),
    ],
)
def test_spring_laws(workshop, law, travel_m, force_n):
    assert pillar(workshop, law).hold(travel_m).force_n == approx(force_n, abs=1e-3)


@pytest.mark.parametrize(
    ("law", "lift_m_s", "force_n"),
    [
        ({"Damping Coefficient": 1000}, 0.5, 500),
        (LINEAR | {"Damping Coefficient": 1000}, 0.5, 1000),
        (DAMPER_CURVE, 0.5, 450),
        (DAMPER_CURVE, -3.0, -2000),
        (CURVE | DAMPER_CURVE, -0.5, 500 - 1000),
        (DEGRESSIVE, 0.5, 250),
        (DEGRESSIVE, -0.5, -125),
        (MAP, -0.5, 100 - 1000),
        (MAP, -2.0, 100 - 5500),
    ],
)
def test_damper_laws(workshop, law, lift_m_s, force_n):
    assert pillar(workshop, law, lift_m_s=lift_m_s).lifted(steps=4, step_s=1e-6) == approx(force_n, abs=1)


ALONG_Y = [1, -1, 0, 0]  # a quarter turn about X brings a joint's z axis to Y
HINGE = {"Joints.0.Type": "Revolute", "Joints.0.Position": [0.5, 0.7, 0], "Joints.0.Rotation": ALONG_Y, "TSDAs": None}
TORSION = {"Name": "bar", "Axis": [0, 1, 0], "Position": [0.5, 0, 0], "Spring Coefficient": 900, "Free Angle": 0}
OWN_BAR = TORSION | {"Mirrored": True, "Body1": "Chassis", "Body2": "slider", "Free Angle": -0.1, "Preload": -20}
ANTI_ROLL_BAR = TORSION | {"Mirrored": False, "Body1": ["slider", "Right"], "Body2": ["slider", "Left"]}


@pytest.mark.parametrize(
    ("bars", "independent", "torque_n_m"),
    [
        ([OWN_BAR], True, lambda angle: 20 + 900 * (angle + 0.1)),
        ([OWN_BAR, ANTI_ROLL_BAR], True, lambda angle: 20 + 900 * (angle + 0.1) + 900 * angle),
        # The right arm hangs between its own bar, which is the left one's mirror image, and the anti-roll bar.
        ([OWN_BAR, ANTI_ROLL_BAR], False, lambda angle: 1.5 * (20 + 900 * (angle + 0.1))),
    ],
)
def test_torsion_bars_on_generic_trailing_arms(workshop, bars, independent, torque_n_m):
    bench = workshop.bench(GENERIC, HINGE | {"RSDAs": bars, "Independent": independent}, gravity_m_s2=0)
    angle_rad = math.asin(0.1 / 0.5)
    assert bench.hold(0.1).force_n == approx(torque_n_m(angle_rad) / (0.5 * math.cos(angle_rad)), rel=1e-6)
    assert bench.linkage.mass_kg == 13 * len(bars)


def test_point_joints_slide_on_what_their_second_body_holds(workshop):
    """Two points on one vertical line of the chassis, and a third on a plane, make a sliding pillar."""
    on_chassis = {"Mirrored": True, "Body1": "slider", "Body2": "Chassis"}
    line = on_chassis | {"Type": "Point Line", "Rotation": [1, 0, -1, 0]}
    joints = [
        line | {"Name": "top", "Position": [0, 0.7, 0.1]},
        line | {"Name": "foot", "Position": [0, 0.7, -0.1]},
        on_chassis | {"Name": "guide", "Type": "Point Plane", "Position": [0.2, 0.7, 0], "Rotation": [1, -1.1, 0, 0]},
    ]
    held = workshop.bench(GENERIC, {"Joints": joints}).hold(0.1)
    # The plane leans, so it steers the pillar as the guide rises.
    lean_rad = 2 * math.atan(1.1) - math.pi / 2
    assert held.yaw_rad == approx(math.asin(0.1 * math.tan(lean_rad) / 0.2), abs=1e-8)
    assert held.camber_rad == approx(0, abs=1e-8)


def test_every_link_and_spring_is_drawn_where_it_is(workshop):
    bench = workshop.bench("DoubleWishbone")
    centres_m = np.array([state["position_m"] for state in bench.mechanism.states])
    drawn = {
        (kind, *map(tuple, np.round(centres_m[list(bodies)] + points_m, 9)))
        for kind, bodies, points_m in bench.corner.segments
    }
    assert ("spring", (0, 0.6, 0.3), (0, 0.6, -0.1)) in drawn
    assert ("damper", (0, 0.6, 0.3), (0, 0.6, -0.1)) in drawn
    assert ("link", (-0.12, 0.3, 0), (-0.12, 0.7, 0)) in drawn
    assert ("link", (0.15, 0.3, 0.1), (0, 0.7, 0.1)) in drawn
    assert ("link", (0, 0.72, 0), (0, 0.8, 0)) in drawn
