import pandas as pd
import pytest

import turbostudy
from turbostudy import InputError
from turbostudy.spreadsheets import write_workbook
from turbostudy.studies.journal import Journal
from turbostudy.studies.run_table import run_table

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
    monkeypatch.setattr("turbostudy.workflows.tell.conclude_study", lambda *both: run_table(*both).frame)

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
    counts, runs = tell("run,drop [Pa],status\n1,500,\n3,,failed\n4,2000,ok\n5,NaN,\n2,#DIV/0!,\n")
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


def test_an_old_sheet_does_not_undo_a_correction_made_in_another(study, tell):
    turbostudy.ask(study)
    tell("run,eta,drop\n1,0.9,1\n2,failed,\n3,0.7,3\n")
    study.with_name("again.csv").write_text("run,eta,drop,status\n1,0.95,,\n2,0.8,2,\n3,,,failed\n")
    tell(study.with_name("again.csv"))
    counts, runs = tell("run,eta,drop\n1,0.9,1.5\n2,failed,\n3,0.7,3\n4,0.6,4\n")
    assert counts == {"new": 1, "corrected": 1, "already known": 2}
    assert runs.loc[[1, 2, 4], ["eta", "drop"]].to_numpy().tolist() == [[0.95, 1.5], [0.8, 2], [0.6, 4]]
    assert runs.loc[3, "status"] == "failed"


def test_a_small_correction_in_another_unit_is_taken(study, tell):
    turbostudy.ask(study)
    tell("run,eta,drop [Pa]\n1,0.9,123456\n")
    assert tell("run,eta,drop [Pa]\n1,0.9,123654\n")[1].loc[1, "drop"] == pytest.approx(123.654)


def test_the_frame_from_ask_is_told_as_it_is(study, tell):
    sheet = solved(turbostudy.ask(study))
    sheet.loc[2, ["eta", "drop [kPa]"]] = None
    receipt = turbostudy.tell(study, sheet)
    assert receipt.result["eta"].equals(sheet["eta"])
    assert receipt.notes == ["Still waiting for run 3."]


def test_a_unit_of_told_results_cannot_be_edited(study, tell):
    tell(solved(turbostudy.ask(study)))
    study.write_text(STUDY.replace("kPa", "bar"))
    with pytest.raises(InputError, match="the unit of 'drop' was 'kPa' and is now 'bar'"):
        turbostudy.ask(study)


TAGUCHI = """
[variables]
a = { low = 20, high = 31 }
b = { levels = [5, 6, 7] }
c = { choices = ["cast", "milled", "polished"] }
[evaluator]
kind = "manual"
[design]
kind = "orthogonal_array"
replicates = 2
[sensitivity]
signal_to_noise = { y = "larger" }
[surrogate]
responses = []
"""


def test_a_confirmation_run_is_added_by_hand_and_judged(study):
    study.write_text(TAGUCHI)
    sheet = turbostudy.ask(study)
    sheet["y"] = 100 - (sheet["a"] - 25) ** 2 / 9 + sheet["b"] + (sheet["c"] == "polished") + sheet["run"] % 4 / 10
    sheet["status"] = ["failed", *[""] * 17]
    found = turbostudy.tell(study, sheet).result.summary["factorial"]["y"]
    assert found["signal_to_noise"]["missing"] == 0  # the other replicate stands for the setting
    assert found["confirmation"][0]["levels"] == {"a": 25.5, "b": 7, "c": "polished"}
    own = pd.DataFrame({"run": [19, 20], "a": [25.5, 20], "b": 7, "c": "Polished", "y": [108.1, 1]})
    for counts in ({"new": 2}, {"already known": 2}):
        receipt = turbostudy.tell(study, own)
        assert +receipt.counts == counts
    assert receipt.result.summary["factorial"]["y"]["confirmation"][0]["made"] == {"runs": [19], "observed": 108.1}
    assert "which confirms the prediction" in receipt.result.report.read_text()
    scattered = turbostudy.tell(study, own.assign(run=[21, 22], a=25.5, y=[104.1, 112.1])).result
    assert "8 apart: too far to confirm" in scattered.report.read_text()
    for faulty, complaint in (
        (own.assign(run=[24, 25]), "or 23 to add a run of your own"),
        (own.assign(run=23), "run 23 has other values above"),
        (own.assign(run=[23, 24], b=8), "b = 8 is not among"),
        (own.assign(run=[23, 24]).drop(columns="c"), "add c"),
    ):
        with pytest.raises(InputError, match=complaint):
            turbostudy.tell(study, faulty)


