"""Telling solvers' files apart, and reading those that are CSV: STAR-CCM+, CFX, SU2 and plain histories."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from turbostudy.errors import InputError
from turbostudy.files import read_text
from turbostudy.physics.cfd import design_tables, openfoam
from turbostudy.physics.cfd.history import History, Monitor
from turbostudy.tables import MAX_BYTES, WORKBOOKS, Table, read_table

_AXIS = re.compile(
    r"((inner|outer|time)_)?iter(ation)?s?|(physical |flow[- ]|cur_)?time|(accumulated )?time ?steps?|steps?", re.I
)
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
    if any(design_tables.WORKBENCH_LABEL.search(line) for line in top if line.startswith("#")):
        return design_tables.workbench(path, read_text(path).splitlines())
    return read_table(path)


def _top(path: Path) -> list[str]:
    """The first lines of a text file; none of a file that `read_table` is left to take or refuse."""
    if path.suffix.lower() in WORKBOOKS or not path.is_file() or path.stat().st_size > MAX_BYTES:
        return []
    return [line.strip() for line in read_text(path)[:100_000].splitlines()[:500] if line.strip()]


def _fluent(path: Path, lines: Sequence[str]) -> History:
    """A report file. Only the line in parentheses lists every column."""
    names = re.findall(r'"([^"]*)"', next(line for line in lines if line.lstrip().startswith('("')))
    rows = [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()[:1] not in '"(']
    steps, *columns = openfoam.as_numbers(path, rows, len(names)).T
    return History(path, {name: Monitor.of(steps, column) for name, column in zip(names[1:], columns, strict=True)})


def _name_and_unit(header: str) -> tuple[str, str]:
    """Without STAR-CCM+'s `X Monitor: X Monitor` or CFX's `USER POINT,X`."""
    name, unit = match.groups() if (match := _UNIT.fullmatch(header)) else (header, "")
    if " Monitor" in name:
        name = name.split(": ")[0].replace(" Monitor", "")
    return name.removeprefix("USER POINT,").strip(), unit


def _history_or_table(table: Table) -> History | Table:
    tails = [_UNIT.sub(r"\1", header).split(": ")[-1] for header in table.header]
    monitored = any(" Monitor: " in header for header in table.header) and "Design#" not in table.header
    named = [index for index, tail in enumerate(tails) if tail]
    if len(named) < 2 or not (monitored or _AXIS.fullmatch(tails[named[0]])):
        return table
    axis = next((index for index in named if _AXIS.fullmatch(tails[index])), named[0])
    headers = table.header
    table = replace(table, header=[f"{header} #{index}" if tails.count(tails[index]) > 1 else header
                                   for index, header in enumerate(headers)])  # fmt: skip
    monitors, steps = {}, table.numbers(table.header[axis])
    for index, (header, column) in enumerate(zip(headers, table.header, strict=True)):
        if not header or not table.holds_numbers(column):
            continue
        if tails[index] == tails[axis]:  # each series may bring its own
            steps = table.numbers(column)
        elif header.endswith("_Iter"):  # SU2 counts in three columns, outermost first
            steps = table.numbers(column) if np.ptp(steps) == 0 else steps
        elif (filled := np.isfinite(steps) & np.array([bool(cell) for cell in table.texts(column)])).any():
            name, unit = _name_and_unit(header)
            unit = unit or table.units[index].strip("()[]")
            monitors[header if name in monitors else name] = Monitor.of(
                steps[filled], table.numbers(column)[filled], unit
            )
    return History(table.path, monitors)
