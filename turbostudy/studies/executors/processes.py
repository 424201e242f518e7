"""Runs in worker processes on this machine.

A thread tends each slot, so that a free worker takes the next order even while the study is busy proposing.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Order
from turbostudy.studies.executors.slot import Slot, pack
from turbostudy.studies.outcome import Record


class ProcessExecutor:
    def __init__(self, evaluator: Evaluator, folder: Path, workers: int) -> None:
        self.slots = workers
        packed = pack(evaluator)
        self._slots = [Slot(folder, packed) for _ in range(workers)]
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._ended: SimpleQueue[tuple[Order, list[Record]] | Exception] = SimpleQueue()
        for slot in self._slots:
            threading.Thread(target=self._tend, args=(slot,), daemon=True).start()

    def _tend(self, slot: Slot) -> None:
        while (order := self._orders.get()) is not None:
            try:
                self._ended.put((order, slot.make(order)))
            except Exception as error:
                self._ended.put(error)

    def submit(self, order: Order) -> None:
        self._orders.put(order)

    def collect(self, timeout: float | None) -> list[tuple[Order, list[Record]]]:
        ended = []
        with suppress(Empty):
            item = self._ended.get(timeout=timeout)
            while not isinstance(item, Exception):
                ended.append(item)
                item = self._ended.get_nowait()
            if not ended:
                raise item
            self._ended.put(item)  # first let the study record what did finish
        return ended

    def close(self, *, interrupt: bool) -> None:
        with ThreadPoolExecutor(self.slots) as pool:
            list(pool.map(lambda slot: slot.close(interrupt=interrupt), self._slots))
        for _ in self._slots:
            self._orders.put(None)
