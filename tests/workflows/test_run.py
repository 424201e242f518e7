import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import turbostudy
from turbostudy import InputError, Study

SQUARE = {"a": {"low": 0, "high": 1}, "b": {"low": 0, "high": 1}}


def test_a_study_writes_its_results_in_the_documented_form(project, command):
    project.edit('["morris"]', '["morris", "sobol"]')
    status, output, _ = command("run", project.study)
    assert status == 0
    assert output.endswith(f"{project.out / 'report.html'}\n")
    runs, front = (pd.read_csv(project.out / name) for name in ("runs.csv", "front.csv"))
    columns = ["run", "status", "cause", "exit_angle", "blades", "profile", "efficiency", "mass", "stall_margin"]
    assert list(runs) == list(front) == columns
    assert (front["stall_margin"] >= 0.15).all()
    assert all(call.split()[1].isdigit() for call in project.calls)
    summary = json.loads((project.out / "summary.json").read_text())
    assert summary["surrogates"]["mass"]["r2"] > 0.99
    assert summary["sensitivity"]["mass"]["morris"]["blades"]["mu_star"] == pytest.approx(1.44, rel=0.05)
    assert summary["sensitivity"]["mass"]["sobol"]["blades"]["first"] == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(turbostudy.Result(project.out).models["mass"].predict(runs), runs["mass"], rtol=1e-2)
    assert "12 ok, 0 failed, 0 pending" in command("status", project.study)[1]
    (project.out / "report.html").unlink()
    assert command("report", project.study)[:2] == (0, output)
    assert len(project.calls) == 12


def test_the_optimum_beside_a_failing_region_is_found(tmp_path):
    def bowl(a, b):
        if a > 0.6:
            raise RuntimeError("choked")
        return {"f": (a - 0.55) ** 2 + (b - 0.5) ** 2}

    result = turbostudy.run(Study(variables=SQUARE, evaluator=bowl, optimize={"minimize": "f", "budget": 24}), tmp_path)
    failed = result.runs[result.runs["status"] == "failed"]
    assert set(failed["cause"]) == {"RuntimeError: choked"}
    assert failed["f"].isna().all()
    assert not result.runs.duplicated(["a", "b"]).any()
    assert result.front["f"].item() < 2e-3


def test_with_no_feasible_design_the_closest_is_named(tmp_path):
    goal = {"minimize": "y", "subject_to": "y >= 2", "budget": 9}
    result = turbostudy.run(Study(variables=SQUARE, evaluator=lambda a, b: {"y": a}, optimize=goal), tmp_path)
    assert pd.read_csv(tmp_path / "front.csv").empty
    assert result.summary["optimization"]["closest"]["shortfalls"] == {"y >= 2": pytest.approx(1, abs=0.1)}
    assert "no feasible design" in result.report.read_text()


def test_a_finite_space_ends_when_it_is_used_up(tmp_path):
    variables = {"a": {"levels": [1, 2, 5]}, "b": {"choices": ["x", "y"]}}
    study = Study(variables=variables, evaluator=lambda a, b: {"y": a}, optimize={"maximize": "y", "budget": 12})
    assert len(turbostudy.run(study, tmp_path).runs) == 6


def test_noise_is_given_no_ranking(tmp_path):
    rng = np.random.default_rng(0)
    result = turbostudy.run(Study(variables=SQUARE, evaluator=lambda a, b: {"y": rng.normal(), "c": 1}), tmp_path)
    assert "no skill" in result.summary["sensitivity"]["y"]["withheld"]
    assert "constant" in result.summary["sensitivity"]["c"]["withheld"]


def test_a_morris_design_is_analysed_from_its_own_runs(tmp_path):
    study = Study(variables=SQUARE, evaluator=lambda a, b: {"y": 2 * a + b}, design={"kind": "morris"})
    result = turbostudy.run(study, tmp_path)
    assert not result.runs.duplicated(["a", "b"]).any()
    assert result.summary["sensitivity"]["y"]["morris_source"] == "runs"
    assert result.summary["sensitivity"]["y"]["morris"]["a"]["mu_star"] == pytest.approx(2)


def test_operating_points_derived_responses_and_limits_on_the_baseline(tmp_path):
    study = Study(
        variables=SQUARE,
        evaluator=lambda a, b, speed: {"flow": speed * (1 + a), "loss": speed * b},
        points={"low": {"speed": 1}, "high": {"speed": 3}},
        responses={"loss": {"high": 2.7}, "mean_loss": {"expression": "mean(low.loss, high.loss)"}},
        baseline={"a": 0.5, "b": 0.5},
        optimize={"minimize": "mean_loss", "subject_to": "high.flow == baseline.high.flow +- 5%", "budget": 14},
    )
    result = turbostudy.run(study, tmp_path)
    ok = result.runs[result.runs["status"] == "ok"]
    np.testing.assert_allclose(ok["mean_loss"], 2 * ok["b"])
    assert ((result.runs["b"] > 0.9) == result.runs["cause"].str.contains("physical range")).all()
    assert result.front["high.flow"].item() == pytest.approx(4.5, rel=0.05)
    assert result.front["mean_loss"].item() < 0.5


def test_a_table_is_an_evaluator_that_may_grow_but_not_change(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((20, 2)).round(4), columns=["A [mm]", "b"])
    rows["y"] = rows["A [mm]"] - rows["b"]
    variables = SQUARE | {"a": {"low": 0, "high": 0.1, "unit": "cm", "column": "A"}}

    def run(table, budget):
        table.to_csv(tmp_path / "t.csv", index=False)
        evaluator = {"kind": "table", "file": str(tmp_path / "t.csv")}
        study = Study(variables=variables, evaluator=evaluator, optimize={"maximize": "y", "budget": budget})
        return turbostudy.run(study, tmp_path / "out")

    runs = run(rows[:15], 9).runs
    np.testing.assert_allclose(runs["y"], 10 * runs["a"] - runs["b"], atol=1e-12)
    assert run(rows, 14).front["y"].item() == rows["y"].max()
    with pytest.raises(InputError, match=r"table's y for run \d+ has changed"):
        run(rows.assign(y=1.0), 14)


def test_the_converter_takes_other_units_and_says_why_a_blade_is_impossible(tmp_path):
    variables = {"thickness": {"levels": [0.0012, 0.009], "unit": "m"}}
    runs = turbostudy.run(Study(variables=variables, evaluator={"kind": "torque_converter"}), tmp_path).runs
    runs = runs.set_index("thickness")
    assert runs.loc[0.0012, "stall_torque_ratio"] == pytest.approx(2.14, abs=0.01)
    assert "9 mm thick touch each other" in runs.loc[0.009, "cause"]


def test_the_demo_beats_its_baseline_and_compares_the_models(command, tmp_path):
    assert "torque-converter" in command("demo", "--list")[1]
    assert command("demo")[0] == 0
    result = turbostudy.Result(tmp_path / "torque-converter/study_results")
    objectives = ["stall_torque_ratio", "peak_efficiency"]
    assert (result.front[objectives] > result.runs.loc[0, objectives]).all(axis=1).any()
    for model in result.summary["surrogates"]["peak_efficiency"]["compared"]:
        assert (model["train"]["rows"], model["test"]["rows"]) == (25, 5)
        assert model["test"]["r"] > 0.9
    page = result.report.read_text()
    assert all(text in page for text in ("mean-path model", "fine grid search", "Turbine blade"))


@pytest.mark.parametrize("arguments", [["--help"], ["status", "."]])
def test_help_and_status_import_no_numerical_library(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "turbostudy", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr
