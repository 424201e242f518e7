"""Running a study's planned and proposed runs to the end of its budget."""

from collections import deque
from collections.abc import Iterable

from turbostudy import progress
from turbostudy.errors import InputError
from turbostudy.studies.executors.base import Executor
from turbostudy.studies.journal import Run
from turbostudy.studies.outcome import Task
from turbostudy.studies.planner import Planner
from turbostudy.studies.responses import BASELINE
from turbostudy.studies.run_table import returned_names, run_table


class Driver:
    def __init__(self, planner: Planner, executor: Executor) -> None:
        self.planner, self.executor = planner, executor
        self.setup, self.journal = planner.setup, planner.journal
        self._queue: deque[Task] = deque()
        self._names_checked = False
        self._exhausted = False

    def drive(self) -> None:
        journal, executor = self.journal, self.executor
        pending = journal.having("pending")
        self._enqueue(pending)
        finished = {run.id for run in journal.runs.values()} - {run.id for run in pending}
        with progress.task("Running designs", max(self.planner.budget, len(journal.runs)), len(finished)) as advance:
            self._check({run for plan in journal.designs.values() for run in plan["order"]})
            while self._fill():
                collected = executor.collect()
                journal.record(collected)
                ended = {task.run for task, _ in collected if journal.status(journal.runs[task.run])[0] != "pending"}
                advance(len(ended - finished))
                finished |= ended
                self._check(ended)

    def _enqueue(self, runs: Iterable[Run]) -> None:
        points = self.journal.points
        self._queue.extend(
            self.setup.task(run.id, point, run.design) for run in runs for point in points if point not in run.outcomes
        )

    def _fill(self) -> bool:
        """Start what can be started. False once nothing is running or left to run."""
        executor, optimize = self.executor, self.setup.study.optimize
        while executor.free:
            if self._queue:
                task = self._queue.popleft()
                if self.journal.status(self.journal.runs[task.run])[0] == "pending":  # no other point has failed
                    executor.submit(task)
            # A batch waits for all before it, so that the number of workers cannot change the result.
            elif optimize is None or self._exhausted or (optimize.batch and executor.busy):
                break
            else:
                proposed = self.planner.propose(optimize.batch or -(-executor.free // len(self.journal.points)))
                self._enqueue(proposed)
                self._exhausted = not proposed
        return executor.busy > 0

    def _check(self, ended: set[int]) -> None:
        """Stop for a mistake that only results can show, before more runs are paid for."""
        setup, journal = self.setup, self.journal
        with setup.blame():
            if not self._names_checked and (returned := returned_names(journal)):
                setup.check_responses([*returned, *(setup.evaluator.responses or ())])
                self._names_checked = True
            needs_baseline = any(name.startswith(BASELINE) for name in setup.names_read)
            if needs_baseline and journal.designs["baseline"]["order"][0] in ended:
                table = run_table(setup, journal)
                if (row := table.frame.iloc[table.baseline])["status"] == "failed":
                    raise InputError(
                        f"baseline: its run failed ({row['cause']}), and the study refers to it; correct it"
                    )
