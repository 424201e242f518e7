"""What turbostudy itself costs: per run, for 100,000 vectorised runs, on resuming them, and in idle workers.

python benchmarks/solvers_overhead.py [python] [command] [large] [report] [busy] [--seeds N]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import turbostudy
from turbostudy.studies.driver import drive
from turbostudy.studies.session import running
from turbostudy.workflows.session import open_study

MODEL = """
import time, zlib

def evaluate(a, b, c, d):
    return {"f": a + (b - 0.3) ** 2 + c * d, "g": 1 - a + (c - 0.6) ** 2}

def slow(a, b, c, d, seconds):
    start = time.time()
    time.sleep(seconds * 10 ** (zlib.crc32(repr((a, b, c, d)).encode()) / 2**32) / 3.909)
    with open(__file__ + ".times", "a") as log:
        log.write(f"{start} {time.time()}\\n")
    return evaluate(a, b, c, d)
"""
PYTHON = "kind = 'python'\nfunction = 'model.py:evaluate'"
COMMAND = "kind = 'command'\ntemplate = 'case'\ncommand = 'cp in.json out.json'\nresults = 'out.json'"
RESUME = """
import sys
from turbostudy.studies.driver import drive
from turbostudy.studies.session import running
from turbostudy.workflows.session import open_study
with running(*open_study(sys.argv[1], None)) as planner:
    drive(planner)
"""


def write_study(folder: Path, evaluator: str, runs: int, more: str = "", seed: int = 0) -> Path:
    (folder / "case").mkdir(parents=True)
    (folder / "case/in.json").write_text('{"f": {{a}}, "g": {{b}}, "h": {{c}}, "i": {{d}}}')
    (folder / "model.py").write_text(MODEL)
    variables = "".join(f"{name} = {{ low = 0, high = 1 }}\n" for name in "abcd")
    design = f"[design]\nkind = 'latin_hypercube'\nruns = {runs}"
    (folder / "study.toml").write_text(
        f"seed = {seed}\n[variables]\n{variables}[evaluator]\n{evaluator}\n{design}\n{more}"
    )
    return folder / "study.toml"


def timed(work: Callable[[], object]) -> np.ndarray:
    """Wall and CPU seconds, the latter of this process and its children."""

    def now() -> np.ndarray:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime])

    start = now()
    work()
    return now() - start


def evaluate(study: Path, workers: int = 1) -> np.ndarray:
    """The time to make a study's runs, once they are planned."""
    with running(*open_study(study, None)) as planner:
        seconds = timed(lambda: drive(planner, workers))
        assert len(planner.journal.having("ok")) == len(planner.journal.runs)
    return seconds


def show(label: str, seconds: np.ndarray, unit: str = "s") -> None:
    wall, cpu = seconds * (1000 if unit == "ms" else 1)
    print(f"{label:58}{wall:7.2f} {unit} wall {cpu:7.2f} {unit} CPU", flush=True)


def python(folder: Path, options: argparse.Namespace) -> None:
    show("python, a run (5,000, worker start included)", evaluate(write_study(folder, PYTHON, 5000)) / 5000, "ms")


def command(folder: Path, options: argparse.Namespace) -> None:
    show("command, a run (500, worker start and cp included)", evaluate(write_study(folder, COMMAND, 500)) / 500, "ms")


def large(folder: Path, options: argparse.Namespace) -> None:
    study = write_study(folder, f"{PYTHON}\nvectorized = true", 100_000, "[sensitivity]\nmethods = ['sobol']")
    resume = partial(subprocess.run, [sys.executable, "-c", RESUME, study], check=True)
    show("100,000 vectorised runs: start, plan, run and journal", timed(resume))
    show("resuming them in a new process", timed(resume))
    if "report" in options.cases:
        show("their analysis and report", timed(lambda: turbostudy.run(study)))


def busy(folder: Path, options: argparse.Namespace) -> None:
    """Run lengths are log-uniform over a factor of ten. The span is from the call to the end of the last run."""
    for seed in range(options.seeds):
        evaluator = f"kind = 'python'\nfunction = 'model.py:slow'\nconstants.seconds = {options.seconds}"
        goal = f"[optimize]\nminimize = ['f', 'g']\nbudget = {options.budget}"
        study = write_study(folder / str(seed), evaluator, 16, goal, seed)
        span = evaluate(study, 8)[0]
        start, end = np.loadtxt(study.with_name("model.py.times")).T
        flowing = (np.minimum(end, start.max()) - start).sum() / (8 * (start.max() - start.min()))
        share = (end - start).sum() / (8 * span)
        print(f"8 workers, seed {seed}: {share:.1%} busy over {span:.0f} s; {flowing:.1%} from first start to last")


if __name__ == "__main__":
    cases = {"python": python, "command": command, "large": large, "busy": busy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*cases, "report"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=6.0, help="the mean length of a sleeping run")
    parser.add_argument("--budget", type=int, default=160)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in cases if name in arguments.cases):
            cases[name](Path(scratch, name), arguments)
