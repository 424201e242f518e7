"""The study file's `[cluster]`."""

from typing import Annotated, Literal

from pydantic import Field

from turbostudy.settings import Count, OneOrMore, Section


class ClusterSection(Section):
    """Queue jobs that each hold a Dask worker, which makes one run at a time."""

    kind: Literal["slurm", "pbs"]
    jobs: Count = 1
    """How many queue jobs to keep, and so how many runs to make at once."""
    cores: Count = 1
    """Of each job."""
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)? ?[MGT]i?B$")] = "4 GB"
    """Of each job, as in "4 GB"."""
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")]
    """Of each job, as HH:MM:SS or DAYS-HH:MM:SS."""
    queue: str | None = None
    """The partition or queue."""
    account: str | None = None
    """The account to charge."""
    directives: OneOrMore[str] = Field(default_factory=list)
    """More lines for the job script's header, without #SBATCH or #PBS."""
    prologue: OneOrMore[str] = Field(default_factory=list)
    """Shell lines to run before the worker starts, such as `module load`."""
    interface: str | None = None
    """The network interface by which nodes reach this machine."""
    host: str | None = None
    """This machine's address, in place of `interface`."""
    worker_options: OneOrMore[str] = Field(default_factory=list)
    """More options for `dask worker`."""
