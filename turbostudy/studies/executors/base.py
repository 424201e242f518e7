"""The contract between a study and the place where its runs happen."""

from typing import Protocol

from turbostudy.studies.outcome import Outcome, Task


class Executor(Protocol):
    @property
    def free(self) -> int:
        """How many more tasks it can start now."""
        ...

    @property
    def busy(self) -> int:
        """How many tasks are submitted and not yet collected."""
        ...

    def submit(self, task: Task) -> None: ...

    def collect(self) -> list[tuple[Task, Outcome]]:
        """Wait for at least one task to end."""
        ...

    def close(self) -> None:
        """Stop whatever is still running."""
        ...