def test_ask_makes_the_coarse_runs_and_hands_out_the_fine(study, tell):
    model = "def coarse(angle, profile):\n    return {'eta': 0.8 - (angle - 27.5) ** 2 / 700}\n"
    study.with_name("model.py").write_text(model)
    coarse = "[coarse]\ncost = 0.2\n[coarse.evaluator]\nkind = "
    study.write_text(f"{STUDY}{coarse}'manual'")
    with pytest.raises(InputError, match="cannot be made by hand"):
        turbostudy.ask(study)
    study.write_text(f"{STUDY}{coarse}'python'\nfunction = 'model.py:coarse'")
    while len(sheet := turbostudy.ask(study)):
        runs = tell(solved(sheet))[1]
    coarse_runs = Journal.read(study.with_name("study_results") / "coarse").having("ok")
    assert 8 < len(runs) + 0.2 * len(coarse_runs) <= 9
    assert len(runs) > 6
    assert runs["eta"].max() > 0.899


def test_a_row_that_the_sheet_marks_as_unconverged_has_failed(study, tell):
    sheet = solved(turbostudy.ask(study))
    runs = tell(sheet.assign(converged=["no" if run == 2 else "yes" for run in sheet["run"]]))[1]
    assert runs.loc[runs["status"] == "failed", "cause"].to_dict() == {2: "the table says converged = no"}


def test_names_that_differ_only_in_case_are_kept_apart(study, tell):
    text = STUDY.replace("angle =", 'D = { low = 5, high = 9, unit = "mm" }\nd =').replace("drop =", "p = {}\nP =")
    study.write_text(text)
    sheet = turbostudy.ask(study).assign(eta=0.9, **{"P [kPa]": 2.0})
    assert tell(sheet.drop(columns="p"))[0] == {"incomplete": 6}
    runs = tell(sheet.assign(p=3.0))[1]
    assert runs[["p", "P"]].drop_duplicates().to_numpy().tolist() == [[3, 2]]


def test_a_renamed_operating_point_is_not_run_again(study, tell):
    study.write_text(STUDY.replace('"eta"', '"low.eta"') + "[points.low]\nspeed = 1")
    tell(solved(turbostudy.ask(study)).assign(point="low"))
    study.write_text(STUDY.replace('"eta"', '"idle.eta"') + "[points.idle]\nspeed = 1")
    with pytest.raises(InputError, match="'low' is now named 'idle'"):
        turbostudy.ask(study)


def test_ask_spares_a_users_own_columns_and_sheets(study, tell, tmp_path):
    sheet = solved(turbostudy.ask(study)).assign(notes="noisy bearing")[:3]
    tell(sheet)
    with pytest.raises(InputError, match=r"your own columns \(notes\)"):
        turbostudy.ask(study, to=tmp_path / "results.csv")
    write_workbook(tmp_path / "book.xlsx", {"runs": sheet.drop(columns="notes"), "mine": sheet})
    with pytest.raises(InputError, match="several sheets"):
        turbostudy.ask(study, to=tmp_path / "book.xlsx")
    (tmp_path / "study_results" / "runs.csv").touch()
    assert len(turbostudy.ask(study, to=tmp_path / "new.csv")) == 3


REPLICATED = """
[variables]
x = { levels = [1, 2] }
[evaluator]
kind = "manual"
[responses]
eta = { unit = "%" }
[design]
kind = "full_factorial"
replicates = 2
"""


def test_each_days_sheet_without_ids_fills_its_own_replicate(study, tell, tmp_path):
    study.write_text(REPLICATED)
    turbostudy.ask(study)
    days = {"monday": "1,70\n2,80", "copy": "2,80\n1,70", "tuesday": "1,71%\n2,81%"}
    for day, rows in days.items():
        (tmp_path / f"{day}.csv").write_text(f"x,eta\n{rows}")
        counts, runs = tell(tmp_path / f"{day}.csv")
        assert counts == {"already known" if day == "copy" else "new": 2}
    assert sorted(runs["eta"]) == [70, 71, 80, 81]


def test_a_fraction_among_per_cents_is_refused(study, tell):
    study.write_text(REPLICATED)
    turbostudy.ask(study)
    with pytest.raises(InputError, match=r"row 4.*holds 0\.775 where others hold about 79 %"):
        tell("Run #,eta [%]\n1,78\n2,80\n3,0.775")
