import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from turbostudy import Study
from turbostudy.errors import InputError
from turbostudy.physics.cascade import BladeSection, BladeToBlade, Cascade, Inflow, TurbineSection
from turbostudy.studies import examples
from turbostudy.studies.setup import Setup

SOLIDITY = {"solidity": {"low": 1.2, "high": 1.9}}


def evaluator(variables=SOLIDITY, points=None, **keys):
    return Setup(Study(variables=variables, points=points or {}, evaluator={"kind": "cascade", **keys})).evaluator


def test_the_turbine_demo_lowers_the_loss_within_its_limits_and_draws_both_blades(command, tmp_path):
    study = examples.copy("turbine-blade", tmp_path)
    study.write_text(study.read_text().replace("budget = 44", "budget = 24"))
    assert command("run", study)[0] == 0
    folder = study.with_name("study_results")
    baseline, best = pd.read_csv(folder / "runs.csv").iloc[0], pd.read_csv(folder / "front.csv").iloc[0]
    assert best.mean_loss < 0.9 * baseline.mean_loss
    assert best["design.exit_angle"] == pytest.approx(baseline["design.exit_angle"], abs=0.3)
    assert best["design.flow"] == pytest.approx(baseline["design.flow"], rel=0.01)
    assert best["design.area"] == pytest.approx(baseline["design.area"], rel=0.02)
    assert "Surface Mach number" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"constants": {"stager": -30}}, "no parameter 'stager'; did you mean 'stagger'"),
        ({"constants": {"metal_out": 57}}, "metal_out = 57 is outside.*-82 to -20"),
        ({"constants": {"mach": "fast"}}, "must be a number"),
        ({"constants": {"mach": 0.3, "exit_mach": 0.7}}, "keep one"),
        ({"section": "dca", "constants": {"exit_mach": 0.7}}, "a dca cascade has no parameter 'exit_mach'"),
        ({"points": {"off": {"inlet_angle": 95}}}, "operating point 'off': inlet_angle = 95"),
        ({"variables": {"solidity": {"low": 0.1, "high": 2}}}, "the variable 'solidity'"),
        ({"variables": {"stagger": {"low": -30, "high": -20, "unit": "mm"}}}, "cannot be converted"),
        ({"coordinates": "missing.csv"}, "missing.csv"),
    ],
)
def test_mistakes_are_refused_before_any_run(keys, message):
    with pytest.raises(InputError, match=message):
        evaluator(**keys)


def test_angles_may_be_in_radians():
    radians = evaluator({"stagger": {"low": -0.6, "high": -0.4, "unit": "rad"}})
    assert radians.defaults["stagger"] == pytest.approx(np.radians(-28.2))
    assert radians._compute({"stagger": -0.5}) == pytest.approx(Cascade().responses({"stagger": np.degrees(-0.5)}))


def test_coordinates_go_in_and_a_row_of_blades_comes_out(tmp_path):
    section = TurbineSection()
    points = 42 * section.outline()
    pd.DataFrame({"X [mm]": points.real, "Y [mm]": points.imag}).to_csv(tmp_path / "blade.csv", index=False)
    built = evaluator(coordinates=str(tmp_path / "blade.csv"), model="blade_to_blade")
    inputs = {"solidity": section.solidity, "inlet_angle": 35, "chord": 80, "blades": 60}
    expected = BladeToBlade(section).solve(Inflow(35)).performance
    assert built._compute(inputs)["exit_angle"] == pytest.approx(expected.exit_angle, abs=0.1)
    assert built._compute(inputs)["loss"] == pytest.approx(expected.loss, rel=0.03)
    (row,) = built.blade_rows(inputs)
    x, y, z = row.sections[1].T
    assert 2 * np.pi * np.hypot(x, y) / 60 == pytest.approx(0.08 / section.solidity)
    assert np.ptp(z) == pytest.approx(0.08 * np.cos(np.radians(section.stagger)), rel=0.01)


def test_a_table_of_tests_corrects_the_model(tmp_path):
    def simulated_test(solidity, incidence):
        found = Cascade("dca").responses({"solidity": solidity, "incidence": incidence})
        return {"exit_angle": found["exit_angle"] + 2 / solidity, "loss": found["loss"] * (1.3 + 0.02 * incidence)}

    cases = [{"solidity": s, "incidence": i} for s in (1.0, 1.2, 1.4, 1.6, 1.8) for i in (-6, -3, 0, 3, 6)]
    table = pd.DataFrame([case | simulated_test(**case) for case in cases])
    table.to_csv(tmp_path / "tests.csv", index=False)
    built = evaluator(section="dca", measured=str(tmp_path / "tests.csv"))
    found, truth = built._compute({"solidity": 1.3, "incidence": 1.0}), simulated_test(1.3, 1.0)
    assert {name: found[name] for name in truth} == pytest.approx(truth, rel=0.005)
    assert "25 of the 25 points" in built.description

    table.assign(loss=table.loss * 100).to_csv(tmp_path / "tests.csv", index=False)
    with pytest.raises(InputError, match="row 2, column 'loss'"):
        evaluator(section="dca", measured=str(tmp_path / "tests.csv"))


def test_a_compressor_s_pictures_leave_out_what_is_beyond_the_blade_to_blade_range():
    built = evaluator(section="mca")
    slow, fast = ({each.title for each in built.pictures({"A": {"mach": mach, "incidence": 6}})} for mach in (0.4, 1.2))
    assert slow - fast == {"Surface Mach number"}
    assert built._compute({})["max_thickness"] == BladeSection("mca", 45, 15, 1.25, 0.08).thickness


def test_without_openfoam_the_example_says_what_to_install(command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, errors = command("demo", "turbine-blade-openfoam")
    assert status == 2
    assert "apt install openfoam" in errors


@pytest.mark.skipif(not (shutil.which("simpleFoam") or os.environ.get("REQUIRE_OPENFOAM")), reason="needs OpenFOAM")
def test_openfoam_converges_conserves_mass_and_agrees_with_the_blade_to_blade_calculation(command, tmp_path):
    study = examples.copy("turbine-blade-openfoam", tmp_path)
    setup = Setup(Study.from_file(study))
    setup.evaluator.prepare(tmp_path / "results", here=True)
    outcome = setup.evaluator.evaluate(task := setup.task(1, "design", setup.baseline))
    assert outcome.status == "ok", outcome.cause
    found = json.loads((setup.evaluator.run_folder(task) / "results.json").read_text())
    expected = BladeToBlade(TurbineSection()).solve(Inflow(35, exit_mach=0.1, turbulence=10)).performance
    assert found["mass_imbalance"] < 1e-5
    assert found["drift"] < 1e-3
    assert found["exit_angle"] == pytest.approx(expected.exit_angle, abs=1)
    assert found["loss"] == pytest.approx(expected.loss, rel=0.15)
