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
