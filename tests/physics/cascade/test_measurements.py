import numpy as np
import pandas as pd
import pytest

from turbostudy.physics.cascade import BladeSection, BladeToBlade, Inflow, TabulatedSection, correlate
from turbostudy.physics.cascade.correction import Prediction, held_out

DCA = BladeSection("dca", 50, 20, 1.25, 0.08)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def naca(shared_data):
    table = pd.read_csv(shared_data / "cascades" / "naca65_cascade.csv")
    table["exit_angle"] = table.beta1_deg - table.turning_deg_derived
    cases = []
    for row in table.itertuples():
        half = 2 * np.degrees(np.arctan(0.1103 * row.camber_cl0))
        section = BladeSection("naca65", row.stagger_deg + half, row.stagger_deg - half, row.solidity, 0.1)
        cases.append((section, Inflow(row.beta1_deg, 0.085, 245_000)))
    return table, cases


def test_blade_to_blade_follows_the_naca_cascade_tests(naca):
    table, cases = naca
    found = pd.DataFrame([BladeToBlade(section).solve(inflow).performance for section, inflow in cases[::6]])
    assert rms(found.exit_angle - table.exit_angle[::6].to_numpy()) < 1.5
    assert np.median(abs(found.loss / table.loss_derived[::6].to_numpy() - 1)) < 0.2


def test_a_correction_improves_on_the_correlations_for_cascades_that_it_has_not_seen(naca):
    table, cases = naca
    predictions = [Prediction(*case, correlate(*case)) for case in cases]
    plain = pd.DataFrame([each.performance for each in predictions])
    angle, loss = held_out(predictions, table.exit_angle, table.loss_derived, table.cascade.to_numpy(), folds=4)
    assert rms(plain.exit_angle - table.exit_angle) < 2.2
    assert rms(angle - table.exit_angle) < 0.5 * rms(plain.exit_angle - table.exit_angle)
    assert rms(loss - table.loss_derived) < 0.9 * rms(plain.loss - table.loss_derived)


def test_a_compressor_at_reference_incidence_gives_the_check_values():
    result = correlate(DCA, Inflow(50 - 1.043, 0.01, 2.5e5, aspect_ratio=2))
    assert result.exit_angle == pytest.approx(28.044, abs=2e-3)
    assert result.loading == pytest.approx(0.4178, abs=1e-4)
    assert (result.profile_loss, result.secondary_loss) == pytest.approx((0.01537, 0.02192), abs=1e-5)


def test_a_compressor_s_range_narrows_with_mach_number_until_it_chokes():
    result = correlate(DCA, Inflow(50, np.array([0.2, 0.7, 0.8])))
    assert (np.diff(result.high_incidence - result.low_incidence) < 0).all()
    assert (np.diff(result.choke_margin) < 0).all()
    assert np.isnan(correlate(DCA, Inflow(35, 0.85)).loss)


@pytest.mark.parametrize("family", ["dca", "c4", "naca65"])
def test_a_compressor_section_from_points_behaves_as_the_one_that_they_came_from(family):
    section = BladeSection(family, 50, 20, 1.25, 0.08)
    points = section.outline(60)
    tabulated, inflow = TabulatedSection.from_points(points.real, points.imag, family, 1.25), Inflow(50, 0.4)
    for model in (correlate, lambda each, inflow: BladeToBlade(each).solve(inflow).performance):
        assert model(tabulated, inflow).exit_angle == pytest.approx(model(section, inflow).exit_angle, abs=0.7)
        assert model(tabulated, inflow).loss == pytest.approx(model(section, inflow).loss, rel=0.1)
