import pandas as pd
import pytest

import turbostudy
from turbostudy import InputError
from turbostudy.studies.run_table import run_table
from turbostudy.workflows import report

STUDY = """
[variables]
angle = { low = 20, high = 35, unit = "deg" }
profile = { choices = ["=c4", "dca"] }
[evaluator]
kind = "manual"
[responses]
eta = {}
drop = { unit = "kPa" }
[design]
kind = "latin_hypercube"
runs = 6
[optimize]
maximize = "eta"
budget = 9
batch = 2
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


@pytest.fixture
def tell(study, monkeypatch):
    """Tells a frame, a text or a folder, and gives the counts and the runs, without the analysis."""
    monkeypatch.setattr(report, "conclude_study", lambda setup, journal: run_table(setup, journal).frame)

    def call(results, **options):
        path = study.with_name("results.csv")
        if isinstance(results, pd.DataFrame):
            results.to_csv(path, index=False, **options)
        elif isinstance(results, str):
            path.write_text(results)
        receipt = turbostudy.tell(study, path if isinstance(results, str | pd.DataFrame) else results)
        return +receipt.counts, receipt.result.set_index("run")

    return call


def solved(sheet):
    return sheet.assign(**{"eta": 0.9 - (sheet["angle [deg]"] - 27) ** 2 / 777, "drop [kPa]": sheet["run"] / 7})


def test_a_study_is_run_to_its_budget_through_workbooks(study, command, tmp_path):
    assert "turbostudy ask" in command("run", study)[2]
    sizes = []
    while "No design is left" not in command("ask", study, "--to", "sheet.xlsx")[1]:
        sheet = pd.read_excel(tmp_path / "sheet.xlsx", engine="openpyxl")
        sizes.append(len(sheet))
        solved(sheet)[::-1].to_excel(tmp_path / "sheet.xlsx", index=False, engine="xlsxwriter",
                                     engine_kwargs={"options": {"strings_to_formulas": False}})  # fmt: skip
        assert "would be overwritten" in command("ask", study, "--to", "sheet.xlsx")[2]
        assert f"{len(sheet)} new" in command("tell", study, "sheet.xlsx")[1]
    assert sizes == [6, 2, 1]
    assert turbostudy.Result(tmp_path / "study_results").front["angle"].item() == pytest.approx(27, abs=1)


def test_results_come_back_rounded_shuffled_partial_and_corrected(study, tell):
    sheet = solved(turbostudy.ask(study))
    assert turbostudy.ask(study)["run"].tolist() == sheet["run"].tolist()
    assert tell(sheet[["run", "eta"]][:2])[0] == {"incomplete": 2}
    assert turbostudy.ask(study)["eta"].notna().sum() == 2
    counts, runs = tell(sheet.round({"angle [deg]": 1})[::-2], sep=";", decimal=",")
    assert (counts, (runs["status"] == "ok").sum()) == ({"new": 3}, 3)
    counts, runs = tell("run,drop [Pa],status\n1,500,\n3,,failed\n4,2000,ok\n5,#DIV/0!,\n")
    assert counts == {"new": 3, "corrected": 1}
    assert runs["status"].tolist() == ["ok", "ok", "failed", "ok", "failed", "ok"]
    assert runs.loc[[1, 4], "drop"].tolist() == [0.5, 2]
    assert runs["angle"].tolist() == sheet["angle [deg]"].tolist()
    assert (tell(sheet)[1]["status"] == "ok").all()
    journal = study.with_name("study_results") / "journal.jsonl"
    before = journal.read_bytes()
    assert tell(sheet)[0] == tell(sheet, float_format="%.9g")[0] == {"already known": 6}
    assert tell(sheet.drop(columns="run").round({"angle [deg]": 2}))[0] == {"already known": 6}
    assert journal.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("run,eta,drop\n1,0.9,1\n77,0.9,1\n", "row 3: '77' is not a run"),
        ("run,angle,eta,drop\n1,19.5,0.9,1\n", "row 2: angle is '19.5', but run 1 has"),
        ("run,eta,drop\n1,0.9,1\n1,0.8,1\n", "gives run 1 twice"),
        ("run,eta,drop\n1,0.9,1\n2,0.9x,1\n", "row 3, column 'eta'"),
        ("run,eta,drop [m]\n1,0.9,1\n", "cannot be converted"),
        ("eta,drop\n0.9,1\n", "needs a column 'run'"),
    ],
)
def test_a_faulty_file_is_refused_whole(study, tell, text, complaint):
    turbostudy.ask(study)
    with pytest.raises(InputError, match=complaint):
        tell(text)
    assert len(turbostudy.ask(study)) == 6


def test_runs_handed_out_outlive_an_edit(study):
    first = turbostudy.ask(study)
    study.write_text(STUDY.replace("budget = 9", "budget = 20").replace("high = 35", "high = 30"))
    assert turbostudy.ask(study).equals(first)


def test_operating_points_are_told_by_row_or_by_column(study, tell):
    study.write_text(STUDY.replace('"eta"', '"a.eta"') + "[points.a]\nrpm = 1\n[points.b]\nrpm = 2\n")
    assert len(turbostudy.ask(study)) == 12
    tell("run,point,eta,drop\n1,a,0.1,1\n1,b,0.2,2\n2,a,0.3,3\n")
    runs = tell("run,a.eta,b.eta,a.drop,b.drop\n3,0.5,0.6,5,6\n")[1]
    assert runs["status"].tolist()[:3] == ["ok", "pending", "ok"]
    assert runs.loc[[1, 3], "b.eta"].tolist() == [0.2, 0.6]


def test_a_folder_of_histories_is_told_and_a_drifting_one_fails(study, tell, tmp_path):
    turbostudy.ask(study)
    for run, slope in ((1, 0), (2, 0.01)):
        (case := tmp_path / f"exports/run_{run:03d}").mkdir(parents=True)
        rows = "".join(f"{i},{0.8 + slope * i},3000\n" for i in range(100))
        (case / "monitors.csv").write_text(
            f"Iteration,eta Monitor: eta Monitor,drop Monitor: drop Monitor (Pa)\n{rows}"
        )
    runs = tell(tmp_path / "exports")[1]
    assert runs.loc[1, ["eta", "drop"]].tolist() == pytest.approx([0.8, 3])
    assert "eta is still drifting" in runs.loc[2, "cause"]
