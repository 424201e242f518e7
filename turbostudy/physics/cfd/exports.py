"""Telling solvers' files apart, and reading those that are CSV: STAR-CCM+, CFX, SU2 and plain histories."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from turbostudy.errors import InputError
from turbostudy.files import read_text
from turbostudy.physics.cfd import design_tables, openfoam
from turbostudy.physics.cfd.history import History, Monitor
from turbostudy.spreadsheets import WORKBOOKS
from turbostudy.tables import MAX_BYTES, Table, read_table

_AXIS = re.compile(
    r"((inner|outer|time)_)?iter(ation)?s?|(physical |flow[- ]|cur_)?time|(accumulated )?time ?steps?|steps?", re.I
)
_MONITOR = re.compile(r" monitor\b", re.IGNORECASE)
_UNIT = re.compile(r"(.+?)\s+[(\[]([^()\[\]]*)[)\]]")


def read_export(path: str | Path, *restarts: Path) -> History | Table:
    """A history or a table of designs, by what the file holds. OpenFOAM's restarts are found unasked."""
    files = list(dict.fromkeys(each for file in (Path(path), *restarts) for each in openfoam.with_restarts(file)))
    if len(files) == 1:
        return _read(files[0])
    parts = [_read(file) for file in files if not openfoam.is_empty(file)] or [_read(files[0])]
    if not all(isinstance(part, History) for part in parts):
        raise InputError(f"{files[0]}: is one of {len(files)} files that match, and not all are histories; name one")
    return History.joined(parts)  # type: ignore[arg-type]


def _read(path: Path) -> History | Table:
    top = _top(path)
    if any(line.startswith('("') for line in top[:4]):
        return _fluent(path, read_text(path).splitlines())
    if openfoam.recognises(top):
        return openfoam.read(path, read_text(path).splitlines())
    return _history_or_table(read_designs(path))


def read_designs(path: Path) -> Table:
    """A table with a row a design: Dakota's, Workbench's, or any that `read_table` takes."""
    top = _top(path)
    if top and top[0].startswith("%eval_id"):
        return design_tables.dakota(path, read_text(path).splitlines())
    if any(design_tables.WORKBENCH_LABEL.search(line) for line in top if design_tables.is_comment(line)):
        return design_tables.workbench(path, read_text(path).splitlines())
    return read_table(path)


def _top(path: Path) -> list[str]:
    """The first lines of a text file; none of a file that `read_table` is left to take or refuse."""
    if path.suffix.lower() in WORKBOOKS or not path.is_file() or path.stat().st_size > MAX_BYTES:
        return []
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return [line.strip() for line in file.read(100_000).splitlines()[:500] if line.strip()]
    return []


def _fluent(path: Path, lines: Sequence[str]) -> History:
    """A report file. Only the line in parentheses lists every column."""
    names = re.findall(r'"([^"]*)"', next(line for line in lines if line.lstrip().startswith('("')))
    rows = {number: line for number, line in enumerate(lines, 1) if line.lstrip()[:1] not in '"('}
    steps, *columns = openfoam.as_numbers(path, rows, len(names)).T
    return History(path, {name: Monitor.of(steps, column) for name, column in zip(names[1:], columns, strict=True)})


def _name_and_unit(header: str) -> tuple[str, str]:
    """Without STAR-CCM+'s `X Monitor: X Monitor` or CFX's `USER POINT,X`."""
    name, unit = match.groups() if (match := _UNIT.fullmatch(header)) else (header, "")
    if _MONITOR.search(name):
        name = _MONITOR.sub("", name.split(": ")[0])
    return name.removeprefix("USER POINT,").strip(), unit


def _history_or_table(table: Table) -> History | Table:
    # SU2 pads its quoted names, so a spreadsheet that saves them again keeps the quotes.
    headers = [header.strip('" ') for header in table.header]
    tails = [_UNIT.sub(r"\1", header).split(": ")[-1] for header in headers]
    monitored = any(" monitor: " in header.lower() for header in headers) and "Design#" not in headers
    named = [index for index, tail in enumerate(tails) if tail]
    if len(named) < 2 or not (monitored or _AXIS.fullmatch(tails[named[0]])):
        return table
    # The axis may have a name in the user's language.
    axis = min(named, key=lambda index: (not _AXIS.fullmatch(tails[index]), bool(_MONITOR.search(headers[index]))))
    recurring = Counter(tails)
    unique = [f"{header} #{index}" if recurring[tails[index]] > 1 else header for index, header in enumerate(headers)]
    table = replace(table, header=unique)
    monitors, steps = {}, table.numbers(table.header[axis])
    for index, (header, column) in enumerate(zip(headers, table.header, strict=True)):
        if not header or not table.holds_numbers(column):
            continue
        if tails[index] == tails[axis]:  # each series may bring its own
            steps = table.numbers(column)
        elif header.lower().endswith("_iter"):  # SU2 counts in three columns, outermost first
            steps = table.numbers(column) if np.ptp(steps) == 0 else steps
        else:
            values, filled = table.numbers(column), np.isfinite(steps)
            if np.isnan(values).any():  # an empty cell was not monitored, where NaN has diverged
                filled &= np.array(table.texts(column)) != ""
            name, unit = _name_and_unit(header)
            if filled.any():
                unit = unit or table.units[index].strip("()[]")
                monitors[header if name in monitors else name] = Monitor.of(steps[filled], values[filled], unit)
    return History(table.path, monitors)
