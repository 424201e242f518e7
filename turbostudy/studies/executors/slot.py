"""A place for one run at a time: a worker process, replaced whenever it dies or retires."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from turbostudy.errors import InputError, StudyStopped
from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Order
from turbostudy.studies.executors.claims import FOLDER_NAME, LOST, Claim
from turbostudy.studies.executors.process_tree import kill_tree
from turbostudy.studies.outcome import Outcome, Record

LOG_NAME = "evaluator.log"
_START = "import sys; sys.path.append(sys.argv[1]); from turbostudy.studies.executors.worker import main; main()"
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP")


def pack(evaluator: Evaluator) -> bytes:
    try:
        with evaluator.travelling():
            return cloudpickle.dumps(evaluator)
    except Exception as error:
        raise InputError(
            f"evaluator: cannot be sent to a worker process ({error}); open files and connections inside the "
            "function, or use one worker and no timeout"
        ) from None


class Slot:
    def __init__(self, folder: Path, evaluator: bytes) -> None:
        self._folder, self._evaluator = folder, evaluator
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = self._busy = False

    def make(self, order: Order) -> list[Record]:
        """Wait for the order's records. When many tasks take a worker down, find which of them does."""
        self._busy = True
        try:
            records, survived = self._ask(order)
        finally:
            self._busy = False
        if survived or not order.together or len(order.tasks) == 1 or self._closed:
            return records
        half, records = len(order.tasks) // 2, []
        Claim.of(self._folder, order.tasks[0]).remove()
        for tasks in (order.tasks[:half], order.tasks[half:]):
            records += self.make(order._replace(tasks=tasks))
            Claim.of(self._folder, tasks[0]).remove()
        return records

    def _ask(self, order: Order, *, again: bool = True) -> tuple[list[Record], bool]:
        message = pickle.dumps(order)
        with self._lock:
            if self._closed:
                return [], True
            if self._process is None:
                self._process = self._start()
                message = pickle.dumps((self._folder, os.getpid(), sys.path, sys.argv)) + (
                    pickle.dumps(self._evaluator) + message
                )
            process = self._process
        assert process.stdin is not None and process.stdout is not None
        start = time.monotonic()
        with suppress(OSError, ValueError):  # it has died, or was closed
            process.stdin.write(message)
            process.stdin.flush()
        reply, retiring = process.stdout.readline(), process.stdout.readline()
        if retiring != b"0\n":
            self._process = None
            _let_go(process)
        if retiring:
            return self._records(json.loads(reply)), True
        if self._closed:
            return [], True
        if records := self._aftermath(order, process, time.monotonic() - start):
            return records, False
        if again:  # it was making none of these runs
            return self._ask(order, again=False)
        raise StudyStopped(f"worker processes end as soon as they start; see {self._folder / LOG_NAME}")

    def _aftermath(self, order: Order, process: subprocess.Popen[bytes], seconds: float) -> list[Record]:
        """What a dead worker had stored, and the end of the part that it died in."""
        kill_tree(process.pid, patience=2)
        records = []
        for part in order.parts():
            claim = Claim.of(self._folder, part.tasks[0])
            if (stored := claim.stored()) is not None:
                records += stored
            elif claim.path.exists() and not (claim.is_signed() and claim.is_live()):
                late = part.timeout and seconds > part.timeout
                records += part.timed_out() if late else part.ending(_death(process.returncode, seconds))
        return records

    def _start(self) -> subprocess.Popen[bytes]:
        if not (self._folder / FOLDER_NAME).is_dir():
            raise StudyStopped(f"a worker cannot see {self._folder}; every machine needs it at that same path")
        with (self._folder / LOG_NAME).open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START, str(Path(__file__).parents[3])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # out of reach of whatever ends the study's terminal or process group
            )

    def _records(self, reply: list[Any]) -> list[Record]:
        if isinstance(last := reply[-1], list):
            return [record for part in reply for record in part]
        if "errno" in last:
            raise OSError(last["errno"], last["strerror"], str(self._folder))
        raise StudyStopped(f"a worker process cannot load the evaluator: {last['error']}")

    def close(self, *, interrupt: bool) -> None:
        with self._lock:
            self._closed, process = True, self._process
        if process is None:
            return
        if not self._busy:
            _let_go(process)
        elif interrupt:
            kill_tree(process.pid, patience=2)
        elif process.stdin is not None:
            with suppress(OSError):
                process.stdin.close()


def _let_go(process: subprocess.Popen[bytes]) -> None:
    """Wait for a worker that is idle or has died; the end of its input tells it to leave."""
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()  # type: ignore[union-attr]
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        kill_tree(process.pid)
        process.wait()


def _death(status: int, seconds: float) -> Outcome:
    how = f"exit status {status}"
    with suppress(ValueError):
        how = signal.Signals(-status).name
    if how in _FROM_OUTSIDE:
        return LOST
    cause = f"the Python interpreter crashed ({how})"
    return Outcome("failed", cause=cause, seconds=seconds, log=f"{cause}; its last words are in {LOG_NAME}")
