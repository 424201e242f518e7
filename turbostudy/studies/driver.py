"""Running a study's planned and proposed runs to the end of its budget."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from turbostudy import progress
from turbostudy.errors import InputError, StudyStopped
from turbostudy.studies.coarse import FOLDER_NAME as COARSE_FOLDER
from turbostudy.studies.executors.base import Executor, Order
from turbostudy.studies.executors.claims import FOLDER_NAME, Claim, abandon
from turbostudy.studies.executors.inline import InlineExecutor
from turbostudy.studies.journal import Key, Run
from turbostudy.studies.outcome import Record, Task
from turbostudy.studies.pace import Pace
from turbostudy.studies.planner import Planner
from turbostudy.studies.responses import BASELINE
from turbostudy.studies.run_table import returned_names, run_table
from turbostudy.studies.setbacks import FalseStart, Waiting
lazy from turbostudy.studies.executors.cluster import DaskExecutor
lazy from turbostudy.studies.executors.processes import ProcessExecutor

_QUICK_TASKS, _VECTOR_TASKS = 32, 4096  # in one order


def drive(planner: Planner, workers: int = 1, scheduler: str | None = None, *, only: Run | None = None) -> list[str]:
    """Make the planner's runs, or `only` one, with `workers` here or else where `scheduler` or `[cluster]` says.

    Returns the logs of that one's failures.
    """
    executor = _executor(planner, workers, scheduler)
    try:
        logs = Driver(planner, executor, only).drive()
    except KeyboardInterrupt:
        executor.close(interrupt=True)
        abandon(list(Claim.all(planner.journal.folder)))
        raise
    except BaseException:
        executor.close(interrupt=False)
        raise
    executor.close(interrupt=False)
    return logs


def _has_work(planner: Planner) -> bool:
    journal = planner.journal
    pending = (journal.status(run)[0] == "pending" for run in reversed(journal.runs.values()))
    return len(journal.runs) < planner.budget or planner.adapting or any(pending)


def prepare_coarse(planner: Planner) -> None:
    """Refuse a coarse evaluator that cannot run here now, and not once the first costly runs are paid for."""
    if (coarse := planner.setup.coarse) is not None and _has_work(planner):
        with coarse.blame():
            if coarse.study.evaluator.kind == "manual":
                raise InputError(
                    "evaluator: coarse runs are many and made one after another, so they cannot be made by hand; "
                    "use a command, a function or built-in physics, or remove [coarse]"
                )
            coarse.evaluator.prepare(planner.journal.folder.resolve() / COARSE_FOLDER, here=True)


def _executor(planner: Planner, workers: int, scheduler: str | None) -> Executor:
    setup, evaluator, folder = planner.setup, planner.setup.evaluator, planner.journal.folder.resolve()
    where, has_work = scheduler or setup.study.cluster, _has_work(planner)
    with setup.blame():
        evaluator.prepare(folder, here=has_work and where is None)
    prepare_coarse(planner)
    where = where if has_work else None  # a finished study submits no job
    if where is None and workers == 1 and not evaluator.isolated and not any(Claim.all(folder)):
        return InlineExecutor(evaluator, folder)
    (folder / FOLDER_NAME).mkdir(exist_ok=True)
    if where is None:
        return ProcessExecutor(evaluator, folder, workers)

    return DaskExecutor(evaluator, folder, where, workers if workers > 1 else None)


class Driver:
    def __init__(self, planner: Planner, executor: Executor, only: Run | None = None) -> None:
        self.planner, self.executor, self._only = planner, executor, only
        self.setup, self.journal, self.evaluator = planner.setup, planner.journal, planner.setup.evaluator
        self._queue: deque[Key] = deque()
        self._flying = 0  # orders submitted and not collected
        self._waiting = Waiting(self.evaluator.retries, self.evaluator.retry_wait)
        self._start = FalseStart(self.journal)
        self._pace = Pace()
        self._logs: list[str] = []
        self._lost: set[Key] = set()
        self._names_checked = self._exhausted = False
        self._needs_baseline = any(name.startswith(BASELINE) for name in self.setup.names_read)
        claimed = [(claim.run, claim.point) for claim in Claim.all(self.journal.folder)]
        self._inherited = dict.fromkeys([*claimed, *filter(self.journal.job, self.journal.unfinished)])

    def drive(self) -> list[str]:
        journal = self.journal
        pending = journal.having("pending")
        self._queue.extend(self._inherited)  # these already hold licences
        self._enqueue(pending if self._only is None else [self._only])
        for run in journal.runs.values() if pending or len(journal.runs) < self.planner.budget else ():
            for outcome in run.outcomes.values():
                if outcome.status == "ok" and outcome.seconds:
                    self._pace.see_run(outcome.seconds)
        finished = journal.runs.keys() - {run.id for run in pending}
        with progress.task("Running designs", max(self.planner.budget, len(journal.runs)), len(finished)) as advance:
            self._check(finished)
            while self._fill():
                self._take(self.executor.collect(self._waiting.seconds), finished, advance)
        if self._start.confirmed and _has_work(self.planner):
            raise StudyStopped(self._start.complaint())
        if self._waiting.set_aside:
            raise StudyStopped(self._waiting.complaint())
        return self._logs

    def _enqueue(self, runs: Iterable[Run]) -> None:
        keys = ((run.id, point) for run in runs for point in self.journal.points if point not in run.outcomes)
        self._queue.extend(key for key in keys if key not in self._inherited)

    @property
    def _quick(self) -> bool:
        """Whether to hand workers several runs at a time, and more before they are done."""
        plain = not (self.evaluator.queued or self._waiting or isinstance(self.executor, InlineExecutor))
        return plain and self._names_checked and self._pace.quick

    def _room(self, ahead: int) -> int:
        """How many more orders may be under way. A job in a queue needs a licence, but no worker."""
        evaluator, slots = self.evaluator, self.executor.slots
        if evaluator.licences:
            most = evaluator.licences if evaluator.queued else min(slots, evaluator.licences)
        else:
            most = slots if self._waiting or evaluator.queued else slots + ahead
        return most - self._flying - len(self._waiting)

    def _fill(self) -> bool:
        """Start what can be started. False once nothing is under way or left to run."""
        optimize, slots = self.setup.study.optimize, self.executor.slots
        for key in self._waiting.due(alone=not self._flying):
            self._submit([key])
        # A batch waits for all before it, so that the number of workers cannot change the result.
        lead = self._pace.lead(slots) if optimize and not optimize.batch and self._names_checked else 0
        while not (self._start.confirmed or self._waiting.hopeless):
            under_way = self._flying + len(self._waiting)
            if self._queue:
                if self._room(slots if self._quick else lead) <= 0:
                    break
                self._submit(self._next_keys(slots))
            elif self._only is not None:
                break
            elif self.planner.adapting:
                if under_way:
                    break
                self._enqueue(self.planner.adapt())
            elif optimize is None or self._exhausted or (optimize.batch and under_way) or self._room(lead) <= 0:
                break
            else:
                start = time.monotonic()
                proposed = self.planner.propose(optimize.batch or -(-self._room(lead) // len(self.journal.points)))
                self._pace.see_proposal(time.monotonic() - start)
                self._enqueue(proposed)
                self._exhausted = not proposed
        return self._flying + len(self._waiting) > 0

    def _next_keys(self, slots: int) -> list[Key]:
        if self._start.suspected and self._queue[0] not in self._inherited:
            self._queue.rotate(-int(0.382 * len(self._queue)))  # neighbours in an array or a trajectory fail alike
        most = _VECTOR_TASKS if self.evaluator.vectorized else _QUICK_TASKS if self._quick else 1
        count = min(most, -(-len(self._queue) // slots))
        return [self._queue.popleft() for _ in range(count)]

    def _submit(self, keys: list[Key]) -> None:
        journal, tasks = self.journal, []
        for key in keys:
            run, point, job = journal.runs[key[0]], key[1], journal.job(key)
            under_way = job is not None or key in self._inherited
            if point not in run.outcomes and (under_way or journal.status(run)[0] == "pending"):
                inputs = self.setup.task(run.id, point, run.design).inputs
                tasks.append(Task(run.id, point, inputs, journal.attempt(key), job))
        if tasks:
            timeout = None if self.evaluator.queued else self.evaluator.timeout or self._pace.hang_seconds
            self.executor.submit(Order(tasks, timeout, self.evaluator.timeout is not None, self.evaluator.vectorized))
            self._flying += 1

    def _take(
        self, ended: list[tuple[Order, list[Record]]], finished: set[int], advance: Callable[[int], None]
    ) -> None:
        """Journal what has ended, and only then give up its claims."""
        journal = self.journal
        self._waiting.after_polls(each for _, records in ended for each in records if each["status"] == "queued")
        news = {(each["run"], each["point"]): each for _, records in ended for each in records if self._is_news(each)}
        answered = {(each["run"], each["point"]) for _, records in ended for each in records}
        logs = {key: record.pop("log", "") for key, record in news.items()}
        journal.append(*news.values())
        for order, _ in ended:
            self._flying -= 1
            if not isinstance(self.executor, InlineExecutor):
                for part in order.parts():
                    self._release(part.tasks[0], answered)
            for task in reversed(order.tasks):
                key = task.run, task.point
                if journal.job(key):
                    self._waiting.add(key, self.evaluator.poll_seconds(journal.job(key) or {}))
                elif key not in news:
                    self._queue.appendleft(key)
        for key, record in news.items():
            if record["status"] == "retry":
                self._waiting.after_fault(key, record["cause"], record["seconds"])
            elif record["status"] == "lost":
                self._waiting.add(key, 0)
            elif record["status"] != "queued":
                self._waiting.after_result()
                self._start.see(record, logs[key])
                self._logs += [logs[key]] if self._only and logs[key] else []
                self._exhausted = False
                if record["status"] == "ok":
                    self._pace.see_run(record["seconds"])
        done = {run for run, _ in news if run not in finished and journal.status(journal.runs[run])[0] != "pending"}
        finished |= done
        advance(len(done))
        self._check(done)

    def _release(self, task: Task, answered: set[Key]) -> None:
        """Remove the task's claim, unless it holds, or may yet hold, an outcome that did not get here."""
        claim = Claim.of(self.journal.folder, task)
        if (task.run, task.point) in answered or not (claim.is_live() or claim.stored()):
            claim.remove()

    def _is_news(self, record: Record) -> bool:
        """Whether to journal it. A run that loses its worker twice is taken to be the cause, as by its memory."""
        key = record["run"], record["point"]
        if not self.journal.awaits(*key, record.get("attempt", 1)):
            return False
        if record["status"] in ("queued", "lost") and self.journal.job(key):
            return False  # the job goes on, whatever became of the worker that asked after it
        if record["status"] == "lost":
            if key in self._lost:
                cause = "its worker was killed twice, perhaps for want of memory"
                record |= {"status": "failed", "cause": cause, "log": cause}
            self._lost.add(key)
        return True

    def _check(self, ended: set[int]) -> None:
        """Stop for a mistake that only results can show, before more runs are paid for."""
        setup, journal = self.setup, self.journal
        if not self._names_checked and ended and (returned := returned_names(journal)):
            with setup.blame():
                setup.check_responses([*returned, *(setup.evaluator.responses or ())])
            self._names_checked = True
        if self._needs_baseline and journal.designs["baseline"]["order"][0] in ended:
            table = run_table(setup, journal)
            if (row := table.frame.iloc[table.baseline])["status"] == "failed":
                with setup.blame():
                    raise InputError(
                        f"baseline: its run failed ({row['cause']}), and the study refers to it; correct it"
                    )
