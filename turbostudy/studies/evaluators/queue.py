"""`[evaluator.queue]`: a command that submits a job and returns, and another that asks after it."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from turbostudy.errors import RunFailed
from turbostudy.settings import Number, Section
from turbostudy.studies.evaluators.command_line import CommandLine
from turbostudy.studies.evaluators.run_files import LOG_NAME, Pattern
from turbostudy.studies.outcome import Outcome, Point, Record

_ANSWER_SECONDS = 120
_BADLY = re.compile(r"\b(FAILED|CANCELLED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE)\b")
_ENDED = r"(?im)^\W*(completed|done|finished|exit)\W*$|job_state = [FC]|(invalid|unknown) job|job has finished"


class QueueSection(Section):
    submit: str | list[str]
    """The command that submits the job and prints its id."""
    poll: str | list[str]
    """A command that prints nothing, or what `ended` matches, once {{job}} is over."""
    cancel: str | list[str] | None = None
    """The command that cancels {{job}} at the timeout."""
    after: list[str | list[str]] = Field(default_factory=list)
    """Commands to run when the job is over."""
    job: Pattern = r"(?m)^(?:.*\b[Jj]ob\b\D*)?(\d[\w.-]*)"
    """A regular expression for the job's id in what `submit` prints."""
    ended: Pattern = _ENDED
    """A regular expression for what `poll` prints of a job that is over."""
    every: Annotated[Number, Field(gt=0)] = 60.0
    """The most seconds between polls."""


class Queue:
    def __init__(self, section: QueueSection, command: Callable[..., CommandLine]) -> None:
        self._section = section
        self._submit = command("queue.submit", section.submit)
        self._poll = command("queue.poll", section.poll, job=["1"])
        self._cancel = section.cancel and command("queue.cancel", section.cancel, job=["1"])
        self.after = [command("queue.after", each, job=["1"]) for each in section.after]
        self.solving = [self._submit, *self.after]

    def submit(self, folder: Path, values: Point) -> Outcome:
        with (folder / LOG_NAME).open("a+b") as log:
            start = log.tell()
            if status := self._submit.run(folder, values, log):
                raise self._submit.failure(status)
            log.seek(start)
            found = list(re.finditer(self._section.job, log.read().decode(errors="replace")))
        job = found[-1][found[-1].lastindex or 0] if found else ""
        if not re.fullmatch(r"\w[\w.@:+-]*", job):  # it will be put into commands
            raise RunFailed(f"{self._submit.name} printed no job id that queue.job matches")
        return Outcome("queued", details={"id": job, "submitted": round(time.time(), 3)})

    def poll(self, job: Record, folder: Path, values: Point, timeout: float | None) -> Outcome | None:
        """None once the job has ended well. A `queued` outcome has a cause if the queue gave no answer."""
        status, answer = _ask(self._poll, folder, values)
        if not status and (badly := _BADLY.search(answer)):
            raise RunFailed(f"its job ended as {badly[0]}")
        if not answer or re.search(self._section.ended, answer):
            return None
        if status:
            return Outcome("queued", cause=answer[-300:], details=job)
        if timeout and time.time() - job["submitted"] > timeout:
            if self._cancel:
                _ask(self._cancel, folder, values)
            raise RunFailed(f"timed out after {timeout:g} s")
        return Outcome("queued", details=job)

    def poll_seconds(self, job: Record) -> float:
        """A tenth of the job's age, so that a short job is not kept waiting nor a queue pestered by a long one."""
        return min(max((time.time() - job["submitted"]) / 10, 0.5), self._section.every)


def _ask(command: CommandLine, folder: Path, values: Point) -> tuple[int, str]:
    with tempfile.TemporaryFile() as output:
        try:
            status = command.run(folder, values, output, _ANSWER_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return 1, str(error)
        output.seek(0)
        return status, output.read().decode(errors="replace").strip()
