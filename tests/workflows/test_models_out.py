import runpy

import numpy as np
import openpyxl
import pandas as pd
import pytest

import turbostudy


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    variables = {"gap": {"low": 1, "high": 2, "unit": "mm"}, "profile": {"choices": ["c4", "=1+1"]}}
    study = turbostudy.Study(variables=variables, evaluator=lambda gap, profile: {"loss": gap**2 + (profile == "c4")})
    return turbostudy.run(study, tmp_path_factory.mktemp("results"))


def test_predict_converts_units_carries_other_columns_and_marks_extrapolation(result, command, tmp_path):
    (tmp_path / "new.csv").write_text("part;Gap [cm];profile\n007;0,15;C4\n008;0,5;=1+1\n")
    status, output, _ = command("predict", result.folder, "new.csv", "--to", "found.csv")
    assert status == 0
    assert "1 marked as outside" in output
    found = pd.read_csv(tmp_path / "found.csv", dtype={"part": str})
    assert found["part"].tolist() == ["007", "008"]
    assert found["outside"].tolist() == [False, True]
    assert found["loss_predicted"][0] == pytest.approx(3.25, abs=0.01)
    assert (found["loss_high95"] - found["loss_low95"]).is_monotonic_increasing


def test_predict_reads_the_runs_that_a_study_wrote(result, command):
    assert command("predict", result.folder, result.folder / "runs.csv")[0] == 0
    found = pd.read_csv(result.folder / "predictions.csv")
    np.testing.assert_allclose(found["loss_predicted"], found["loss"], atol=0.01)
    assert not found["outside"].any()


def test_export_writes_the_models_and_a_workbook_of_text_and_numbers(result, command):
    assert command("export", result.folder)[0] == 0
    exported = runpy.run_path(result.folder / "surrogate.py")["predict"](result.runs)
    np.testing.assert_allclose(exported["loss"], result.models["loss"].predict(result.runs), rtol=1e-7)
    assert "int surrogate_predict(" in (result.folder / "surrogate.c").read_text()
    sheet = openpyxl.load_workbook(result.folder / "runs.xlsx")["Runs"]
    assert [cell.value for cell in sheet["D"]] == pytest.approx(["gap (mm)", *result.runs["gap"]])
    assert {(cell.value, cell.data_type) for cell in sheet["E"][1:]} == {("c4", "s"), ("=1+1", "s")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "mine.py"], "already exists"),
        (["export", "model.f90"], "must end in .py or .c"),
        (["predict", "new.csv"], "'naca' is not a choice"),
        (["predict", "new.csv", "--to", "new.csv"], "already exists"),
        (["predict", "new.csv", "--out", "nowhere"], "holds no results"),
    ],
)
def test_a_mistake_exits_2_and_overwrites_nothing(result, command, tmp_path, arguments, message):
    (tmp_path / "mine.py").write_text("mine")
    (tmp_path / "new.csv").write_text("gap,profile\n1.5,naca\n")
    status, _, errors = command(arguments[0], result.folder, *arguments[1:])
    assert status == 2
    assert message in errors
    assert (tmp_path / "mine.py").read_text() == "mine"
