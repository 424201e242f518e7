"""Dask workers as Slurm or PBS jobs, through dask-jobqueue."""

import logging
import shlex
import sys
from pathlib import Path
from typing import Any

from turbostudy.errors import InputError
from turbostudy.studies.executors import claims
from turbostudy.studies.sections.cluster import ClusterSection


def start_jobs(section: ClusterSection, folder: Path, answers: list[str]) -> Any:
    """A scheduler here, which only its own workers can reach, and jobs that are replaced as they end.

    `answers` gets an entry for each submission: empty if the queue took it, and else its complaint.
    """
    try:
        from dask_jobqueue import PBSCluster, SLURMCluster
        from distributed.deploy.spec import ProcessInterface
    except ImportError:
        raise InputError("[cluster] needs dask-jobqueue: in turbostudy's folder, pip install '.[cluster]'") from None

    logs = folder / "jobs"
    logs.mkdir(exist_ok=True)
    linger = shlex.join([sys.executable, "-m", claims.__name__, str(folder)])
    size = section.memory.replace(" ", "").replace("i", "").lower()
    own = (
        {"job_cpu": section.cores}
        if section.kind == "slurm"
        else {"resource_spec": f"select=1:ncpus={section.cores}:mem={size}"}
    )
    kind: Any = SLURMCluster if section.kind == "slurm" else PBSCluster

    class Job(kind.job_cls):
        async def start(self) -> None:
            """dask-jobqueue would only log a refusal, and then fail to close."""
            try:
                await super().start()
            except (RuntimeError, ValueError, OSError) as error:
                answers.append(str(error).strip()[-600:])
                await ProcessInterface.start(self)
            else:
                answers.append("")

        def job_script(self) -> str:
            """dask-jobqueue does not quote the paths of the TLS keys."""
            return super().job_script().replace(f" {logs}/.", f" {shlex.quote(str(logs))}/.")

    try:
        cluster = kind(
            job_cls=Job,
            shared_temp_directory=str(logs),
            name="turbostudy",
            job_name="turbostudy",
            cores=1,
            processes=1,
            nanny=False,
            memory=section.memory,
            walltime=section.walltime,
            queue=section.queue,
            account=section.account,
            interface=section.interface,
            job_extra_directives=section.directives,
            job_script_prologue=[*section.prologue, f"trap {shlex.quote(linger)} EXIT"],
            python=shlex.quote(sys.executable),
            worker_extra_args=["--no-dashboard", *section.worker_options],
            log_directory=None if " " in str(logs) else str(logs),  # directives cannot quote a path
            security=True,
            silence_logs=logging.CRITICAL,
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"}
            | ({"host": section.host} if section.host else {}),
            **own,
        )
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"cluster: cannot be started: {error}") from None
    cluster.adapt(minimum_jobs=section.jobs, maximum_jobs=section.jobs)
    return cluster
