import runpy

import numpy as np
import pandas as pd
import pytest

import turbostudy


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x1": rng.random(40), "blades": rng.integers(20, 40, 40), "kind": rng.choice(["a", "b"], 40)})
    rows["x2"] = rows["x1"] + 0.05 * rng.random(40)
    rows["gain"] = rows["x1"] + (rows["kind"] == "b") + rows["blades"] / 40
    rows["mass"], rows["rig"], rows["noise"] = rows["blades"] * 2.0, np.arange(40) % 4, rng.normal(size=40)
    rows.to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv"


def test_suggestions_are_distinct_near_the_data_within_limits_and_labelled(table, command, tmp_path):
    goal = ["--maximize", "gain", "--subject-to", "mass <= 70", "--suggest", 3]
    assert command("analyze", table, "--inputs", "x*,blades,kind", "--outputs", "gain", *goal)[0] == 0
    found = pd.read_csv(tmp_path / "runs_results/next.csv")
    assert len(found.drop_duplicates(["x1", "x2", "blades"])) == 3
    assert set(found["status"]) == {"predicted"}
    assert found["blades"].dtype == int
    assert (found["blades"] <= 35).all()
    assert (found["x2"] - found["x1"]).abs().max() < 0.1
    assert (found["gain_low95"] < found["gain_predicted"]).all()
    np.testing.assert_allclose(found["gain_predicted"], found["x1"] + 1 + found["blades"] / 40, atol=0.05)


def test_nothing_is_suggested_from_a_model_without_skill(table, tmp_path):
    result = turbostudy.analyze(table, "x1,blades", "noise", maximize="noise", suggest=2, out=tmp_path / "out")
    assert result.suggestions.empty
    assert "no skill" in " ".join(result.summary["notes"])


def test_rows_are_filtered_and_groups_held_out(table, tmp_path):
    result = turbostudy.analyze(table, "x1,blades", "gain", where="kind == 'a'", group="rig", out=tmp_path / "out")
    assert (pd.read_csv(table)["kind"][result.runs["run"] - 1] == "a").all()
    assert result.summary["surrogates"]["gain"]["r2"] > 0.99
    assert "4-fold" in result.summary["surrogates"]["gain"]["scheme"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--outputs", "gian"], "has no column 'gian'; did you mean 'gain'?"),
        (["--outputs", "kind"], "row 2, column 'kind'"),
        (["--outputs", "x1"], "both an input and an output"),
        (["--outputs", "gain", "--suggest", "2"], "need an objective"),
        (["--outputs", "gain", "--where", "x1 > 5"], "true of no row"),
        (["--outputs", "gain", "--out", "."], "would overwrite it"),
    ],
)
def test_a_mistake_exits_2_with_one_message(table, command, arguments, message):
    status, _, errors = command("analyze", table, "--inputs", "x1", *arguments)
    assert (status, len(errors.splitlines())) == (2, 1)
    assert message in errors


def analyzed(rows, tmp_path, inputs, outputs, **options):
    return turbostudy.analyze(rows, inputs, outputs, out=tmp_path / "out", **options)


def test_a_repeated_design_is_ranked_by_its_mean_and_not_by_its_luckiest_run(tmp_path, command):
    rows = pd.DataFrame({"x": [1, 1, 1, 2, 2, 2], "y": [0.1, 0.5, 0.99, 0.7, 0.8, 0.85]})
    result = analyzed(rows, tmp_path, "x", "y", maximize="y")
    assert result.front[["run", "y"]].to_numpy().tolist() == [[5, 0.8]]
    printed = command("report", tmp_path / "out")[1]
    assert "y 0.7833, as the mean of the 3 runs of its design" in printed
    assert "6 runs of 2 designs" in printed


def test_repeats_never_flatter_the_score(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(np.tile(rng.random((20, 3)), (10, 1)), columns=["a", "b", "y"])
    rows["y"] += 0.001 * rng.normal(size=200)
    assert analyzed(rows, tmp_path, rows.columns[:2], "y").summary["surrogates"]["y"]["r2"] < 0.2


def test_an_objective_may_be_a_formula_and_shares_the_fate_of_a_diverged_part(table, tmp_path):
    rows = pd.read_csv(table)
    rows.loc[3, "gain"] = 1e12
    result = analyzed(rows, tmp_path, "x1,blades,kind", "mass", maximize="min(gain, 9) / mass")
    ratio = (rows["gain"] / rows["mass"]).drop(3)
    assert result.front["run"].tolist() == [ratio.idxmax() + 1]
    assert result.front["min(gain, 9) / mass"].item() == pytest.approx(ratio.max())


def test_a_column_that_was_not_asked_for_shows_that_a_run_diverged(tmp_path):
    x = np.linspace(0, 1, 30)
    rows = pd.DataFrame({"x": x, "efficiency": 0.9 - 0.3 * x**2, "head": 2 + x})
    rows.loc[7, ["efficiency", "head"]] = 0.001, 4e11
    found = analyzed(rows, tmp_path, "x", "efficiency").summary["surrogates"]["efficiency"]
    assert found["set_aside"] == [{"run": 8, "value": 0.001}]
    assert found["r2"] > 0.99


def test_a_repeated_placeholder_in_one_column_is_not_the_best_run(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["a", "b"])
    rows = rows.assign(loss=0.05 + 0.01 * rows["a"], mass=2 + rows["b"])
    rows.loc[rows.nsmallest(3, "a").index, "loss"] = -1
    result = turbostudy.analyze(rows, "a,b", "loss,mass", minimize="loss", out=tmp_path / "out")
    assert result.front["loss"].item() == rows["loss"].nsmallest(4).iloc[-1]


def test_a_table_with_true_and_false_is_predicted_from_its_own_frame(tmp_path, command):
    rows = pd.DataFrame({"a": np.linspace(0, 1, 24), "shroud": np.arange(24) % 2 == 0})
    rows["pi"] = 1.2 + rows["a"] + rows["shroud"]
    result = turbostudy.analyze(rows, "a,shroud", "pi", where="pi > 1.25", out=tmp_path / "out")
    assert len(result.runs) == 23
    assert result.predict(rows)["pi_predicted"].to_numpy() == pytest.approx(rows["pi"], abs=0.01)
    command("export", "out", "model.py")
    assert runpy.run_path(tmp_path / "model.py")["predict"](rows)["pi"] == pytest.approx(rows["pi"], abs=0.01)
