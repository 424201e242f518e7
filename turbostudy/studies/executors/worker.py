"""The process in which runs are made. It finishes and stores the run in hand even if its study has died.

Standard input brings pickles: the settings, the evaluator, then orders. Standard output answers each order with
two lines: the records of each part as JSON, and whether this worker is now retiring.
"""

import faulthandler
import json
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from turbostudy.studies.executors.base import Order
from turbostudy.studies.executors.claims import LOST, Claim
from turbostudy.studies.executors.process_tree import adopt_orphans, has_children, kill_tree
from turbostudy.studies.outcome import Outcome, Record

_TICK_SECONDS = 0.05
_TURN_SECONDS = 0.1  # after which the rest of an order is handed back
_LOCKED_UP_SECONDS = 4  # past the timeout, for code that never lets the watching thread run
_LEAK_BYTES, _LEAK_FILES, _LEAK_THREADS = 300e6, 100, 100


class Server:
    def __init__(self, folder: Path, evaluator: Any, parent: int) -> None:
        self._folder, self._evaluator, self._parent = folder, evaluator, parent
        self._process = psutil.Process()
        self._memory = evaluator.memory or 0.8 * psutil.virtual_memory().total
        self._lock = threading.Lock()  # held to end an order, which the watching thread may do too
        self._current: tuple[Order, Claim, int, float] | None = None
        self._first_use: tuple[int, int, int] | None = None
        self._measured = 0.0

    def serve(self, orders: IO[bytes], replies: IO[bytes]) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        retiring = False
        while not retiring:
            order = pickle.load(orders)
            if os.name == "posix" and os.getppid() != self._parent:
                return
            start, made = time.monotonic(), []
            for part in order.parts():
                try:
                    made.append(self._make(part))
                except OSError as error:  # the claim cannot be written
                    made.append(json.dumps({"errno": error.errno, "strerror": error.strerror}).encode())
                    break
                if (retiring := self._has_leaked()) or time.monotonic() - start > _TURN_SECONDS:
                    break
            replies.write(b"[%b]\n%d\n" % (b",".join(made), retiring))
            replies.flush()

    def _make(self, order: Order) -> bytes:
        claim = Claim.of(self._folder, order.tasks[0])
        if (descriptor := claim.take()) is None:
            records = claim.wait()
            return json.dumps(records or (order.ending(LOST) if claim.path.exists() else [])).encode()
        self._current = order, claim, descriptor, time.monotonic()
        if order.timeout:
            faulthandler.dump_traceback_later(order.timeout + _LOCKED_UP_SECONDS, exit=True, file=2)
        records = self._evaluator.records(order.tasks)
        if order.timeout:
            faulthandler.cancel_dump_traceback_later()
        with self._lock:
            if self._evaluator.tidy and has_children():
                kill_tree(os.getpid())
            return self._store(records)

    def _store(self, records: list[Record]) -> bytes:
        assert self._current is not None
        _, _, descriptor, start = self._current
        line, self._current = json.dumps(records).encode(), None
        with suppress(OSError):  # the study may still be there to take it
            os.write(descriptor, line + b"\n")
            if time.monotonic() - start > 1:
                os.fsync(descriptor)
        os.close(descriptor)
        return line

    def _watch(self) -> None:
        """End a run that outlasts its time, outgrows its memory or is no longer wanted."""
        touched = time.monotonic()
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if self._current is None:
                    continue
                order, claim, _, start = self._current
                now = time.monotonic()
                if order.timeout and now - start > order.timeout:
                    self._quit(order.timed_out(self._evaluator.log(order.tasks[0])))
                if self._process.memory_info().rss > self._memory:
                    cause = f"used more than {self._memory / 1e9:.3g} GB of memory; evaluator.memory sets that limit"
                    self._quit(order.ending(Outcome("failed", cause=cause, seconds=now - start, log=cause)))
                if now - max(touched, start) > 1:
                    touched = now
                    try:
                        os.utime(claim.path)
                    except FileNotFoundError:
                        self._quit([])
                    except OSError:
                        pass  # a network disk may be back soon

    def _quit(self, records: list[Record]) -> None:
        kill_tree(os.getpid(), patience=2)
        self._store(records)
        os._exit(0)

    def _has_leaked(self) -> bool:
        """Whether runs have left so much behind that the next deserves a fresh process."""
        if time.monotonic() - self._measured < 0.005:
            return False
        self._measured, process = time.monotonic(), self._process
        use = process.memory_info().rss, process.num_fds() if os.name == "posix" else 0, threading.active_count()
        first = self._first_use = self._first_use or use
        allowed = min(_LEAK_BYTES, (self._memory - first[0]) / 4), _LEAK_FILES, _LEAK_THREADS
        return any(now - before > most for now, before, most in zip(use, first, allowed, strict=True))


def main() -> None:
    # The pipes get descriptors of their own, so that the evaluator's input and output cannot touch them.
    pipes, null = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
    orders, replies = os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")
    os.dup2(null, 0)
    os.dup2(2, 1)
    if os.name == "posix":  # a forked child must not keep them open once this process has died
        os.register_at_fork(after_in_child=lambda: [os.dup2(null, pipe, inheritable=False) for pipe in pipes])
    faulthandler.enable()
    try:
        folder, parent, sys.path[:], sys.argv[:] = pickle.load(orders)
        evaluator = pickle.loads(pickle.load(orders))
    except Exception as error:
        with suppress(OSError):
            os.write(pipes[1], json.dumps([{"error": f"{type(error).__name__}: {error}"}]).encode() + b"\n1\n")
            orders.read()
        os._exit(1)
    if not evaluator.queued:  # a job that was submitted to this very machine must go on
        adopt_orphans()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        Server(folder, evaluator, parent).serve(orders, replies)
    if not evaluator.queued and has_children():
        kill_tree(os.getpid())
    os._exit(0)  # threads that the evaluator left must not keep the process
