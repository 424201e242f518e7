"""Does a study lose or repeat a run, or leave a process behind, when it is killed or its disk fills?

    python benchmarks/solvers_faults.py [kills] [dask] [disk] [--kills 50] [--seed 0]

The solver is a shell script that logs each start. `disk` needs Linux: it mounts a 1 MB tmpfs in a namespace of its own.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from turbostudy.studies.driver import drive
from turbostudy.studies.executors.process_tree import is_alive
from turbostudy.studies.journal import Journal
from turbostudy.studies.session import rehearse, running
from turbostudy.workflows.session import open_study

SOLVER = """#!/bin/sh
echo {{run}} $$ $PPID >> "$TURBOSTUDY_study/starts"
sleep {{a:.2f}}
echo '{"y": {{a}}}' > out.json
"""
STUDY = """
[variables]
a = {{ low = 0.02, high = {longest} }}
[evaluator]
kind = "command"
template = "case"
command = "sh solve.sh"
results = "out.json"
[design]
kind = "latin_hypercube"
runs = {runs}
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Trial:
    def __init__(self, folder: Path, runs: int, longest: float) -> None:
        self.folder, self.out = folder, folder / "out"
        (folder / "case").mkdir(parents=True)
        (folder / "case/solve.sh").write_text(SOLVER)
        (folder / "study.toml").write_text(STUDY.format(runs=runs, longest=longest))
        (folder / "starts").touch()
        self.recorded: dict[int, object] = {}
        self.lost: set[int] = set()
        self.processes: set[psutil.Process] = set()

    def start(self, workers: int = 2, scheduler: str | None = None) -> psutil.Process:
        """Run the study, without its analysis, in a fork: kills then land in its work and not in its imports."""
        if pid := os.fork():
            return psutil.Process(pid)
        status = 1
        try:
            with running(*open_study(self.folder / "study.toml", self.out)) as planner:
                drive(planner, workers, scheduler)
            status = 0
        except Exception as error:
            print(f"  stopped: {error}", flush=True)
        finally:
            os._exit(status)

    def starts(self) -> list[list[int]]:
        return [list(map(int, line.split())) for line in (self.folder / "starts").read_text().splitlines()]

    def kill(self, process: psutil.Process) -> None:
        with suppress(psutil.Error):
            self.processes |= set(process.children(recursive=True))
        process.kill()
        process.wait()

    def audit(self) -> Journal:
        journal = Journal.read(self.out)
        now = {run.id: run.outcomes for run in journal.runs.values() if run.outcomes}
        self.lost |= {run for run, outcomes in self.recorded.items() if now.get(run) != outcomes}
        self.recorded = now  # type: ignore[assignment]
        return journal

    def verdict(self, label: str) -> None:
        journal = self.audit()
        time.sleep(3)
        for _, *pids in self.starts():
            for pid in pids:
                with suppress(psutil.Error):
                    self.processes |= (
                        {each} if Path((each := psutil.Process(pid)).cwd()).is_relative_to(self.folder) else set()
                    )
        right = sum(run.outcomes[""].values["y"] == run.design["a"] for run in journal.having("ok"))
        counts = Counter(run for run, *_ in self.starts())
        found = {
            "runs": len(journal.runs),
            "right": right,
            "lost": len(self.lost),
            "started again": counts.total() - len(counts),
            "orphans": sum(each.is_running() and is_alive(each) for each in self.processes),
        }
        print(label, json.dumps(found), flush=True)


def until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.02)


def kills(folder: Path, options: argparse.Namespace) -> None:
    """A third of the kills fall at any moment of starting up, and the rest while solvers run."""
    rng, trial, made = random.Random(options.seed), Trial(folder, 5 * options.kills, 0.6), 0
    trial.out.mkdir()
    rehearse(*open_study(folder / "study.toml", trial.out))  # loads what planning needs
    for _ in range(options.kills):
        before, process = len(trial.starts()), trial.start()
        if rng.random() > 1 / 3:
            until(lambda n=before, p=process: len(trial.starts()) > n or not is_alive(p))
        time.sleep(rng.uniform(0, 0.8))
        made += is_alive(process)
        trial.kill(process)
        trial.audit()
    assert trial.start().wait() == 0
    trial.verdict(f"{made} kills:")


def dask(folder: Path, options: argparse.Namespace) -> None:
    trial, file = Trial(folder, 40, 1.0), folder / "scheduler.json"

    def start(*arguments: str) -> psutil.Popen:
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", str(file)]
        return psutil.Popen(command, stderr=subprocess.DEVNULL)

    cluster = [start("scheduler", "--port", "0"), *(start("worker", "--nthreads", "2", "--no-nanny") for _ in "ab")]
    try:
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        study = trial.start(1, address)
        until(lambda: len(trial.starts()) >= 12)
        trial.kill(cluster[1])
        until(lambda: len(trial.starts()) >= 24)
        trial.kill(study)
        trial.audit()
        assert trial.start(1, address).wait() == 0
        trial.verdict("A Dask worker killed, then the study:")
    finally:
        for process in filter(is_alive, cluster):
            process.kill()


def disk(folder: Path, options: argparse.Namespace) -> None:
    if not options.own_mounts:
        subprocess.run(["unshare", "-rm", sys.executable, __file__, "disk", "--own-mounts"], check=True)
        return
    trial = Trial(folder, 50, 0.2)
    trial.out.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", trial.out], check=True)
    study = trial.start()
    until(lambda: len(trial.starts()) >= 20)
    with suppress(OSError), (trial.out / "filler").open("wb", buffering=0) as filler:
        while is_alive(study):
            with suppress(OSError):
                filler.write(bytes(1 << 20))
            time.sleep(0.005)
    trial.audit()
    time.sleep(1)
    (trial.out / "filler").unlink()
    assert trial.start().wait() == 0
    trial.verdict("A full disk:")
    subprocess.run(["umount", trial.out], check=True)


if __name__ == "__main__":
    cases = {"kills": kills, "dask": dask, "disk": disk}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases:
            cases[name](Path(scratch, name), arguments)
