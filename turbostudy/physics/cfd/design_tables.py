"""Other tools' tables of designs: Dakota's tabular data and Workbench's design points."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from turbostudy.errors import InputError
from turbostudy.tables import Table

WORKBENCH_LABEL = re.compile(r"[,;\t]\s*\"?P\d+ - ")
_LABEL = re.compile(r"(P\d+) - (.*?)(?:\s*\[([^\[\]]*)\])?")


def is_comment(line: str) -> bool:
    """A spreadsheet may have put it in quotes."""
    return line.lstrip('"').startswith("#")


def table_of(path: Path, rows: Mapping[int, Mapping[str, str]], units: Mapping[str, str]) -> Table:
    """From each row's cells by name, keyed by its line. Rows need not have the same columns."""
    header = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = [[row.get(name, "") for name in header] for row in rows.values()]
    return Table(path, header, [units.get(name, "") for name in header], cells, list(rows))


def _fitting(path: Path, line: int, header: Sequence[str], cells: list[str]) -> list[str]:
    if len(cells) != len(header):
        raise InputError(f"{path}, row {line}: has {len(cells)} cells under {len(header)} headers; export it again")
    return cells


def dakota(path: Path, lines: Sequence[str]) -> Table:
    """A restart may repeat the header."""
    header = next(line for line in lines if line.strip()).strip()[1:].split()
    rows = {}
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("%"):
            if line.strip()[1:].split() != header:
                raise InputError(f"{path}, row {number}: the columns change here; split the file")
        elif cells := line.split():
            rows[number] = _fitting(path, number, header, cells)
    if not rows:
        raise InputError(f"{path}: has no values below its header")
    return Table(path, header, [""] * len(header), list(rows.values()), list(rows))


def workbench(path: Path, lines: Sequence[str]) -> Table:
    """Columns take their labels from the comments. Results that a later comment declares invalid are left out."""
    labels: dict[str, str] = {}
    units: dict[str, str] = {}
    rows: dict[object, tuple[int, dict[str, str]]] = {}  # by `_content`
    header: list[str] = []
    delimiter = ","
    for number, line in enumerate(lines, 1):
        if is_comment(line) and (found := WORKBENCH_LABEL.search(line)):
            delimiter = found[0][0]
            cells = _cells(path, number, line, delimiter)
            matches = [match for cell in cells if (match := _LABEL.fullmatch(cell))]
            names = [match[2] for match in matches]
            for key, label, unit in (match.groups("") for match in matches):
                labels[key] = label if names.count(label) == 1 else f"{key} - {label}"
                if units.setdefault(labels[key], unit) != unit and rows:
                    raise InputError(f"{path}, row {number}: the unit of '{label}' changes here; split the file")
                units[labels[key]] = unit
        elif is_comment(line):
            rows = {} if "invalidated" in line else rows
        elif any(cells := _cells(path, number, line, delimiter)):
            if any(cell in labels for cell in cells):
                header = [labels.get(cell, cell) for cell in cells]
            else:
                row = dict(zip(header, _fitting(path, number, header, cells), strict=True))
                rows[_content(row)] = number, row
    if not rows:
        raise InputError(f"{path}: has no design point with valid results; update them in Workbench and export again")
    return table_of(path, dict(sorted(rows.values())), units)


def _cells(path: Path, number: int, line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: cannot be read ({error}); export it again") from None


def _content(row: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    """The same for a design point that was logged again with the same numbers. Its name alone does not say so."""

    def rounded(cell: str) -> str:
        try:
            return f"{float(cell.replace(',', '.')):.9g}"
        except ValueError:
            return cell

    return frozenset((name, rounded(cell)) for name, cell in row.items())
