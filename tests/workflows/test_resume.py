import time

import pytest

import turbostudy
from turbostudy.errors import InputError


def test_a_study_killed_twice_ends_as_an_unbroken_one(make_project):
    straight, broken = make_project("straight"), make_project("broken")
    expected = turbostudy.run(straight.study)
    broken.edit("    loading =", "    import time; time.sleep(0.1)\n    loading =", broken.model)
    for calls in (3, 11):
        process = broken.start()
        while len(broken.calls) < calls:
            assert process.poll() is None, process.communicate()
            time.sleep(0.005)
        process.kill()
        process.communicate()
    resumed = turbostudy.run(broken.study)
    assert resumed.runs.equals(expected.runs)
    assert (broken.out / "front.csv").read_text() == (straight.out / "front.csv").read_text()
    assert len(broken.calls) <= 12 + 2  # only a run cut short may start again


def test_workers_do_not_change_the_result_of_batches(make_project):
    alone, together = make_project("alone"), make_project("together")
    assert turbostudy.run(together.study, workers=2).runs.equals(turbostudy.run(alone.study).runs)


def test_harmless_edits_keep_every_run(project):
    first = turbostudy.run(project.study).runs
    turbostudy.run(project.study)
    assert len(project.calls) == 12
    project.edit("budget = 12", "budget = 14")
    project.edit("high = 35, unit", "high = 40, unit")
    project.edit('maximize = ["efficiency"]', 'maximize = ["efficiency", "stall_margin"]')
    project.edit("def evaluate", "# a comment\ndef evaluate", project.model)
    assert turbostudy.run(project.study).runs[:12].equals(first)
    assert len(set(project.calls)) == len(project.calls) == 14


def test_runs_outside_narrowed_bounds_are_kept_but_not_on_the_front(project):
    turbostudy.run(project.study)
    project.edit("low = 23", "low = 30")
    result = turbostudy.run(project.study)
    assert len(result.runs) == len(project.calls) == 12
    assert result.front["blades"].min() >= 30


def test_a_larger_design_adds_to_the_first(project):
    project.study.write_text(project.study.read_text().split("[optimize]")[0])
    turbostudy.run(project.study)
    project.edit("runs = 8", "runs = 11")
    assert len(turbostudy.run(project.study).runs) == len(project.calls) == 11


def test_edits_that_change_old_runs_are_refused_with_the_reason(project):
    turbostudy.run(project.study)
    journal = (project.out / "journal.jsonl").read_bytes()
    for file, old, new, reason in [
        (project.study, '"deg"', '"rad"', "unit of 'exit_angle' was 'deg' and is now 'rad'"),
        (project.model, "0.12 * blades", "0.13 * blades", "the code has changed"),
    ]:
        project.edit(old, new, file)
        with pytest.raises(InputError, match=reason):
            turbostudy.run(project.study)
        project.edit(new, old, file)
    assert (project.out / "journal.jsonl").read_bytes() == journal
    project.edit("import Path", "import Path, PurePath", project.model)
    assert len(turbostudy.run(project.study, same_evaluator=True).runs) == len(project.calls) == 12


def test_mending_a_model_that_always_failed_starts_again(project, command):
    project.edit("/ blades", "/ blade", project.model)
    status, output, errors = command("run", project.study)
    assert status == 1
    assert "NameError" in output + errors
    project.edit("/ blade", "/ blades", project.model)
    assert (turbostudy.run(project.study).runs["status"] == "ok").sum() == 12


def test_failed_runs_are_tried_again_only_when_asked(project):
    flag = project.study.with_name("down")
    flag.touch()
    project.edit(
        "    loading =", f"    assert blades < 33 or not Path({str(flag)!r}).exists()\n    loading =", project.model
    )
    failed = (turbostudy.run(project.study).runs["status"] == "failed").sum()
    flag.unlink()
    assert (turbostudy.run(project.study).runs["status"] == "failed").sum() == failed > 0
    assert (turbostudy.run(project.study, retry_failed=True).runs["status"] == "ok").all()
    assert len(project.calls) == 12 + failed
