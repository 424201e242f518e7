import numpy as np
import pandas as pd
import pytest

from turbostudy.studies import examples
from turbostudy.workflows.papers import comparison_protocol as protocol


@pytest.fixture
def demo(tmp_path):
    return examples.copy("cascade-mogp", tmp_path)


def edit(file, **keys):
    lines = [line for line in file.read_text().splitlines() if line.split(" = ")[0] not in keys]
    file.write_text("\n".join([*lines, *(f"{key} = {value}" for key, value in keys.items())]))


def test_the_demo_ranks_all_eight_models_on_random_splits_and_on_whole_rows(demo, command):
    pd.read_csv(table := demo.with_name("stators.csv"))[::6].to_csv(table, index=False)
    edit(demo, samples=[50], repeats=1, components=[1], layers=[[4]], losses=["mse", "mae"])
    status, output, _ = command("demo", "cascade-mogp")
    assert status == 0
    assert "Each family held out" in output
    scores = pd.read_csv(demo.with_name("demo_results") / "scores.csv")
    assert scores.model.nunique() == 9
    assert (scores.MAE <= scores.RMSE).all()
    page = (demo.with_name("demo_results") / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("are private", "Correlation matrix", "Metric of mvdr"))


@pytest.mark.parametrize(
    ("keys", "message"), [({"samples": [400]}, "20 to 332"), ({"inputs": ["stager"]}, "did you mean 'stagger'")]
)
def test_mistakes_in_the_demo_file_are_refused(demo, command, keys, message):
    edit(demo, **keys)
    status, _, errors = command("demo", "cascade-mogp")
    assert status == 2
    assert message in errors


def test_a_variant_is_picked_by_its_validation_error_and_scored_by_its_test_error():
    records = pd.DataFrame({"setting": ["a", "b"], "validation": [1.0, 2.0], "RMSE": [5.0, 0.1]})
    assert protocol.ranking(records.assign(samples=50, repeat=0, model="M")).RMSE.tolist() == [5.0]


def test_a_group_is_predicted_from_the_others_alone():
    y = pd.DataFrame({"a": [0.0, 0, 3, 3], "b": [0.0, 0, 4, 4]})
    scores = protocol.groups_held_out(protocol.Variant("mean", "", None), y, y, pd.Series(list("ppqq")))
    assert scores == pytest.approx({"RMSE": np.sqrt(12.5), "MAE": 3.5, "RMSE of a": 3, "RMSE of b": 4})


def test_the_shipped_rows_are_the_measured_stators(demo, shared_data):
    elements = pd.read_csv(shared_data / "compressors" / "blade_elements.csv").query("is_rotor == 0")
    shipped = pd.read_csv(demo.with_name("stators.csv"))
    assert shipped[["inlet_angle", "loss", "mvdr"]].to_numpy() == pytest.approx(
        elements[["beta_in_deg", "loss_coeff", "mvdr"]].to_numpy()
    )
