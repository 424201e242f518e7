"""The contract between a study and the place where its runs happen."""

from typing import NamedTuple, Protocol

from turbostudy.studies.outcome import Outcome, Record, Task


class Order(NamedTuple):
    """What one worker does in one go: a task, or several quick ones, or many `together` for a vectorised evaluator."""

    tasks: list[Task]
    timeout: float | None = None
    stated: bool = True  # whether the timeout is the user's own
    together: bool = False

    def parts(self) -> list[Order]:
        """The orders that each get a claim, and the timeout, of their own."""
        return [self] if self.together else [Order([task], self.timeout, self.stated) for task in self.tasks]

    def timed_out(self, log: str = "") -> list[Record]:
        cause = f"timed out after {self.timeout:g} s" + ("" if self.stated else "; evaluator.timeout sets that limit")
        return self.ending(Outcome("failed", cause=cause, seconds=self.timeout or 0.0, log=log or cause))

    def ending(self, outcome: Outcome) -> list[Record]:
        """The records of an order whose tasks all end in one way."""
        return [outcome.record(task) for task in self.tasks]


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many orders it works on at once. Any more wait their turn."""
        ...

    def submit(self, order: Order) -> None: ...

    def collect(self, timeout: float | None) -> list[tuple[Order, list[Record]]]:
        """Wait for at least one order to end, or for the time to pass. A task with no record is still to do."""
        ...

    def close(self, *, interrupt: bool) -> None:
        """Start nothing more. Runs under way are ended if `interrupt`, and else finish and store their outcomes."""
        ...
