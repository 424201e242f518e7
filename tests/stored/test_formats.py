"""What a release stored opens in every later one. The folders beside this file are never edited."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import turbostudy
from turbostudy.studies.setup import Setup


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "study")


def test_stored_models_predict_as_they_did(stored):
    expected = pd.read_csv(stored / "expected.csv")
    found = turbostudy.Result(stored / "results").predict(expected)
    for name in ("gain_predicted", "gain_high95"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-5)


def test_stored_results_are_drawn_again(stored, command):
    assert command("report", stored / "results")[0] == 0
    assert "A study stored in format" in (stored / "results/report.html").read_text()


def test_a_stored_journal_resumes_with_all_its_runs(stored):
    before = turbostudy.Result(stored / "results").runs
    study = stored / "study.toml"
    study.write_text(study.read_text().replace("budget = 14", "budget = 15"))
    after = turbostudy.run(study, stored / "results").runs
    assert len(after) == 15
    assert after[:14].equals(before)


@pytest.mark.parametrize("digest", ["8fc11187ae92641f", "ab3213c19bb6ab0f"], ids=["3.11", "3.15"])
def test_code_is_known_again_whichever_python_began_the_study(tmp_path, digest):
    """The digests are those that 0.1.0 stored for this file."""
    (tmp_path / "model.py").write_text('import math\ndef f(x):\n    return {"y": math.sin(x)}\n')
    evaluator = {"kind": "python", "function": f"{tmp_path}/model.py:f"}
    built = Setup(turbostudy.Study(variables={"x": {"low": 0, "high": 1}}, evaluator=evaluator)).evaluator
    assert built.reconcile({"the function's name": "f", "the code": [digest]}, []) == []
    with pytest.raises(turbostudy.InputError, match="the code has changed"):
        built.reconcile({"the function's name": "f", "the code": [digest[::-1]]}, [])
