"""The journal: the append-only truth about a study, one JSON record a line, with one writer.

journal   the format's version; always first
study     the study as it stood from here on, and the identity of its evaluator
plan      new runs, with the stage that wants them; for a design, also its settings and run order
begin     runs that a person or a process has taken, which an edit must not withdraw
outcome   what came of one run at one operating point; see `Outcome` for its statuses. If it was
          told, also the file's name and what that said
reopen    runs whose failed outcomes (or, with `all`, every outcome) are to be obtained again
withdraw  runs without a result that an edit has made unwanted; their designs are planned again
"""

import gc
import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

lazy from filelock import FileLock, Timeout

from turbostudy.errors import InputError
from turbostudy.files import make_folder
from turbostudy.studies.outcome import Outcome, Record

FORMAT_VERSION = 1
FILE_NAME = "journal.jsonl"
Key = tuple[int, str]  # a run and an operating point
_UNSYNCED_SECONDS = 0.2  # the most work that a power cut may cost
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


@dataclass(slots=True)
class Run:
    id: int
    design: dict[str, Any]
    stage: str  # earlier, baseline, design, validation, optimize or added
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # the results, by operating point
    begun: bool = False  # handed to a solver or a person, or finished, so that an edit must not withdraw it


class Journal:
    """The state that a journal's records add up to. `read` gives a snapshot, and `opened` makes it the writer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self._study: Record | None = None
        self.points = [""]  # the names of the operating points, or one empty name
        self.runs: dict[int, Run] = {}
        self.designs: dict[str, Record] = {}  # the latest plan of each designed stage
        self.unfinished: dict[Key, Outcome] = {}  # the last news of points that have no result yet
        self.told: dict[tuple[int, str, str], Record] = {}  # what each file last said of a run at a point
        self.last_id = 0
        self.size = 0  # bytes of whole records
        self._spent: Counter[Key] = Counter()  # attempts that ended with no result that still stands
        self._descriptor = -1
        self._synced = 0.0

    @property
    def study(self) -> Record | None:
        return self._study

    @study.setter
    def study(self, record: Record | None) -> None:
        self._study, self.points = record, list((record or {}).get("points") or [""])

    @classmethod
    def read(cls, folder: Path) -> Self:
        """What is recorded so far. A last line that was cut short is passed over; other damage is an error."""
        journal = cls(folder)
        content = journal.path.read_bytes() if journal.path.is_file() else b""
        journal.size = content.rfind(b"\n") + 1
        lines = content[: journal.size].splitlines()
        with _without_collection():
            try:
                records = json.loads(b"[%b]" % b",".join(lines))  # twice as fast as a line at a time
            except ValueError, RecursionError:
                records = []
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        journal._apply(records[number - 1] if len(records) == len(lines) else json.loads(line))
                except InputError:
                    raise
                except ValueError, KeyError, TypeError, RecursionError:
                    raise InputError(
                        f"{journal.path}, line {number}: is damaged; restore the file from a backup, or mend that "
                        "line. If it is a run's outcome, deleting it costs only that run"
                    ) from None
        return journal

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Let this snapshot append. The folder must have been `locked` since before it was read."""
        with self.path.open("ab", buffering=0) as file:
            self._descriptor = file.fileno()
            file.truncate(self.size)
            if not self.size:
                self.append({"type": "journal", "version": FORMAT_VERSION})
                _sync_folder(self.folder)
            try:
                yield
            finally:
                with suppress(OSError):
                    os.fsync(self._descriptor)

    def append(self, *records: Record) -> None:
        self.write(*records)
        self.rehearse(*records)

    def write(self, *records: Record) -> None:
        """Store records that are already rehearsed, all or none. Only the cheapest of runs wait for their sync."""
        data = memoryview("".join([_encode(record) + "\n" for record in records]).encode())
        cost = sum(record.get("seconds") or _UNSYNCED_SECONDS * (record["type"] != "outcome") for record in records)
        written = 0
        try:
            while written < len(data):
                written += os.write(self._descriptor, data[written:])
            if time.monotonic() - self._synced + cost >= _UNSYNCED_SECONDS:
                os.fsync(self._descriptor)
                self._synced = time.monotonic()
        except OSError as error:
            os.ftruncate(self._descriptor, self.size)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.size += len(data)

    def rehearse(self, *records: Record) -> None:
        """Take the records into this snapshot without writing them."""
        for record in records:
            self._apply(record)

    def _apply(self, record: Record) -> None:
        match record["type"]:
            case "outcome":
                self._apply_outcome(record)
            case "plan":
                names, stage = record["names"], record["stage"]
                for run, values in zip(record["new"], record["values"], strict=True):
                    self.runs[run] = Run(run, dict(zip(names, values, strict=True)), stage)
                    self.last_id = run
                if "order" in record:
                    self.designs[stage] = record
            case "study":
                self.study = record
            case "begin":
                for run in record["runs"]:
                    self.runs[run].begun = True
            case "reopen":
                for each in map(self.runs.__getitem__, record["runs"]):
                    for point, outcome in list(each.outcomes.items()):
                        if record["all"] or outcome.status != "ok":
                            del each.outcomes[point]
                            self._spent[each.id, point] += 1
                    each.begun = bool(each.outcomes) or each.stage == "added"
            case "withdraw":
                for run in record["runs"]:
                    del self.runs[run]
                self.unfinished = {key: news for key, news in self.unfinished.items() if key[0] in self.runs}
                self.last_id = self.last_id if self.runs or record.get("keep_ids") else 0
                whole = (item for item in self.designs.items() if self.runs.keys() >= set(item[1]["order"]))
                self.designs = dict(whole)
            case "journal":
                if record["version"] > FORMAT_VERSION:
                    raise InputError(f"{self.path}: was written by a newer turbostudy; upgrade to open it")
            case unknown:
                raise KeyError(unknown)

    def _apply_outcome(self, record: Record) -> None:
        run, point, status = self.runs[record["run"]], record["point"], record["status"]
        outcome = Outcome(status, record["values"], record["cause"], record["seconds"], record.get("details"))
        if "told" in record:
            self.told[run.id, point, record["told"]["file"]] = record["told"]
        if status in ("ok", "failed"):
            run.outcomes[point] = outcome
            if self.unfinished:
                self.unfinished.pop((run.id, point), None)
        else:
            run.outcomes.pop(point, None)
            self.unfinished[run.id, point] = outcome
        if status in ("retry", "lost"):
            self._spent[run.id, point] += 1
        else:
            run.begun = True

    def attempt(self, key: Key) -> int:
        """The number of the attempt that is under way, or comes next."""
        return self._spent.get(key, 0) + 1

    def job(self, key: Key) -> Record | None:
        """The queue job that is making this attempt."""
        news = self.unfinished.get(key)
        return news.details if news is not None and news.status == "queued" else None

    def awaits(self, run: int, point: str, attempt: int) -> bool:
        """Whether an outcome of this attempt would be news."""
        return run in self.runs and point not in self.runs[run].outcomes and attempt == self.attempt((run, point))

    def status(self, run: Run) -> tuple[str, str]:
        """ok, failed or pending, and the cause. A design fails as soon as any of its points does."""
        waiting = False
        for point in self.points:
            outcome = run.outcomes.get(point)
            if outcome is None:
                waiting = True
            elif outcome.status == "failed":
                return "failed", f"{point}: {outcome.cause}" if point else outcome.cause
        return "pending" if waiting else "ok", ""

    def having(self, status: str) -> list[Run]:
        return [run for run in self.runs.values() if self.status(run)[0] == status]

    def causes(self) -> Counter[str]:
        return Counter(self.status(run)[1] for run in self.having("failed"))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer in this folder."""

    make_folder(folder)
    lock = FileLock(folder / ".lock", timeout=0.2)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another turbostudy is running this study; wait for it, or stop it") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _without_collection() -> Iterator[None]:
    """Reading makes no cycles, and looking for them would take a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _sync_folder(folder: Path) -> None:
    """A new file's name is durable only once its folder is synced. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
