"""One run at a time, in the study's own process."""

from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.outcome import Outcome, Task


class InlineExecutor:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._tasks: list[Task] = []

    @property
    def free(self) -> int:
        return 1 - self.busy

    @property
    def busy(self) -> int:
        return len(self._tasks)

    def submit(self, task: Task) -> None:
        self._tasks.append(task)

    def collect(self) -> list[tuple[Task, Outcome]]:
        task = self._tasks.pop()
        return [(task, self._evaluator.evaluate(task))]

    def close(self) -> None:
        self._tasks.clear()
