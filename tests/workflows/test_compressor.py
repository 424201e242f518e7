import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from turbostudy.physics.compressor import Compressor, load_closure
from turbostudy.physics.compressor.machine_file import SHIPPED
from turbostudy.physics.torque_converter import Converter

SEVEN = "40,50,60,70,80,90,100"
STUDY = """
[variables]
rotor_exit_angle_tip = { low = -0.05, high = 0.05, unit = "rad" }
rotor_blades = { low = 33, high = 39, step = 1 }

[evaluator]
kind = "compressor"
machine = "nasa_stage37"

[baseline]

[design]
kind = "latin_hypercube"
runs = 4

[sensitivity]
methods = []
"""


def test_map_writes_its_tables_and_says_that_the_machine_was_trained_on(command):
    status, output, _ = command("map", "nasa_stage55", "--speeds", "80,100", "--points", "5")
    assert status == 0 and "learned from this machine" in output
    table = pd.read_csv("nasa_stage55_map/map.csv")
    assert table.groupby("speed_line_pct").size().to_dict() == {80: 5, 100: 5}
    point = table.iloc[7]
    assert Compressor("nasa_stage55").solve(throttle=point["throttle_kg_s"]).pressure_ratio == approx(point["pr"], 1e-4)
    assert "contour" in Path("nasa_stage55_map/report.html").read_text(encoding="utf-8").partition("</main>")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["map", "nasa_stage73"], "did you mean 'nasa_stage3"),
        (["map", "nasa_stage55", "--speeds", "0.9"], "in per cent"),
        (
            ["map", "nasa_two_stage_fan_tp1493", "--points", "200", "--streamlines", "101", "--speeds", SEVEN],
            "over the limit",
        ),
        (["map", "nasa_stage55", "--closure", "svm"], "did you mean 'svr'"),
        (["train", "--closure", "correlations"], "cannot be trained"),
        (["calibrate", "nasa_stage55", "--closure", "svr"], "no constants"),
        (["calibrate", "torque_converter"], "give the measured curve"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(command, arguments, message):
    status, _, errors = command(*arguments)
    assert status == 2 and message in errors and not list(Path().iterdir())


@pytest.mark.parametrize(("closure", "file"), [("corrected", "corrected.json"), ("svr", "svr.npz")])
def test_a_closure_trained_on_a_users_table_runs_in_the_solver(command, shared_data, closure, file):
    table = pd.read_csv(shared_data / "compressors" / "blade_elements.csv").query("stage in (37, 55)")
    table.to_csv("mine.csv", index=False)
    status, output, _ = command("train", "mine.csv", "--closure", closure, "--trials", "8")
    assert status == 0 and "With whole machines held out" in output
    assert list(load_closure(f"mine_closure/{file}").trained_on) == ["37", "55"]
    assert Compressor("nasa_stage37", f"mine_closure/{file}").solve(throttle=11.1).pressure_ratio == approx(2.06, 0.04)


def test_calibrate_lowers_a_compressors_error(command):
    assert command("calibrate", "nasa_stage55", "--closure", "correlations")[0] == 0
    errors = pd.read_csv("nasa_stage55_calibration/comparison.csv")["pressure_rise_error_pct"]
    assert (errors**2).mean() ** 0.5 < 6  # the correlations' is 15
    assert json.loads(Path("nasa_stage55_calibration/calibrated.json").read_text())["trained_on"] == ["Stage 55"]


def test_calibrating_again_starts_from_a_closure_that_has_not_seen_the_test(command):
    shutil.copytree(SHIPPED / "nasa_stage55", "fan")
    first = command("calibrate", "fan")[1].splitlines()[1:3]
    file = Path("fan/machine.toml")
    file.write_text(f'closure = "../fan_calibration/calibrated.json"\n{file.read_text()}')
    assert command("calibrate", "fan")[1].splitlines()[1:3] == first


def test_calibrate_reaches_a_point_at_which_the_reference_converter_has_no_flow(command):
    ratios = [0.01, 0.2, 0.4, 0.6, 0.8, 0.9]  # Zhang and others 2023
    pd.DataFrame({"speed_ratio": ratios, "torque_ratio": [2.155, 1.9, 1.62, 1.345, 1.045, 0.865]}).to_csv("curve.csv")
    status, output, _ = command("calibrate", "torque_converter", "curve.csv")
    assert status == 0 and "torque ratio to 0." in output and "taken to be fixed" in output


def test_calibrate_gives_constants_that_reproduce_a_converter_of_another_size(command):
    ratios = np.linspace(0, 0.8, 9)
    truth = Converter(**Converter().scaled(1.3), exit_angle=36.0).circuit.curve(ratios)
    pd.DataFrame(truth._asdict()).to_csv("curve.csv")
    status, output, _ = command("calibrate", "torque_converter", "curve.csv")
    constants = tomllib.loads(output[output.index("[evaluator.constants]") :])["evaluator"]["constants"]
    found = Converter(**constants).circuit.curve(ratios)
    assert status == 0 and constants["active_diameter"] == approx(325, rel=0.03)
    assert found.k_factor == approx(truth.k_factor, rel=0.01) and found.torque_ratio == approx(truth.torque_ratio, 0.01)


def test_a_study_varies_the_blades_about_the_machine_as_built(command):
    Path("study.toml").write_text(STUDY)
    assert command("run", "study.toml")[0] == 0
    runs = pd.read_csv("study_results/runs.csv")
    baseline = runs.iloc[0]
    assert (runs["status"] == "ok").all() and (baseline["rotor_exit_angle_tip"], baseline["rotor_blades"]) == (0, 36)
    assert baseline["efficiency"] == approx(baseline["peak_efficiency"], abs=5e-4)
    assert baseline["choke_flow"] == approx(20.93, rel=0.02) and runs["pressure_ratio"].std() > 0.005
    Path("study.toml").write_text(STUDY.replace("rotor_blades", "rotor_blade"))
    assert "did you mean 'rotor_blades'" in command("check", "study.toml")[2]
