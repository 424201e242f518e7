import os
import resource
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from turbostudy import InputError, Study
from turbostudy.studies.evaluators.python_state import stands_alone
from turbostudy.studies.journal import Journal

WAITS = "echo $$ $PPID >> ../../../pids; until [ -e ../../../go ]; do sleep 0.05; done; echo y = {{x}} > out.txt"
SCALE = 2.0
CALLS = []

MISBEHAVES = """
import ctypes, os, time
held = []

def evaluate(x):
    print("evaluating", x)
    if x == 2:
        ctypes.string_at(0)
    if x == 3:
        os._exit(0)
    if x == 4:
        time.sleep(600)
    while x == 5:
        held.append(b"x" * 20_000_000)
        time.sleep(0.01)
    return {"y": x, "held": len(held)}
"""


def in_code(function, levels=(1, 2, 3), **keys):
    evaluator = {"kind": "python", "function": function, **keys}
    design = {"kind": "latin_hypercube", "runs": len(levels)}
    return Study(variables={"x": {"levels": list(levels)}}, evaluator=evaluator, design=design)


def test_a_function_that_crashes_hangs_or_leaks_takes_down_only_its_run(bench):
    bench.write("model.py", MISBEHAVES)
    bench.study("kind = 'python'\nfunction = 'model.py:evaluate'\ntimeout = 4\nmemory = 0.2", range(1, 7))
    runs = bench.run()
    assert runs["cause"].tolist() == [
        "",
        "the Python interpreter crashed (SIGSEGV)",
        "the Python interpreter crashed (exit status 0)",
        "timed out after 4 s",
        "used more than 0.2 GB of memory; evaluator.memory sets that limit",
        "",
    ]
    assert (runs["held"].dropna() == 0).all()
    assert "evaluating 2" in (bench.out / "evaluator.log").read_text()


def test_a_crash_among_quick_runs_repeats_none_of_them(bench):
    calls = bench.folder / "calls"

    def function(x):
        with calls.open("a") as log:
            log.write(f"{x}\n")
        return os._exit(1) if x % 100 == 99 else {"y": x}

    runs = bench.run(in_code(function, range(200)))
    assert runs.index[runs["status"] == "failed"].tolist() == [99, 199]
    assert len(bench.lines()) == 200


def test_a_function_that_counts_its_calls_runs_in_the_callers_process(bench):
    calls = []
    runs = bench.run(in_code(lambda x: calls.append(x) or {"y": x}))
    assert sorted(calls) == runs["y"].tolist() == [1, 2, 3]


def test_a_function_that_shares_nothing_is_isolated_unasked(bench):
    runs = bench.run(in_code(lambda x: os._exit(1) if x == 2 else {"y": SCALE * np.sqrt(x)}))
    assert runs["status"].tolist() == ["ok", "failed", "ok"]
    assert runs.loc[1, "y"] == SCALE


def test_sharing_is_noticed_however_it_is_done():
    count, generator = 0, np.random.default_rng(0)

    def counts(x):
        nonlocal count
        count += 1

    def helper(x):
        CALLS.append(x)

    sharing = [counts, lambda x: helper(x), lambda x: generator.normal(), lambda x: np.random.rand(), CALLS.append]  # noqa: NPY002
    assert not any(map(stands_alone, [*sharing, lambda x, log=CALLS: log, lambda x: print(x)]))


def test_a_script_with_no_main_guard_can_use_workers(bench):
    script = """
import turbostudy
from turbostudy.workflows import run
run._conclude = lambda planner: [each.outcomes[""].values["y"] for each in planner.journal.runs.values()]
table = {1: 10, 2: 20}
study = turbostudy.Study(variables={"x": {"levels": [1, 2]}}, evaluator=lambda x: {"y": table[x]})
print(sorted(turbostudy.run(study, workers=2)))
"""
    bench.write("script.py", script)
    done = subprocess.run([sys.executable, "script.py"], cwd=bench.folder, capture_output=True, text=True)
    assert done.stdout == "[10.0, 20.0]\n", done.stderr


def test_what_cannot_be_sent_to_a_worker_is_refused(bench):
    with (bench.folder / "log").open("w") as log, pytest.raises(InputError, match="cannot be sent to a worker"):
        bench.run(in_code(lambda x: {"y": log.write("x")}), workers=2)


