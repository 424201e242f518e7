import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.errors import InputError, RunFailed
from turbostudy.physics.cascade import Inflow, TabulatedSection, TurbineSection, correlate, outline, turbine_losses
from turbostudy.physics.cascade.flow import flow_function, subsonic_mach
from turbostudy.physics.gas import dynamic_head

SECTION = TurbineSection()
MEASURED = ("thickness", "leading_edge", "trailing_edge", "wedge_angle", "throat_opening", "back_curvature")


def test_an_outline_has_the_area_curvature_and_thickness_of_an_ellipse():
    angle = np.linspace(0, 2 * np.pi, 401)
    ellipse = 2 * np.cos(angle) + 0.5j * np.sin(angle)
    assert outline.area(ellipse) == pytest.approx(np.pi, rel=1e-4)
    assert outline.curvature(ellipse)[[100, 200]] == pytest.approx([0.5 / 4, 2 / 0.25], rel=0.01)
    assert outline.inscribed_circles(ellipse).radius.max() == pytest.approx(0.5, rel=1e-3)
    assert outline.throat_width(ellipse, 1.7) == pytest.approx(0.7)


@given(st.floats(10, 45), st.floats(-66, -52), st.floats(1.3, 1.8), st.floats(4, 12), st.floats(0.97, 1.0))
def test_a_section_is_smooth_and_has_the_throat_that_was_asked_for(metal_in, metal_out, solidity, unguided, share):
    opening = share * (np.cos(np.radians(metal_out)) - 0.02 * solidity)
    stagger = 0.35 * metal_in + 0.75 * metal_out
    section = TurbineSection(metal_in, metal_out, stagger, solidity, 0.05, 0.02, 20, unguided, opening)
    points = section.outline(301)
    steps = np.diff(points)
    assert abs(np.angle(steps[1:] / steps[:-1], deg=True)).max() < 5
    assert outline.throat_width(points, 1 / solidity) * solidity == pytest.approx(section.throat_opening, rel=3e-3)
    assert section.throat_opening == pytest.approx(opening, rel=0.01)
    assert np.ptp(points.real) == pytest.approx(np.cos(np.radians(stagger)), abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stagger": -60}, "cross|throat lies"),
        ({"opening": 0.7}, "too wide"),
        ({"wedge_angle": 90, "metal_in": 60}, "past"),
    ],
)
def test_a_blade_that_cannot_exist_fails_with_its_cause(changes, cause):
    with pytest.raises(RunFailed, match=cause):
        TurbineSection(**changes).check()


@pytest.mark.parametrize("arrange", [lambda z: z, lambda z: np.roll(z[:-1], 50)[::-1], lambda z: z.conj() + 3 - 2j])
def test_points_in_any_order_scale_and_hand_give_back_the_parameters(arrange):
    points = 37 * arrange(SECTION.outline(70))
    found = TabulatedSection.from_points(points.real, points.imag, "turbine", SECTION.solidity)
    for name in MEASURED:
        assert getattr(found, name) == pytest.approx(getattr(SECTION, name), rel=0.06), name
    assert (found.metal_in, found.metal_out, found.stagger) == pytest.approx((35, -57, -28.2), abs=1.5)


def test_points_out_of_order_are_refused():
    suction, pressure = SECTION.surfaces()
    for points in (np.concatenate([suction, pressure]), suction, np.random.default_rng(0).permutation(suction)):
        with pytest.raises(InputError, match="round"):
            TabulatedSection.from_points(points.real, points.imag, "turbine", 1.5)


def test_the_correlations_give_their_check_values():
    assert turbine_losses.nozzle_loss(-65.0, 0.75) == pytest.approx(0.02895, abs=1e-5)
    assert turbine_losses.impulse_loss(-65.0, 0.75) == pytest.approx(0.12431, abs=1e-5)
    assert turbine_losses.profile_loss(30 / 65, -65.0, 0.75, 0.2, 0.3, 0.7) == pytest.approx(0.02657, abs=1e-5)
    assert turbine_losses.pressure_loss(0.01, 0.7) == pytest.approx(0.01244, abs=1e-5)
    assert turbine_losses.incidence_energy(3.0) == pytest.approx(0.0133, abs=1e-4)


def test_the_fits_follow_the_charts_of_kacker_and_okapuu(shared_data):
    charts = pd.read_csv(shared_data / "cascades" / "kacker_okapuu_profile_loss_charts.csv")
    for kind, rows in charts[charts.pitch_over_chord.between(0.4, 1)].groupby("blade_type"):
        fit = turbine_losses.nozzle_loss if kind == "nozzle" else turbine_losses.impulse_loss
        found = [fit(float(row.exit_angle_deg), row.pitch_over_chord) for row in rows.itertuples()]
        assert np.sqrt(np.mean((found / rows.profile_loss_Yp - 1) ** 2)) < 0.035


@given(st.floats(0.001, 0.999), st.floats(-75, 75))
def test_the_mach_number_is_recovered_from_the_flow(mach, angle):
    assert subsonic_mach(angle, flow_function(angle, mach)) == pytest.approx(mach, rel=1e-5)


def test_a_turbine_conserves_mass_and_its_loss_is_the_sum_of_its_parts():
    result = correlate(SECTION, Inflow(40, np.array([0.1, 0.2, 0.3]), avdr=1.05, aspect_ratio=2))
    for index, mach in enumerate(result.outlet_mach):
        leaving = flow_function(result.exit_angle[index], mach) / (1 + result.loss[index] * dynamic_head(mach))
        assert leaving == pytest.approx(1.05 * result.flow[index], rel=1e-5)
    assert result.loss == pytest.approx(sum(result[1:6]))
    assert (result.secondary_loss > 0.01).all()


def test_a_turbine_chokes():
    result = correlate(SECTION, Inflow(35, exit_mach=np.array([0.6, 1.0, 1.2])))
    assert result.flow[0] < result.flow[1] == pytest.approx(SECTION.throat_opening, rel=0.03)
    assert result.exit_angle[2] > result.exit_angle[1]
    assert result.shock_loss[2] > result.profile_loss[2]
    assert np.isnan(correlate(SECTION, Inflow(35, 0.45))).all()


def test_a_turbine_s_loss_doubles_at_the_ends_of_its_incidence_range():
    design = correlate(SECTION, Inflow(35, exit_mach=0.2))
    ends = correlate(SECTION, Inflow(35 + np.array([design.low_incidence, design.high_incidence]), exit_mach=0.2))
    assert ends.loss == pytest.approx(2 * design.loss, rel=1e-3)
