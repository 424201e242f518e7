"""The journal: the append-only truth about a study, one JSON record a line, with one writer.

journal   the format's version; always first
study     the study as it stood from here on, and the identity of its evaluator
plan      new runs, with the stage that wants them; for a design, also its settings and run order
outcome   the result of one run at one operating point
reopen    runs whose failed outcomes (or, with `all`, every outcome) are to be obtained again
withdraw  runs without a result that an edit has made unwanted; their designs are planned again
"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from turbostudy.errors import InputError
from turbostudy.files import make_folder
from turbostudy.studies.outcome import Outcome, Task

FORMAT_VERSION = 1
FILE_NAME = "journal.jsonl"
Record = dict[str, Any]


@dataclass(slots=True)
class Run:
    id: int
    design: dict[str, Any]
    stage: str  # baseline, design, validation or optimize
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by operating point
    fidelity: str = ""  # which evaluator runs it; empty for the study's own
    begun: bool = False  # handed to a solver or a person, or finished, so that an edit must not withdraw it


class Journal:
    """The state that a journal's records add up to. `read` gives a snapshot, and `writing` the one writer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self.study: Record | None = None
        self.runs: dict[int, Run] = {}
        self.designs: dict[str, Record] = {}  # the latest plan of each designed stage
        self.last_id = 0
        self.size = 0  # bytes of whole records
        self._descriptor = -1

    @classmethod
    def read(cls, folder: Path) -> Self:
        """What is recorded so far. A last line that was cut short is passed over; other damage is an error."""
        journal = cls(folder)
        content = journal.path.read_bytes() if journal.path.is_file() else b""
        journal.size = content.rfind(b"\n") + 1
        for number, line in enumerate(content[: journal.size].splitlines(), 1):
            try:
                journal._apply(json.loads(line))
            except InputError:
                raise
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    f"{journal.path}, line {number}: is damaged; restore the file from a backup, or mend that line"
                ) from None
        return journal

    @classmethod
    @contextmanager
    def writing(cls, folder: Path) -> Iterator[Self]:
        from filelock import FileLock, Timeout

        make_folder(folder)
        lock = FileLock(folder / ".lock", timeout=0.2)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{folder}: another turbostudy is running this study; wait for it, or stop it") from None
        try:
            journal = cls.read(folder)
            with journal.path.open("ab", buffering=0) as file:
                journal._descriptor = file.fileno()
                file.truncate(journal.size)
                if not journal.size:
                    journal.append({"type": "journal", "version": FORMAT_VERSION})
                    _sync_folder(folder)
                yield journal
        finally:
            lock.release()

    def append(self, *records: Record) -> None:
        """Returns once the records are on disk."""
        lines = "".join(json.dumps(record, allow_nan=False) + "\n" for record in records)
        data = memoryview(lines.encode())
        written = 0
        while written < len(data):
            written += os.write(self._descriptor, data[written:])
        os.fsync(self._descriptor)
        self.size += len(data)
        self.rehearse(*records)

    def rehearse(self, *records: Record) -> None:
        """Take the records into this snapshot without writing them."""
        for record in records:
            self._apply(record)

    def record(self, finished: Iterable[tuple[Task, Outcome]]) -> None:
        self.append(
            *(
                {"type": "outcome", "run": task.run, "point": task.point}
                | {name: getattr(outcome, name) for name in ("status", "values", "cause", "seconds")}
                for task, outcome in finished
            )
        )

    def _apply(self, record: Record) -> None:
        match record["type"]:
            case "outcome":
                outcome = Outcome(record["status"], record["values"], record["cause"], record["seconds"])
                self.runs[record["run"]].outcomes[record["point"]] = outcome
                self.runs[record["run"]].begun = True
            case "plan":
                for run, values in zip(record["new"], record["values"], strict=True):
                    self.runs[run] = Run(run, dict(zip(record["names"], values, strict=True)), record["stage"])
                    self.runs[run].fidelity = record.get("fidelity", "")
                    self.last_id = run
                if "order" in record:
                    self.designs[record["stage"]] = record
            case "study":
                self.study = record
            case "reopen":
                for each in map(self.runs.__getitem__, record["runs"]):
                    kept = () if record["all"] else each.outcomes.items()
                    each.outcomes = {point: outcome for point, outcome in kept if outcome.status == "ok"}
            case "withdraw":
                for run in record["runs"]:
                    del self.runs[run]
                self.last_id = self.last_id if self.runs else 0
                whole = (item for item in self.designs.items() if self.runs.keys() >= set(item[1]["order"]))
                self.designs = dict(whole)
            case "journal":
                if record["version"] > FORMAT_VERSION:
                    raise InputError(f"{self.path}: was written by a newer turbostudy; upgrade to open it")
            case unknown:
                raise KeyError(unknown)

    @property
    def points(self) -> list[str]:
        """The names of the operating points, or one empty name."""
        return list((self.study or {}).get("points") or [""])

    def status(self, run: Run) -> tuple[str, str]:
        """ok, failed or pending, and the cause. A design fails as soon as any of its points does."""
        waiting = False
        for point in self.points:
            outcome = run.outcomes.get(point)
            if outcome is not None and outcome.status == "failed":
                return "failed", f"{point}: {outcome.cause}" if point else outcome.cause
            waiting = waiting or outcome is None
        return "pending" if waiting else "ok", ""

    def having(self, status: str) -> list[Run]:
        return [run for run in self.runs.values() if self.status(run)[0] == status]

    def causes(self) -> Counter[str]:
        return Counter(self.status(run)[1] for run in self.having("failed"))


def _sync_folder(folder: Path) -> None:
    """A new file's name is durable only once its folder is synced. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
