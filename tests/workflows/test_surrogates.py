import numpy as np
import pandas as pd
import pytest

import turbostudy
from turbostudy.errors import InputError

VARIABLES = {"a": {"low": 0, "high": 1}, "b": {"low": 0, "high": 1}}


def solver(a, b):
    return {"loss": np.sin(9 * a) + b**2, "turning": 3 * np.sin(9 * a) + b}


def run(folder, model, runs=25):
    study = turbostudy.Study(
        variables=VARIABLES,
        evaluator=solver,
        design={"kind": "latin_hypercube", "runs": runs},
        surrogate={"model": model, "folds": 3},
        sensitivity={"methods": []},
    )
    return turbostudy.run(study, out=folder / "out")


def test_a_diverged_value_is_listed_and_stays_off_the_front_but_its_other_responses_count(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    rows["gain"], rows["mass"] = rows["a"] - rows["b"] ** 2, rows["b"] + 1
    rows.loc[4, "gain"] = 4e11
    rows.to_csv(tmp_path / "runs.csv", index=False)
    result = turbostudy.analyze(
        tmp_path / "runs.csv", "a,b", "gain,mass", maximize="gain", suggest=1, out=tmp_path / "o"
    )
    found = result.summary["surrogates"]
    assert found["gain"]["set_aside"] == [{"run": 5, "value": 4e11}]
    assert (found["gain"]["rows"], found["mass"]["rows"]) == (29, 30)
    assert found["gain"]["r2"] > 0.99
    assert result.front["gain"].item() == rows["gain"].drop(4).max()
    assert result.suggestions["gain_predicted"].item() < 1.1
    assert "400000000000.0" in result.runs["cause"][4]
    assert "4e+11 in run 5" in result.report.read_text()


def test_a_jump_between_batches_is_pointed_out(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=["a", "b"])
    rows["power"] = (2 + rows["a"] + rows["b"]) * np.where(rows.index < 20, 4, 1)
    rows.to_csv(tmp_path / "runs.csv", index=False)
    result = turbostudy.analyze(tmp_path / "runs.csv", "a,b", "power", out=tmp_path / "out")
    jump = result.summary["surrogates"]["power"]["jump"]
    assert jump["batch"] == "runs 1 to 20"
    assert jump["inside"] / jump["outside"] == pytest.approx(4, rel=0.05)
    assert "power jumps between batches" in " ".join(result.summary["notes"])


def test_models_are_compared_and_their_fitting_is_drawn(tmp_path):
    models = [
        {"kind": "multi_output_gp", "steps": 20},
        {"kind": "polynomial", "search": "tpe", "trials": 4, "screen": True},
    ]
    result = run(tmp_path, models)
    assert result.summary["surrogates"]["turning"]["model"].startswith("multi_output_gp")
    assert result.models["turning"].predict([[0.5, 0.5]]) == pytest.approx([solver(0.5, 0.5)["turning"]], abs=0.1)
    page = result.report.read_text()
    assert all(title in page for title in ("learned metric", "TPE search", ": screening", "Held-out errors"))


def test_a_table_of_cheap_runs_lifts_a_small_study(tmp_path):
    cheap = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["a", "b"])
    cheap.assign(**{name: 0.8 * each + 1 for name, each in solver(**cheap).items()}).to_csv(tmp_path / "coarse.csv")
    result = run(tmp_path, {"kind": "multi_fidelity", "cheap": str(tmp_path / "coarse.csv")}, runs=7)
    assert result.summary["surrogates"]["loss"]["r2"] > 0.98


def test_missing_cheap_runs_are_refused_before_any_run(tmp_path):
    with pytest.raises(InputError, match="go together"):
        run(tmp_path, "multi_fidelity")
