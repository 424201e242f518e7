"""Runs in worker processes on this machine: one loky executor a slot, so that a crash costs one run."""

import os
import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait

import loky
import psutil

from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.outcome import Outcome, Task

_evaluator: Evaluator


def _start_worker(evaluator: Evaluator, parent: int) -> None:
    global _evaluator
    _evaluator = evaluator

    def die_with_parent() -> None:
        psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def _evaluate(task: Task) -> Outcome:
    return _evaluator.evaluate(task)


class ProcessExecutor:
    def __init__(self, evaluator: Evaluator, workers: int) -> None:
        self._evaluator = evaluator
        self._idle = [self._slot() for _ in range(workers)]
        self._running: dict[Future[Outcome], tuple[Task, loky.ProcessPoolExecutor]] = {}

    def _slot(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(self._evaluator, os.getpid()))

    @property
    def free(self) -> int:
        return len(self._idle)

    @property
    def busy(self) -> int:
        return len(self._running)

    def submit(self, task: Task) -> None:
        slot = self._idle.pop()
        self._running[slot.submit(_evaluate, task)] = task, slot

    def collect(self) -> list[tuple[Task, Outcome]]:
        finished = []
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            task, slot = self._running.pop(future)
            try:
                finished.append((task, future.result()))
            except loky.BrokenProcessPool:
                finished.append((task, Outcome("failed", cause="the worker process died during the run")))
                slot = self._slot()
            self._idle.append(slot)
        return finished

    def close(self) -> None:
        for slot in [*self._idle, *(slot for _, slot in self._running.values())]:
            slot.shutdown(kill_workers=True)
