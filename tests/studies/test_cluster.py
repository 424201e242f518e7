"""A real Dask scheduler and workers on loopback; Slurm and PBS by stand-ins that start each job on this machine."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from turbostudy import InputError

pytest.importorskip("distributed")

WAITS = "echo $$ $PPID >> ../../../pids; until [ -e ../../../go ]; do sleep 0.05; done; echo y = {{x}} > out.txt"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_a_killed_dask_worker_loses_and_repeats_no_run(bench):
    file = bench.folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        bench.started.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=bench.folder))
        return bench.started[-1]

    start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    bench.until(lambda: file.exists() and file.read_text().endswith("}"))
    bench.solver(WAITS, levels=range(1, 6))
    study = bench.start("--scheduler", json.loads(file.read_text())["address"])
    bench.until(lambda: len(bench.lines()) == 2)
    workers[0].kill()
    bench.write("go", "")
    assert study.wait() == 0, study.stderr.read()
    assert bench.run()["y"].tolist() == [1, 2, 3, 4, 5]
    assert bench.lines() == list("12345")
    bench.until(lambda: not bench.survivors())


@pytest.fixture
def queue(bench, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    (bench.folder / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{bench.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(bench.folder)
    yield f"walltime = '01:00:00'\ncores = 8\nqueue = 'cfd'\nhost = '127.0.0.1'\nworker_options = {LOOPBACK}"
    for pid in map(int, bench.lines("jobs")):
        if psutil.pid_exists(pid):
            for process in psutil.Process(pid).children(recursive=True):
                process.kill()


@pytest.mark.parametrize(
    ("kind", "submit", "cancel", "directive"),
    [("slurm", "sbatch", "scancel", "#SBATCH --cpus-per-task=8"), ("pbs", "qsub", "qdel", "#PBS -l select=1:ncpus=8")],
)
def test_a_study_file_starts_and_cancels_its_own_jobs(bench, queue, kind, submit, cancel, directive):
    bench.write(f"bin/{submit}", '#!/bin/sh\ncp "$1" job.sh; bash job.sh > job.log 2>&1 &\necho $! | tee -a jobs')
    bench.write(f"bin/{cancel}", "#!/bin/sh\necho $1 >> cancelled")
    bench.solver("echo y = {{x}} > out.txt", more=f"[cluster]\nkind = '{kind}'\n{queue}")
    assert bench.run()["y"].tolist() == [1, 2]
    assert directive in (bench.folder / "job.sh").read_text()
    assert "tls://127.0.0.1" in (bench.folder / "job.sh").read_text()
    assert len(bench.lines("jobs")) == 1
    assert set(bench.lines("cancelled")) == set(bench.lines("jobs"))
    bench.run()
    assert len(bench.lines("jobs")) == 1


def test_a_refused_job_is_explained(bench, queue):
    bench.write("bin/sbatch", "#!/bin/sh\necho invalid partition >&2; exit 1")
    bench.solver("true", more=f"[cluster]\nkind = 'slurm'\n{queue}")
    with pytest.raises(InputError, match=r"(?s)did not take a job.*invalid partition"):
        bench.run()