def test_a_vectorised_function_fails_only_the_designs_at_fault(bench):
    sizes = []

    def function(x):
        sizes.append(len(x))
        if (x == 7).any():
            raise ValueError("choked")
        return {"y": np.where(x == 9, np.nan, 2 * x), "c": 1}

    runs = bench.run(in_code(function, range(64), vectorized=True))
    assert runs.index[runs["status"] == "failed"].tolist() == [7, 9]
    assert (runs["y"].dropna() == 2 * runs["y"].dropna().index).all()
    assert (sizes[0], len(sizes)) == (64, 13)


def test_runs_that_end_while_the_study_is_dead_are_collected_and_others_adopted(bench, command):
    study = bench.solver(WAITS.replace("/go", "/go ] || [ -e ../../../go{{x}}"), levels=(1, 2, 3))
    process = bench.start("--workers", "2")
    bench.until(lambda: len(bench.lines("pids")) == 4)
    process.kill()
    process.wait()
    bench.write("go1", "")
    bench.until(lambda: len(bench.survivors()) == 2)
    assert "1 ok, 0 failed, 2 pending" in (status := command("status", study)[1])
    assert "Running now: run 2" in status
    resumed = bench.start("--workers", "2")
    bench.until(lambda: len(bench.lines()) == 3)
    bench.write("go", "")
    assert resumed.wait() == 0
    assert bench.run()["y"].tolist() == [1, 2, 3]
    assert bench.lines() == ["1", "2", "3"]
    bench.until(lambda: not bench.survivors())


def test_ctrl_c_ends_the_solvers_and_a_killed_worker_costs_one_retry(bench):
    bench.solver(WAITS)
    process = bench.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    bench.until(lambda: len(bench.lines("pids")) == 2)
    psutil.Process(process.pid).children()[0].kill()
    bench.until(lambda: len(bench.lines("pids")) == 4)
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert "give the same command to go on" in errors
    assert "Traceback" not in errors
    assert not bench.survivors()
    bench.write("go", "")
    assert bench.run()["y"].tolist() == [1, 2]
    assert bench.lines() == ["1", "1", "1", "2"]


def test_a_journal_that_cannot_grow_loses_and_repeats_no_run(bench):
    bench.solver("echo y = {{x}} > out.txt", levels=range(40))
    process = bench.start("--workers", "2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)))
    assert "Recorded runs are safe" in process.communicate()[1]
    assert 0 < len(Journal.read(bench.out).having("ok")) < 40
    assert bench.run()["y"].tolist() == list(range(40))
    assert len(bench.lines()) == 40


def test_a_run_that_crashed_the_callers_process_is_isolated_on_resume(bench):
    script = f"""
import os, turbostudy
from turbostudy.workflows import run
run._conclude = lambda planner: print([planner.journal.status(each)[0] for each in planner.journal.runs.values()])
calls = []
def solve(x):
    calls.append(x)
    return os._exit(7) if x == 2 else {{"y": x}}
variables = {{"x": {{"levels": [1, 2, 3]}}}}
study = turbostudy.Study(variables=variables, evaluator=solve, design={{"kind": "full_factorial"}})
turbostudy.run(study, {str(bench.out)!r}, progress=False)
print(calls)
"""
    bench.write("main.py", script)
    first, second = (subprocess.run([sys.executable, bench.folder / "main.py"], capture_output=True) for _ in "12")
    assert first.returncode == 7
    assert second.stdout.decode().splitlines() == ["['ok', 'failed', 'ok']", "[3]"]


def test_eight_workers_keep_every_run_beside_a_report_a_second_copy_and_a_cut_record(bench, command):
    script = "[ {{x}} -lt 4 ] || until [ -e ../../../go ]; do sleep 0.1; done; echo y = {{x}} > out.txt"
    study = bench.solver(script, levels=range(10), more="[surrogate]\nresponses = []")
    process = bench.start("--workers", "8")
    bench.until(lambda: len(bench.lines()) == 10)
    assert command("report", study)[0] == 0
    assert "another turbostudy is running" in command("run", study)[2]
    (bench.folder / "go").touch()
    assert process.wait() == 0
    journal = bench.out / "journal.jsonl"
    assert len(Journal.read(bench.out).having("ok")) == 10
    journal.write_bytes(journal.read_bytes()[:-40])
    assert bench.run()["y"].tolist() == list(range(10))
    assert len(bench.lines()) == 11
