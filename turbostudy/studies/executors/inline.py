"""One run at a time, in the study's own process."""

import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from turbostudy.errors import InputError
from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Order
from turbostudy.studies.executors.claims import FOLDER_NAME, Claim
from turbostudy.studies.executors.slot import Slot, pack
from turbostudy.studies.outcome import Record

_IN_HAND = ".in-hand"  # names the run being made, and is left behind only if the process dies


class InlineExecutor:
    """The run that was in hand when the study last died may have killed it, so that one gets a worker process."""

    slots = 1

    def __init__(self, evaluator: Evaluator, folder: Path) -> None:
        self._evaluator, self._folder = evaluator, folder
        self._orders: deque[Order] = deque()
        self._note = os.fdopen(os.open(folder / _IN_HAND, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0)
        self._suspect = self._note.read()

    def submit(self, order: Order) -> None:
        self._orders.append(order)

    def collect(self, timeout: float | None) -> list[tuple[Order, list[Record]]]:
        if not self._orders:
            time.sleep(timeout or 0)
            return []
        order = self._orders.popleft()
        label = b"%12d" % order.tasks[0].run
        if label == self._suspect:
            with suppress(InputError):  # it cannot be sent to a worker
                return [(order, self._in_worker(order))]
        self._write(label)
        records = self._evaluator.records(order.tasks)
        self._write(b" " * len(label))
        return [(order, records)]

    def _write(self, label: bytes) -> None:
        self._note.seek(0)
        self._note.write(label)

    def _in_worker(self, order: Order) -> list[Record]:
        slot = Slot(self._folder, pack(self._evaluator))
        (self._folder / FOLDER_NAME).mkdir(exist_ok=True)
        try:
            records = slot.make(order)
        finally:
            slot.close(interrupt=True)
        Claim.of(self._folder, order.tasks[0]).remove()
        return records

    def close(self, *, interrupt: bool) -> None:
        self._orders.clear()
        self._note.close()
        (self._folder / _IN_HAND).unlink(missing_ok=True)
