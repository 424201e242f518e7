"""What a study does about runs that go wrong: which to try again and when, and when to stop altogether."""

import heapq
import re
import time
from collections import Counter, deque
from collections.abc import Iterable

from turbostudy.errors import StudyStopped
from turbostudy.studies.journal import Journal, Key
from turbostudy.studies.outcome import Record

_SAME_FAILURES = 5
_LONGEST_WAIT = 600.0
_COSTLY_SECONDS = 600.0  # an attempt so long did not just fail to start
_SET_ASIDE_IN_A_ROW = 2
_UNANSWERED_POLLS = 20  # of each job


class Waiting:
    """Tasks that keep their place among the workers while they wait: for a retry, or for a queue job."""

    def __init__(self, retries: int, first_wait: float) -> None:
        self._retries, self._first_wait = retries, first_wait
        self._timed: list[tuple[float, Key]] = []
        self._blocked: deque[Key] = deque()  # until another run ends, and perhaps frees its licence
        self._faults: Counter[Key] = Counter()
        self._in_a_row = self._unanswered = 0
        self.set_aside: dict[Key, str] = {}  # left pending, with the fault

    def __len__(self) -> int:
        return len(self._timed) + len(self._blocked)

    def add(self, key: Key, seconds: float) -> None:
        heapq.heappush(self._timed, (time.monotonic() + seconds, key))

    def after_fault(self, key: Key, cause: str, seconds: float) -> None:
        """Once its retries are spent, a task that fails quickly is tried a few times more, as other runs end."""
        self._faults[key] += 1
        count = self._faults[key]
        if count <= self._retries:
            self.add(key, min(self._first_wait * 4 ** min(count - 1, 20), _LONGEST_WAIT))
        else:
            self.set_aside[key] = cause
            if count <= 3 * self._retries and seconds < _COSTLY_SECONDS:
                self._blocked.append(key)
            else:
                self._in_a_row += 1

    def after_polls(self, records: Iterable[Record]) -> None:
        """A queue that does not answer says nothing of its jobs, so they are neither failed nor submitted again."""
        for record in records:
            self._unanswered = self._unanswered + 1 if record["cause"] else 0
            if self._unanswered >= _UNANSWERED_POLLS * (len(self._timed) + 1):
                raise StudyStopped(
                    f"the queue does not answer: {record['cause']}\n"
                    "Its jobs go on; give the same command to collect them."
                )

    def after_result(self) -> None:
        self._in_a_row = 0
        if self._blocked:
            del self.set_aside[key := self._blocked.popleft()]
            self.add(key, 0)

    def due(self, *, alone: bool) -> list[Key]:
        """The tasks whose time has come. `alone` says that no run is under way, for which to wait."""
        if alone and not self._timed:
            self._in_a_row += len(self._blocked)
            self._blocked.clear()
        keys = []
        while self._timed and self._timed[0][0] <= time.monotonic():
            keys.append(heapq.heappop(self._timed)[1])
        return keys

    @property
    def seconds(self) -> float | None:
        """Until the next is due."""
        return max(self._timed[0][0] - time.monotonic(), 0) if self._timed else None

    @property
    def hopeless(self) -> bool:
        return self._in_a_row >= _SET_ASIDE_IN_A_ROW

    def complaint(self) -> str:
        (run, _), cause = list(self.set_aside.items())[-1]
        return (
            f"run {run} met a fault that is not its design's, and it outlasted evaluator.retries = {self._retries}: "
            f"{cause}\nThe run is still pending. When the fault has passed, give the same command to go on."
        )


class FalseStart:
    """Notices that the first runs all fail in one way, which points to the set-up rather than to the designs."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._cleared = any(journal.status(run)[0] == "ok" for run in journal.runs.values())
        # Whoever resumes has seen the failures so far, and is asked again only when they have doubled.
        self._most = _SAME_FAILURES if self._cleared else max(_SAME_FAILURES, len(journal.having("failed")))
        self._failures: dict[int, Record] = {}

    def see(self, record: Record, log: str) -> None:
        if self._cleared:
            return
        if record["status"] == "failed":
            first = next(iter(self._failures.values()), record)
            self._cleared = not log or _kind(record["cause"]) != _kind(first["cause"])
            self._failures[record["run"]] = record | {"log": log}
        else:
            self._cleared = self._journal.status(self._journal.runs[record["run"]])[0] == "ok"

    @property
    def suspected(self) -> bool:
        return not self._cleared and bool(self._failures)

    @property
    def confirmed(self) -> bool:
        return self.suspected and len(self._failures) >= self._most

    def complaint(self) -> str:
        last = list(self._failures.values())[-1]
        log = "" if last["log"] == last["cause"] else f"\n\n{last['log'].rstrip()}\n"
        return (
            f"the first {len(self._failures)} runs all failed in the same way: {last['cause']}{log}\n"
            "Mend it and run again with --retry-failed. If those designs are at fault, just run again to go on."
        )


def _kind(cause: str) -> str:
    """A cause without the numbers that differ from run to run."""
    return re.sub(r"[-+]?\d[\d.]*(e[-+]?\d+)?", "#", cause)
