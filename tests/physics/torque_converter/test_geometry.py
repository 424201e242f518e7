import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.errors import RunFailed
from turbostudy.physics.torque_converter import Conic, Converter, Meridian, Torus

TURN = np.linspace(0, np.pi, 2001)
HALF_CIRCLE = Meridian(25 * np.sin(TURN), 90 + 25 * np.cos(TURN))


def test_the_design_curves_check_values():
    curve = Conic(25 * np.pi, 140, 30, -10, 0.5)
    y, _ = curve.at(HALF_CIRCLE.distance)
    assert curve.corner == pytest.approx((43.106, 51.372), abs=1e-3)
    assert curve.scroll_angle(HALF_CIRCLE) == pytest.approx(-15.386, abs=2e-3)
    assert np.hypot(np.diff(HALF_CIRCLE.distance), np.diff(y)).sum() == pytest.approx(100.958, abs=2e-3)


@given(st.floats(90, 160), st.floats(20, 80), st.floats(0.1, 0.9), st.floats(0.1, 0.9))
def test_the_curve_meets_its_ends_and_its_conic_point_and_scroll_inverts(inlet, exit_, share, factor):
    length, slopes = HALF_CIRCLE.length, np.tan(np.radians([inlet - 90, exit_ - 90]))
    curve = Conic(length, inlet, exit_, length * slopes @ [share, 1 - share], factor)
    middle = np.array([length, curve.offset]) / 2
    point = middle + factor * (curve.corner - middle)
    y, slope = curve.at(np.array([0, point[0], length]))
    np.testing.assert_allclose(y, [0, point[1], curve.offset], atol=1e-7)
    np.testing.assert_allclose(slope[[0, 2]], slopes, atol=1e-7)
    solved = Conic.balanced(length, inlet, exit_, factor).with_scroll(HALF_CIRCLE, curve.scroll_angle(HALF_CIRCLE))
    assert solved.offset == pytest.approx(curve.offset, abs=1e-6)


def test_a_straight_blade_is_a_line():
    y, _ = Conic.balanced(10, 135, 135).at(np.linspace(0, 10, 5))
    np.testing.assert_allclose(y, np.linspace(0, 10, 5))


@pytest.mark.parametrize("aspect_ratio", [0.86, 0.92, 1.0])
def test_the_torus_has_its_size_and_a_constant_flow_area(aspect_ratio):
    torus = Torus(250, 84, aspect_ratio, 30, 35, 0.22)
    half = torus.passage(0, 180)
    assert (half.shell.r[0], half.shell.r[-1]) == pytest.approx((125, 42))
    assert 2 * half.shell.z.max() == pytest.approx(83 * aspect_ratio)
    np.testing.assert_allclose(np.pi * (half.shell.r + half.core.r) * half.width, torus.area)
    outer_width = np.hypot(half.shell.z - half.path.z, half.shell.r - half.path.r)
    np.testing.assert_allclose(np.pi * (half.shell.r + half.path.r) * outer_width, torus.area / 2)


def test_the_mapped_blade_keeps_its_angles_on_shell_and_core():
    blade = Converter(shell_inlet_angle=140.0, core_exit_angle=35.0, bias_angle=3.0).turbine
    for wrap, meridian, profile in zip(
        blade.wraps, (blade.passage.shell, blade.passage.core), (blade.shell, blade.core), strict=True
    ):
        angles = 90 + np.degrees(np.arctan(meridian.r * np.gradient(wrap, meridian.distance, edge_order=2)))
        assert angles[[0, -1]] == pytest.approx(profile[:2], abs=0.1)
    assert np.degrees(blade.wraps[1][0] - blade.wraps[0][0]) == pytest.approx(3)


def test_six_parameters_give_eleven_with_the_same_scroll():
    blade = Converter(scroll_angle=-4.0, inlet_radius=116.0, exit_radius=64.0).turbine
    assert blade.scroll_angle == pytest.approx(-4)
    assert blade.passage.path.r[[0, -1]] == pytest.approx([116, 64], abs=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scroll_angle": 120.0}, "scroll angle of 120°; it must lie between"),
        ({"shell_offset": 500.0}, "offset of 500 mm"),
        ({"thickness": 9.0}, "touch each other"),
        ({"inlet_angle": 180.0}, "passes no flow"),
        ({"area_factor": 0.4}, "no room for the core"),
        ({"conic_factor": 1.0}, "conic factor"),
        ({"stator_exit_angle": 30.0}, "stator takes no torque"),
    ],
)
def test_an_impossible_design_says_why(change, cause):
    with pytest.raises(RunFailed, match=cause):
        Converter(**change).circuit.characteristics()
