"""Results told by hand, as the journal's records: which run each row is, and what in it is news."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, hint, listing
from turbostudy.physics.cfd.cases import FRAME, Dataset, case_number, case_paths, read_dataset
from turbostudy.studies.evaluators.readings import ReadingEvaluator
from turbostudy.studies.journal import Journal, Key
from turbostudy.studies.junk import marked_causes
from turbostudy.studies.marks import ANSWERS, FAILURE, failing_answer
from turbostudy.studies.matching import ID_HEADERS, match_runs, roundings
from turbostudy.studies.outcome import RESERVED, Outcome, Record, Task
from turbostudy.studies.run_table import returned_names
from turbostudy.studies.setup import Setup
from turbostudy.tables import without_unit
from turbostudy.units import convert

_FAILURE = re.compile(rf"{FAILURE.pattern}|[-+]?(nan|inf(inity)?)", re.IGNORECASE)
# A formula that is filled down gives an error in the rows yet to be run, so an error is not a failure.
_EMPTY = re.compile(r"|[-–—]+|n/?a|tbd|pending|#[A-Z/0]+[!?]?", re.IGNORECASE)
_NO_FAILURE = ("", "ok", "pending", "done", "running", "queued", "success", "completed", "finished", "converged")
_SAME_SHARE = 5.1e-6  # a value of six digits or more that rounds from the known one is that one again


def headed(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit and without_unit(name) == name and not set(unit) & set("()[]") else name


def expected_responses(setup: Setup, journal: Journal) -> list[str]:
    """What a run must have to be complete, as far as is known: what the study names, or else what runs have had."""
    named = [*(setup.evaluator.responses or ()), *setup.responses.measured]
    named += [setup.responses.own_name(name) for name in (*setup.needed, *(setup.study.surrogate.responses or ()))]
    apart = (*setup.evaluator.overall, *setup.responses.derived, *setup.responses.statistics)
    return [name for name in dict.fromkeys(setup.kept(named or returned_names(journal))) if name not in apart]


def _is_flag(table: Dataset, header: str) -> bool:
    answers = {cell.casefold() for cell in table.texts(header) if not _EMPTY.fullmatch(cell)}
    return failing_answer(without_unit(header)) is not None and answers <= ANSWERS.keys()


class Told:
    """Reading changes nothing: `records` are what the journal lacks."""

    def __init__(self, setup: Setup, journal: Journal, results: Path | pd.DataFrame) -> None:
        self._setup, self._journal = setup, journal
        self.path = path = results if isinstance(results, Path) else FRAME
        self._file = path.name if isinstance(results, Path) and path.is_file() else ""
        self._expected = expected_responses(setup, journal)
        self.records: list[Record] = []
        self.counts = Counter(dict.fromkeys(("new", "corrected", "incomplete", "already known"), 0))
        self.notes: list[str] = []
        self._outdated: list[int] = []
        self.unread: list[str] = []  # filled columns that are no response
        self._rounded: dict[tuple[Key, str], float] = {}
        reader = setup.evaluator
        if isinstance(results, Path) and path.is_dir() and isinstance(reader, ReadingEvaluator) and reader.reads_files:
            told = self._folders(reader)
        else:
            told = self._rows(read_dataset(results).knowing([*setup.space.names, *self._expected]))
        found: dict[Key, Outcome] = {}
        for key, outcome in told:
            first = found.setdefault(key, outcome)
            if first.status != outcome.status or any(first.values.get(n, v) != v for n, v in outcome.values.items()):
                raise InputError(f"{path}: gives run {key[0]} twice, with different results; keep one")
            first.values |= outcome.values
        for key, outcome in found.items():
            self._compare(key, outcome)
        if self._outdated:
            self.notes.append(
                f"Run {listing(self._outdated)} was corrected after {self._file} was last told, and keeps that "
                "correction; to undo it, tell the old result in another file."
            )

    def _folders(self, reader: ReadingEvaluator) -> Iterator[tuple[Key, Outcome]]:
        """A subfolder for each run, read as the evaluator would. One that lacks its files yet is left pending."""
        waiting = []
        for case in filter(Path.is_dir, case_paths(self.path)):
            if (run := self._journal.runs.get(case_number(case) or 0)) is None:
                raise InputError(f"{case}: its name gives no run of this study; name it by its run, as in run_7")
            for point in self._journal.points:
                try:
                    outcome = reader.read(case / point, self._setup.task(run.id, point, run.design).inputs)
                except RunFailed as failure:
                    if not any(reader.is_result(file.relative_to(case / point)) for file in (case / point).rglob("*")):
                        waiting.append(f"{case.name}/{point}".rstrip("/"))
                        continue
                    outcome = Outcome.of_error(failure)
                yield (run.id, point), outcome
        self.notes += [f"No exports yet in {listing(waiting)}."] if waiting else []

    def _rows(self, table: Dataset) -> Iterator[tuple[Key, Outcome]]:
        """A row a run and operating point, or a row a run with columns POINT.RESPONSE."""
        setup, points = self._setup, self._journal.points
        runs, used, added = match_runs(table, setup, self._journal)
        if added:
            designs = [list(design.values()) for design in added.values()]
            plan = {"type": "plan", "stage": "added", "names": setup.space.names, "new": list(added), "values": designs}
            self.records += [plan, {"type": "begin", "runs": list(added)}]
            self.notes.append(f"Added as your own: run {listing(added)}.")
        columns = self._response_columns(table, used)
        if not columns and "status" not in table and self._expected:
            raise InputError(
                f"{table.path}: has no column '{self._expected[0]}'; {hint(self._expected[0], table.header)}"
            )
        status, cause, named = (
            table.texts(name) if name in table else [""] * len(table) for name in ("status", "cause", "point")
        )
        cells = {header: table.texts(header) for header in columns.values()}
        slack = {header: roundings(table, header, setup.unit_of(name)) for (_, name), header in columns.items()}
        numbers = {header: self._numbers(table, header, name) for (_, name), header in columns.items()}
        marks = marked_causes(table, ["status", *setup.names_used])
        for row, (run, line) in enumerate(zip(runs, table.lines, strict=True)):
            place = f"{table.path}, row {line}"
            if status[row].lower() not in _NO_FAILURE and not _FAILURE.fullmatch(status[row]):
                raise InputError(f"{place}: the status '{status[row]}' is not known; write ok or failed")
            long = points != [""] and ("point" in table or any(not point for point, _ in columns))
            if long and named[row] not in points:
                raise InputError(f"{place}: needs a `point` column with one of {listing(points)}")
            for point in [named[row]] if long else points:
                own = {name: header for (at, name), header in columns.items() if at in ("", point)}
                values = {name: numbers[header][row] for name, header in own.items()}
                values = {name: value for name, value in values.items() if math.isfinite(value)}
                for name, value in values.items():
                    if (rounding := slack[own[name]][row]) <= _SAME_SHARE * abs(value):
                        self._rounded[(run, point), name] = rounding
                said = {name: cells[header][row] for name, header in own.items()}
                faults = [f"{name} was told as '{cell}'" for name, cell in said.items() if _FAILURE.fullmatch(cell)]
                faults += [table.fault(line, own.get(name, name)) for name in self._expected if name not in values]
                faults.append(marks[row])
                if _FAILURE.fullmatch(status[row]) or any(faults):
                    reason = cause[row] or next(filter(None, faults), "it was told as failed")
                    yield (run, point), Outcome("failed", values, reason)
                elif values:
                    yield (run, point), Outcome("ok", values)
        self._expected = self._expected or list(dict.fromkeys(name for _, name in columns))

    def _response_columns(self, table: Dataset, used: set[str]) -> dict[tuple[str, str], str]:
        """Headers by operating point ("" for any) and response. Unless some are declared, any numbers are one."""
        setup, study = self._setup, self._setup.study
        columns = {}
        for name in dict.fromkeys([*self._expected, *setup.kept(returned_names(self._journal))]):
            own = (study.responses[name].column if name in study.responses else None) or name
            for point, header in (("", own), ("", name), *((each, f"{each}.{name}") for each in study.points)):
                if header in table and (point, name) not in columns:
                    columns[point, name] = table.header[table.index(header)]
        others = {*RESERVED, *ID_HEADERS, "point", *study.evaluator.constants, *next(iter(study.points.values()), ())}
        others |= {*setup.responses.derived, *setup.responses.statistics, *setup.evaluator.overall}
        open_ended = not setup.responses.measured and setup.evaluator.responses is None and not self.path.is_dir()
        for header in table.header:
            name = without_unit(header)
            if header and header not in (*used, *columns.values()) and not {name, name.lower()} & others:
                if not any(table.texts(header)) or _is_flag(table, header):
                    continue
                if (open_ended or not self._expected) and self._is_response(table, header):
                    own = setup.responses.own_name(name)
                    columns[name.removesuffix(own).rstrip("."), own] = header
                else:
                    self.unread.append(header)
        return columns

    def _is_response(self, table: Dataset, header: str) -> bool:
        """Whether a column that the study does not name holds numbers. Beside named ones, it may be any note."""
        if without_unit(header).lower() == "date" or not table.holds_numbers(header):
            return False
        try:
            self._numbers(table, header, without_unit(header))
        except InputError:
            return not self._expected  # then the fault is reported
        return True

    def _numbers(self, table: Dataset, header: str, name: str) -> list[float]:
        """In the response's own unit; NaN for a cell that is empty or says that the run failed."""
        if _is_flag(table, header):
            return [ANSWERS.get(cell.casefold(), math.nan) for cell in table.texts(header)]
        filled = [not (_EMPTY.fullmatch(cell) or _FAILURE.fullmatch(cell)) for cell in table.texts(header)]
        numbers = table.subset(filled).numbers(header)
        if table.unit(header) and self._setup.unit_of(name):
            numbers = convert(numbers, table.unit(header), self._setup.unit_of(name))
        elif self._setup.unit_of(name) == "%" and not re.search("%|pct|percent", header, re.IGNORECASE):
            numbers = numbers * [100 if cell.endswith("%") else 1 for cell in table.subset(filled).texts(header)]
        if self._setup.unit_of(name) == "%":
            self._refuse_fractions(table.subset(filled), header, name, numbers)
        given = iter(numbers.tolist())
        return [next(given) if each else math.nan for each in filled]

    def _refuse_fractions(self, table: Dataset, header: str, name: str, numbers: Floats) -> None:
        """A workbook stores 0.775 for a cell that was typed as 77.5%."""
        outcomes = (each for run in self._journal.runs.values() for each in run.outcomes.values())
        whole = [value for value in (*numbers, *(each.values.get(name, 0) for each in outcomes)) if value > 1]
        if len(whole) > 1 and min(whole) > 20:
            for row in np.flatnonzero((numbers <= 1) & (100 * numbers > 0.8 * min(whole)))[:1]:
                raise InputError(
                    f"{table.path}, row {table.lines[row]}, column '{header}': holds {numbers[row]:g} where others "
                    f"hold about {np.median(whole):.3g} %; type it with no % sign, in a cell formatted as a number"
                )

    def _compare(self, key: Key, told: Outcome) -> None:
        """An empty cell leaves what is known alone, and so does one that this file has told before.

        Any other replaces it. So a sheet that is still being filled in does not undo a correction made elsewhere.
        """
        run = self._journal.runs.get(key[0])
        result = run.outcomes.get(key[1]) if run else None
        known = result or self._journal.unfinished.get(key)
        before = known.values if known else {}
        differing = {
            name: value
            for name, value in told.values.items()
            if not math.isclose(
                value, before.get(name, math.nan), rel_tol=1e-14, abs_tol=self._rounded.get((key, name), 0)
            )
        }
        said: Record = {"file": self._file, "status": told.status, "values": told.values}
        last = self._journal.told.get((*key, self._file), {}) if known else {}
        changed = {name: value for name, value in differing.items() if last.get("values", {}).get(name) != value}
        new = Outcome(told.status, before | changed, told.cause, known.seconds if known else 0.0, told.details)
        if result and not changed and last.get("status") == told.status != result.status:
            self._outdated.append(key[0])
            new.status = result.status
        elif changed != differing:
            self._outdated.append(key[0])
        if new.status != "failed" and told.details is None and (lacking := set(self._expected) - new.values.keys()):
            new.status = "ok" if result and result.status == "ok" else "partial"
            self.notes += [f"Run {key[0]} still lacks {listing(sorted(lacking))}."] if len(self.notes) < 5 else []
        if known and known.status == new.status and not changed:
            self.counts["already known"] += 1
            return
        self.counts["incomplete" if new.status == "partial" else "corrected" if result else "new"] += 1
        new.details = new.details or (known.details if result and known else None)
        self.records.append(new.record(Task(*key, {})) | ({"told": said} if self._file else {}))
