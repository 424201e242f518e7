"""Results told by hand, as the journal's records: which run each row is, and what in it is news."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from turbostudy.errors import InputError, RunFailed, hint, listing, located
from turbostudy.physics.cfd.cases import Dataset, case_number, case_paths, read_dataset
from turbostudy.physics.cfd.gathering import without_unit
from turbostudy.studies.evaluators.readings import ReadingEvaluator
from turbostudy.studies.journal import Journal, Key
from turbostudy.studies.matching import ID_HEADERS, match_runs, shown_digits
from turbostudy.studies.outcome import RESERVED, Outcome, Record, Task
from turbostudy.studies.run_table import returned_names
from turbostudy.studies.setup import Setup
from turbostudy.units import convert

_FAILURE = re.compile(r"fail(ed|ure)?|error|diverged|crashed|[-+]?(nan|inf(inity)?)|#(DIV/0|NUM|VALUE)!", re.IGNORECASE)
_EMPTY = ("", "NA", "#N/A", "-")
_NO_FAILURE = ("", "ok", "pending", "done", "running", "queued", "success", "completed", "finished", "converged")
_SAME_DIGITS = 6  # with so many, a value that rounds from the known one is that one again


def headed(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit and without_unit(name) == name and not set(unit) & set("()[]") else name


def expected_responses(setup: Setup, journal: Journal) -> list[str]:
    """What a run must have to be complete, as far as is known: what the study names, or else what runs have had."""
    named = [*(setup.evaluator.responses or ()), *setup.responses.measured]
    named += [setup.responses.own_name(name) for name in (*setup.needed, *(setup.study.surrogate.responses or ()))]
    apart = (*setup.evaluator.overall, *setup.responses.derived, *setup.responses.statistics)
    return [name for name in dict.fromkeys(setup.kept(named or returned_names(journal))) if name not in apart]


class Told:
    """Reading changes nothing: `records` are what the journal lacks."""

    def __init__(self, setup: Setup, journal: Journal, path: Path) -> None:
        self._setup, self._journal, self._path = setup, journal, path
        self._expected = expected_responses(setup, journal)
        self.records: list[Record] = []
        self.counts = Counter(dict.fromkeys(("new", "corrected", "incomplete", "already known"), 0))
        self.notes: list[str] = []
        self.unread: list[str] = []  # filled columns that are no response
        self._rounded: dict[tuple[Key, str], float] = {}
        reader = setup.evaluator
        by_reader = path.is_dir() and isinstance(reader, ReadingEvaluator) and reader.reads_files
        found: dict[Key, Outcome] = {}
        for key, outcome in self._folders(reader) if by_reader else self._rows(read_dataset(path)):  # type: ignore[arg-type]
            first = found.setdefault(key, outcome)
            if first.status != outcome.status or any(first.values.get(n, v) != v for n, v in outcome.values.items()):
                raise InputError(f"{path}: gives run {key[0]} twice, with different results; keep one")
            first.values |= outcome.values
        for key, outcome in found.items():
            self._compare(key, outcome)

    def _folders(self, reader: ReadingEvaluator) -> Iterator[tuple[Key, Outcome]]:
        """A subfolder for each run, read as the evaluator would. One that lacks its files yet is left pending."""
        waiting = []
        for case in filter(Path.is_dir, case_paths(self._path)):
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
        runs, used = match_runs(table, setup, self._journal)
        columns = self._response_columns(table, used)
        if not columns and "status" not in table and self._expected:
            raise InputError(
                f"{table.path}: has no column '{self._expected[0]}'; {hint(self._expected[0], table.header)}"
            )
        status, cause, named = (
            table.texts(name) if name in table else [""] * len(table) for name in ("status", "cause", "point")
        )
        cells = {header: table.texts(header) for header in columns.values()}
        numbers = {header: self._numbers(table, header, name) for (_, name), header in columns.items()}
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
                for name in values:
                    digits, step = shown_digits(cells[own[name]][row])
                    self._rounded[(run, point), name] = 0.5 * step if digits >= _SAME_DIGITS else 0.0
                faults = [f"{name} is {cells[h][row]}" for name, h in own.items() if _FAILURE.fullmatch(cells[h][row])]
                faults += [table.fault(line, own.get(name, name)) for name in self._expected if name not in values]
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
        open_ended = not setup.responses.measured and setup.evaluator.responses is None and not self._path.is_dir()
        for header in table.header:
            name = without_unit(header)
            if header and header not in (*used, *columns.values()) and not {name, name.lower()} & others:
                if not any(table.texts(header)):
                    continue
                if (open_ended or not self._expected) and table.holds_numbers(header):
                    own = setup.responses.own_name(name)
                    columns[name.removesuffix(own).rstrip("."), own] = header
                else:
                    self.unread.append(header)
        return columns

    def _numbers(self, table: Dataset, header: str, name: str) -> list[float]:
        """In the response's own unit; NaN for a cell that is empty or says that the run failed."""
        filled = [cell not in _EMPTY and not _FAILURE.fullmatch(cell) for cell in table.texts(header)]
        numbers = table.subset(filled).numbers(header)
        if table.unit(header) and self._setup.unit_of(name):
            with located(f"{table.path}, column '{header}'"):
                numbers = convert(numbers, table.unit(header), self._setup.unit_of(name))
        given = iter(numbers.tolist())
        return [next(given) if each else math.nan for each in filled]

    def _compare(self, key: Key, told: Outcome) -> None:
        """An empty cell leaves what is known alone; a filled one replaces it."""
        result = self._journal.runs[key[0]].outcomes.get(key[1])
        known = result or self._journal.unfinished.get(key)
        before = known.values if known else {}
        changed = {
            name: value
            for name, value in told.values.items()
            if not math.isclose(
                value, before.get(name, math.nan), rel_tol=1e-14, abs_tol=self._rounded.get((key, name), 0)
            )
        }
        new = Outcome(told.status, before | changed, told.cause, known.seconds if known else 0.0, told.details)
        if told.status != "failed" and told.details is None and (lacking := set(self._expected) - new.values.keys()):
            new.status = "ok" if result and result.status == "ok" else "partial"
            self.notes += [f"Run {key[0]} still lacks {listing(sorted(lacking))}."] if len(self.notes) < 5 else []
        if known and known.status == new.status and not changed:
            self.counts["already known"] += 1
            return
        self.counts["incomplete" if new.status == "partial" else "corrected" if result else "new"] += 1
        new.details = new.details or (known.details if result and known else None)
        self.records.append(new.record(Task(*key, {})))
