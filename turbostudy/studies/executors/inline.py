"""One run at a time, in the study's own process."""

import time
from collections import deque

from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Order
from turbostudy.studies.outcome import Record


class InlineExecutor:
    slots = 1

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._orders: deque[Order] = deque()

    def submit(self, order: Order) -> None:
        self._orders.append(order)

    def collect(self, timeout: float | None) -> list[tuple[Order, list[Record]]]:
        if not self._orders:
            time.sleep(timeout or 0)
            return []
        order = self._orders.popleft()
        return [(order, self._evaluator.records(order.tasks))]

    def close(self, *, interrupt: bool) -> None:
        self._orders.clear()
