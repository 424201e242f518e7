"""Other tools' tables of designs: Dakota's tabular data and Workbench's design points."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from turbostudy.errors import InputError
from turbostudy.tables import Table

WORKBENCH_LABEL = re.compile(r"[,;\t]\s*\"?P\d+ - ")
_LABEL = re.compile(r"(P\d+) - (.*?)(?:\s*\[([^\[\]]*)\])?")


def table_of(path: Path, rows: Mapping[int, Mapping[str, str]], units: Mapping[str, str]) -> Table:
    """From each row's cells by name, keyed by its line. Rows need not have the same columns."""
    header = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = [[row.get(name, "") for name in header] for row in rows.values()]
    return Table(path, header, [units.get(name, "") for name in header], cells, list(rows))


def _row(path: Path, line: int, header: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    if len(cells) != len(header):
        raise InputError(f"{path}, row {line}: has {len(cells)} cells under {len(header)} headers; export it again")
    return dict(zip(header, cells, strict=True))


def dakota(path: Path, lines: Sequence[str]) -> Table:
    rows, header = {}, []
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("%"):
            header = line.strip()[1:].split()
        elif line.strip():
            rows[number] = _row(path, number, header, line.split())
    if not rows:
        raise InputError(f"{path}: has no values below its header")
    return table_of(path, rows, {})


def workbench(path: Path, lines: Sequence[str]) -> Table:
    """Columns take their labels from the comments. Results that a later comment declares invalid are left out."""
    labels: dict[str, str] = {}
    units: dict[str, str] = {}
    rows: dict[int, dict[str, str]] = {}
    header: list[str] = []
    delimiter = ","
    for number, line in enumerate(lines, 1):
        if line.startswith("#") and (found := WORKBENCH_LABEL.search(line)):
            delimiter = found[0][0]
            cells = next(csv.reader([line], delimiter=delimiter))
            matches = [match for cell in cells if (match := _LABEL.fullmatch(cell.strip()))]
            names = [match[2] for match in matches]
            for key, label, unit in (match.groups("") for match in matches):
                labels[key] = label if names.count(label) == 1 else f"{key} - {label}"
                if units.setdefault(labels[key], unit) != unit and rows:
                    raise InputError(f"{path}, row {number}: the unit of '{label}' changes here; split the file")
                units[labels[key]] = unit
        elif line.startswith("#"):
            rows = {} if "invalidated" in line else rows
        elif any(cells := [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]):
            if any(cell in labels for cell in cells):
                header = [labels.get(cell, cell) for cell in cells]
            else:
                row = _row(path, number, header, cells)
                rows = {line: old for line, old in rows.items() if not _repeats(old, row)} | {number: row}
    if not rows:
        raise InputError(f"{path}: has no design point with valid results; update them in Workbench and export again")
    return table_of(path, rows, units)


def _repeats(old: Mapping[str, str], new: Mapping[str, str]) -> bool:
    """Whether a design point was logged again with the same numbers. Its name alone does not say so."""
    try:
        return old.keys() == new.keys() and all(
            cell == new[name] or math.isclose(float(cell), float(new[name]), rel_tol=1e-9) for name, cell in old.items()
        )
    except ValueError:
        return False
