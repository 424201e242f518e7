"""The study file's `[cluster]`."""

from typing import Annotated, Literal

from pydantic import Field

from turbostudy.settings import Count, OneOrMore, Section


class ClusterSection(Section):
    """Queue jobs that each hold a Dask worker, which makes one run at a time."""

    kind: Literal["slurm", "pbs"]
    jobs: Count = 1
    cores: Count = 1  # of each job
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)? ?[MGT]i?B$")] = "4 GB"
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")]
    queue: str | None = None
    account: str | None = None
    directives: OneOrMore[str] = Field(default_factory=list)
    prologue: OneOrMore[str] = Field(default_factory=list)
    interface: str | None = None  # the network interface by which nodes reach this machine
    host: str | None = None  # or this machine's address on it
    worker_options: OneOrMore[str] = Field(default_factory=list)  # for `dask worker`
