"""Claims: the files by which an attempt is made once, and its outcome outlasts the study's own process.

A worker creates the attempt's file atomically, names itself on the first line, and adds the outcome's records as
the second. Whoever finds the file taken waits for that line. The study removes the file once the outcome is in the
journal; a worker whose claim is removed sooner abandons the run.
"""

import json
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import psutil

from turbostudy.studies.executors.process_tree import is_alive, kill_tree
from turbostudy.studies.outcome import Outcome, Record, Task

FOLDER_NAME = ".claims"
SILENCE_SECONDS = 180  # after which an owner on another machine counts as lost; it touches its claim meanwhile
_UNSIGNED_SECONDS = 2
LOST = Outcome("lost", cause="its worker was killed, or its machine was lost")


@cache
def _signature() -> bytes:
    owner = {"host": socket.gethostname(), "pid": os.getpid(), "born": psutil.Process().create_time()}
    return json.dumps(owner).encode() + b"\n"


@dataclass(frozen=True, slots=True)
class Claim:
    folder: Path  # the results folder
    run: int
    point: str
    attempt: int

    @classmethod
    def of(cls, folder: Path, task: Task) -> Self:
        return cls(folder, task.run, task.point, task.attempt)

    @classmethod
    def all(cls, folder: Path) -> Iterator[Self]:
        for path in sorted((folder / FOLDER_NAME).glob("[0-9]*-[0-9]*-*")):
            run, attempt, point = path.name.split("-", 2)
            yield cls(folder, int(run), point, int(attempt))

    @property
    def path(self) -> Path:
        return Path(self._name)

    @property
    def _name(self) -> str:
        """For what happens on every run, since making a Path costs as much as making the file."""
        return f"{self.folder}/{FOLDER_NAME}/{self.run}-{self.attempt}-{self.point}"

    def take(self) -> int | None:
        """The descriptor to write the outcome to, or None if another has the claim.

        Signing it allocates a disk block, so a usual outcome still fits when the disk has filled since.
        """
        try:
            descriptor = os.open(self._name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            return None
        try:
            os.write(descriptor, _signature())
        except OSError:
            os.close(descriptor)
            self.remove()
            raise
        return descriptor

    def _line(self, index: int) -> bytes | None:
        try:
            lines = self.path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return None
        return lines[index] if len(lines) > index + 1 else None

    def stored(self) -> list[Record] | None:
        with suppress(ValueError):  # a power cut can leave any bytes
            return json.loads(self._line(1) or b"")
        return None

    def _owner(self) -> Record | None:
        with suppress(ValueError):
            return json.loads(self._line(0) or b"")
        return None

    def is_signed(self) -> bool:
        return self._owner() is not None

    def is_local(self) -> bool:
        return (self._owner() or {}).get("host") == socket.gethostname()

    def is_live(self) -> bool:
        """Whether the process that took it still exists."""
        owner = self._owner()
        try:
            if owner is None or owner["host"] != socket.gethostname():
                return time.time() - self.path.stat().st_mtime < (SILENCE_SECONDS if owner else _UNSIGNED_SECONDS)
            process = psutil.Process(owner["pid"])
            return abs(process.create_time() - owner["born"]) < 5 and is_alive(process)
        except FileNotFoundError, psutil.Error:
            return False

    def wait(self) -> list[Record] | None:
        """The owner's records, once it has stored them; None if it died first."""
        pause = 0.01
        while self.stored() is None and self.is_live():
            time.sleep(pause := min(1.5 * pause, 1.0))
        if (records := self.stored()) is None:
            self.stop()
        return records

    def stop(self) -> None:
        """End the run if it is on this machine, with whatever a dead owner has left running."""
        if (owner := self._owner()) is None or not self.is_local():
            return
        # A pid is not given out again while its session has members, but it is after a restart.
        if self.is_live() or (owner["born"] > psutil.boot_time() and not _runs(owner["pid"])):
            kill_tree(owner["pid"], patience=2)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._name)  # noqa: PTH108


def _runs(pid: int) -> bool:
    try:
        return is_alive(psutil.Process(pid))
    except psutil.Error:
        return False


def abandon(claims: list[Claim]) -> None:
    """End these attempts wherever they are, so that they can be made afresh. Finished ones are kept."""
    for claim in claims:
        if claim.stored() is None:
            claim.stop()
        if claim.stored() is None:
            claim.remove()


if __name__ == "__main__":  # the last act of a queue job: stay until the runs on this node have finished
    for each in Claim.all(Path(sys.argv[1])):
        if each.is_local():
            each.wait()
