import os
import subprocess
import sys
from pathlib import Path

# Test processes share few cores; set before numpy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from turbostudy import cli

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

MODEL = """
from pathlib import Path

def evaluate(exit_angle, blades, profile):
    with (Path(__file__).parent / "calls.log").open("a") as log:
        log.write(f"{exit_angle!r} {blades!r} {profile}\\n")
    loading = (48 - exit_angle) / blades
    return {
        "efficiency": 0.95 - 0.09 * loading**2 - 0.0004 * (exit_angle - 25) ** 2 + 0.006 * (profile == "dca"),
        "mass": 0.12 * blades,
        "stall_margin": 0.42 - 0.3 * loading,
    }
"""

STUDY = """
seed = 1

[variables]
exit_angle = { low = 20, high = 35, unit = "deg" }
blades     = { low = 23, high = 35, step = 1 }
profile    = { choices = ["c4", "dca"] }

[evaluator]
kind = "python"
function = "model.py:evaluate"

[design]
kind = "latin_hypercube"
runs = 8

[sensitivity]
methods = ["morris"]

[optimize]
maximize = ["efficiency"]
minimize = ["mass"]
subject_to = ["stall_margin >= 0.15"]
budget = 12
batch = 2
"""


class Project:
    """A user's folder, with a study file and a model that logs each call."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.study, self.model, self.out = folder / "study.toml", folder / "model.py", folder / "study_results"
        self.study.write_text(STUDY)
        self.model.write_text(MODEL)

    def edit(self, old, new, file=None):
        file = file or self.study
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    @property
    def calls(self):
        log = self.study.with_name("calls.log")
        return log.read_text().splitlines() if log.exists() else []

    def start(self, *arguments):
        """Run the study in a process of its own."""
        command = [sys.executable, "-m", "turbostudy", "run", self.study, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def make_project(tmp_path):
    return lambda name: Project(tmp_path / name)


@pytest.fixture
def project(make_project):
    return make_project("my étude")


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in a scratch folder: (exit status, output, errors)."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["turbostudy", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
