import subprocess
import sys
import time

import psutil
import pytest

from turbostudy import Study
from turbostudy.studies.driver import drive
from turbostudy.studies.run_table import run_table
from turbostudy.studies.session import running
from turbostudy.studies.setup import Setup

# `turbostudy run` without the analysis, which these tests do not read.
DRIVE = """
import sys
from pathlib import Path
from turbostudy import cli
from turbostudy.workflows import run
run._conclude = lambda planner: sys.exit(0)
cli.main()
"""


class Bench:
    """A folder in which to run a study over the levels of one variable, `x`."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "study_results"
        self.started = []
        (folder / "case").mkdir(parents=True)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)

    def study(self, evaluator, levels=(1, 2), more="", variables=""):
        design = "'full_factorial'" if len(levels) <= 3 else f"'latin_hypercube'\nruns = {len(levels)}"
        self.write(
            "study.toml",
            f"[variables]\nx = {{ levels = {list(levels)} }}\n{variables}\n[design]\nkind = {design}\n"
            f"[evaluator]\n{evaluator}\n{more}",
        )
        return self.folder / "study.toml"

    def solver(self, script, keys="", levels=(1, 2), more="", variables=""):
        """A shell script as the solver. It runs in the run's folder; ../../.. is this one."""
        self.write("case/solve.sh", f"#!/bin/sh\necho {{{{x}}}} >> ../../../calls\n{script}\n")
        read = "[evaluator.read]\ny = { file = 'out.txt', pattern = 'y = (\\S+)' }"
        keys = f"kind = 'command'\ntemplate = 'case'\ncommand = './solve.sh'\nretry_wait = 0.01\n{keys}\n{read}"
        return self.study(keys, levels, more, variables)

    def run(self, study=None, workers=1, scheduler=None, **options):
        setup = Setup(study if isinstance(study, Study) else Study.from_file(self.folder / "study.toml"))
        with running(setup, self.out, **options) as planner:
            drive(planner, workers, scheduler)
            return run_table(setup, planner.journal).frame.sort_values("x").set_index("x")

    def start(self, *arguments, **options):
        command = [sys.executable, "-c", DRIVE, "run", self.folder / "study.toml", *arguments]
        self.started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return self.started[-1]

    def lines(self, name="calls"):
        return sorted((self.folder / name).read_text().split()) if (self.folder / name).exists() else []

    def survivors(self):
        """The processes named in the file `pids` that are still alive."""
        alive = []
        for pid in map(int, self.lines("pids")):
            try:
                alive += [pid] if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE else []
            except psutil.NoSuchProcess:
                continue
        return alive

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def bench(tmp_path):
    yield (bench := Bench(tmp_path / "my étude"))
    (bench.folder / "go").touch()  # what stand-in solvers wait for
    for process in bench.started:
        with process:
            process.kill()
