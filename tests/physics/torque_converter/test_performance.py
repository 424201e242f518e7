from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.physics.torque_converter import Circuit, Converter, MeasuredCurve, Row, calibrate
from turbostudy.physics.torque_converter.calibration import BLADE_ANGLES, LOSS_CONSTANTS

TEXTBOOK = Circuit(
    pump=Row.ideal((0.065, 0.115), (-35, 0), 0.2),
    turbine=Row.ideal((0.115, 0.065), (50, -60), 0.2),
    stator=Row.ideal((0.065, 0.065), (-20, 60), 0.2),
    area=0.01,
    diameter=0.25,
)


def test_the_mean_paths_check_values():
    curve = TEXTBOOK.curve([0, 0.5, 0.8])
    np.testing.assert_allclose(curve.velocity, [10.687, 7.671, 4.877], atol=1e-3)
    np.testing.assert_allclose(curve.pump_torque, [143.99, 125.76, 93.15], atol=1e-2)
    np.testing.assert_allclose(curve.torque_ratio, [2.536, 1.674, 1.176], atol=1e-3)
    np.testing.assert_allclose(curve.k_factor, [166.7, 178.3, 207.2], atol=0.1)
    np.testing.assert_allclose(curve.torque_factor, [0.00391, 0.00341, 0.00253], atol=1e-5)
    assert TEXTBOOK.coupling_speed_ratio() == pytest.approx(0.8987, abs=1e-4)


@given(st.floats(130, 155), st.floats(25, 50), st.floats(-4, 4), st.integers(20, 36))
def test_torque_and_energy_are_conserved_and_the_stator_freewheels(inlet, exit_, bias, blades):
    circuit = Converter(inlet_angle=inlet, exit_angle=exit_, bias_angle=bias, blades=blades).circuit
    curve, found = circuit.curve(np.linspace(0, 0.93, 94)), circuit.characteristics()
    np.testing.assert_allclose(curve.pump_torque + curve.turbine_torque + curve.stator_torque, 0, atol=1e-9)
    np.testing.assert_allclose(curve.pump_torque * 2000 * np.pi / 30 * (1 - curve.efficiency), curve.lost_power)
    coupled = curve.speed_ratio > found["coupling_speed_ratio"]
    np.testing.assert_allclose(curve.torque_ratio[coupled], 1)
    assert 0 <= found["peak_efficiency"] - curve.efficiency[~coupled].max() < 0.005


def test_torque_goes_with_speed_squared_and_the_ratios_stay():
    slow, fast = (Converter(pump_speed=rpm).circuit.curve([0.2, 0.6]) for rpm in (1000.0, 3000.0))
    np.testing.assert_allclose(fast.pump_torque, 9 * slow.pump_torque)
    np.testing.assert_allclose(fast.torque_ratio, slow.torque_ratio)


def test_calibration_recovers_known_loss_constants():
    ratios = np.linspace(0, 0.8, 41)
    truth = Converter(friction_factor=0.07, shock_factor=1.1).circuit.curve(ratios)
    fit = calibrate(Converter(), MeasuredCurve(ratios, truth.torque_ratio, truth.k_factor))
    assert fit.fitted == pytest.approx({"friction_factor": 0.07, "shock_factor": 1.1}, rel=0.03)


def test_calibration_takes_whole_numbers_and_a_torque_factor():
    ratios = np.linspace(0, 0.8, 41)
    truth = Converter(stator_exit_angle=145.0).circuit.curve(ratios)
    curve = MeasuredCurve(ratios, truth.torque_ratio, np.nan * ratios, truth.torque_factor)
    fit = calibrate(Converter(stator_exit_angle=150), curve, ["stator_exit_angle"])
    assert fit.fitted["stator_exit_angle"] == pytest.approx(145, abs=0.1) and fit.k_factor_error < 0.002


def measured(shared_data, source):
    rows = pd.read_csv(shared_data / "converters/literature_curves.csv").query(
        "source == @source and kind == 'measured'"
    )
    capacity = rows["capacity"].to_numpy()
    k_factor = capacity if source == "nadeem2020" else capacity**-0.5
    return MeasuredCurve(rows["speed_ratio"].to_numpy(), rows["torque_ratio"].to_numpy(), k_factor)


@pytest.mark.parametrize("source", ["zhang2023", "guo2021", "ran2021", "nadeem2020"])
def test_the_model_can_match_each_measured_converter(shared_data, source):
    start = replace(Converter(), shock_factor=1.0)
    fit = calibrate(
        start, measured(shared_data, source), BLADE_ANGLES + LOSS_CONSTANTS, same_size=source == "nadeem2020"
    )
    assert fit.torque_ratio_error < 0.02
    assert fit.k_factor_error < 0.04


def test_the_reference_converter_follows_its_measured_curve(shared_data):
    curve = measured(shared_data, "guo2021")
    np.testing.assert_allclose(Converter().circuit.curve(curve.speed_ratio).torque_ratio, curve.torque_ratio, rtol=0.02)
