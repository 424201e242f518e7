import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget", "budgit", "optimize: unknown key 'budgit'; did you mean 'budget'?"),
        ("[design]", "[desing]", "unknown key 'desing'; did you mean 'design'?"),
        ("low = 20, high = 35", "low = 35, high = 20", "variables.exit_angle: low = 35 must be below high = 20"),
        ("low = 20,", 'low = "a",', "variables.exit_angle.low: 'a' is not allowed"),
        ("low = 20,", "low = nan,", "variables.exit_angle.low"),
        ("low = 20,", "", "variables.exit_angle: has high; give low and high"),
        ("step = 1", "step = 0", "step = 0 must be above 0"),
        ('"c4", "dca"', '"c4", "c4"', "repeats a value"),
        ("profile  ", "status", "'status' is reserved"),
        ("profile  ", "profil", "has no argument 'profil'; did you mean 'profile'?"),
        ('"python"', '"pyhton"', "evaluator: unknown kind 'pyhton'; did you mean 'python'?"),
        ('function = "model.py:evaluate"', "", "evaluator: 'function' is missing"),
        ("model.py", "modle.py", "there is no file"),
        (":evaluate", ":evalute", "did you mean 'evaluate'?"),
        ('["efficiency"]', '["eficiency"]', "did you mean 'efficiency'?"),
        ('["efficiency"]', '["mass"]', "'mass' is an objective twice"),
        ("stall_margin >=", "stall_margin =>", "is not a formula"),
        (">= 0.15", "== 0.15", "add a tolerance"),
        ('{ low = 20, high = 35, unit = "deg" }', "[20, 35]", "[20, 35] is not allowed; write { low = 20"),
        (">= 0.15", ">= baseline.stall_margin", "needs a baseline"),
        ("stall_margin >= 0.15", "blades >= 99", "no design meets the limits"),
        ("budget = 12", "budget = 5", "budget = 5 is less than the 8 designs"),
        ("runs = 8", "runs = -1", "design.runs: -1 is not allowed"),
        ('"morris"', '"moris"', "sensitivity.methods[1]: 'moris' is not allowed"),
        ("seed = 1", "seed = 1,5", "(at line 2, column 9), in 'seed = 1,5'"),
        ("seed = 1", '[surrogate]\nmodel = "svm"', "did you mean 'svr'?"),
        ("seed = 1", '[surrogate]\nmodel = { kind = "svr", kernal = "rbf" }', "did you mean 'kernel'?"),
        ("seed = 1", "[baseline]\nblades = 30", "baseline: has no value of 'exit_angle'"),
        ("seed = 1", '[responses]\na = { expression = "b" }\nb = { expression = "a" }', "break the circle"),
    ],
)
@pytest.mark.parametrize("verb", ["run", "check"])
def test_a_mistake_exits_2_with_one_message_before_any_run(project, command, verb, old, new, message):
    project.edit(old, new)
    status, _, errors = command(verb, project.study)
    assert status == 2
    assert message in errors
    assert str(project.study) in errors
    assert len(errors.splitlines()) == 1
    assert not project.calls
    assert not project.out.exists()


def test_a_name_that_only_a_run_can_check_costs_one_run_which_is_kept(project, command):
    project.edit("    return {", "    return {} | {", project.model)
    project.edit('["efficiency"]', '["eficiency"]')
    assert command("run", project.study)[0] == 2
    assert len(project.calls) == 1
    project.edit("eficiency", "efficiency")
    assert command("run", project.study)[0] == 0
    assert len(project.calls) == 12


@pytest.mark.parametrize(("verb", "spared"), [("--help", "numpy"), ("status", "numpy"), ("run", "pandas|scipy|numba")])
def test_a_quick_answer_loads_no_slow_library(project, verb, spared):
    project.edit("low = 20", "low = 40")
    command = [sys.executable, "-X", "importtime", "-m", "turbostudy", verb, project.study]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "typer" in loaded
    assert not {name.partition(".")[0] for name in loaded} & set(spared.split("|"))
