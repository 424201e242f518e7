"""Tables as people save them: CSV with commas, semicolons or tabs, and workbooks."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint
from turbostudy.files import read_text
from turbostudy.spreadsheets import WORKBOOKS, as_typed, workbook_rows

MAX_BYTES = 500_000_000
_NO_VALUE = {"", "NA", "#N/A", "NaN", "nan"}
_NO_NUMBER = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|null|[-–—]*|#(N/A|NAME\?|[A-Z/0]+!)", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand )?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|st(d|dev)?\.?( ?dev)?):?")
_NUMBER = re.compile(r"[-+−]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eEdD][-+]?\d+)?")
_NUMBER_WITH_UNIT = re.compile(_NUMBER.pattern + r"\s*(%|°|\s\S+)?")
_EITHER_MARK = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT_IN_HEADER = re.compile(r"(.+?)\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]")
_SAMPLE_ROWS = 200

Row = tuple[int, tuple[str, ...]]  # the line number and the cells; the garbage collector passes over tuples of text


@dataclass(frozen=True)
class Table:
    """A table's cells as text. A column is converted, and can be at fault, only when it is asked for."""

    path: Path
    header: list[str]
    units: list[str]
    rows: Sequence[Sequence[str]]
    lines: list[int]
    cased: frozenset[str] = field(default=frozenset(), kw_only=True)  # names whose letter case must match

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def _matches(self, name: str) -> list[int]:
        """Columns with this header; failing that, apart from a bracketed unit; then from letter case and _ too."""
        found = [index for index, header in enumerate(self.header) if header == name]
        found = found or [index for index, header in enumerate(self.header) if _split_unit(header)[0] == name]
        if found or name in self.cased:
            return found
        return [
            index
            for index, header in enumerate(self.header)
            if _loosely(name) in (_loosely(header), _loosely(_split_unit(header)[0]))
        ]

    def knowing(self, names: Iterable[str]) -> Self:
        """The table for a reader of these names. Where two are alike, as D and d are, neither stands for the other."""
        names = set(names)
        counts = Counter(map(_loosely, names))
        return replace(self, cased=frozenset(name for name in names if counts[_loosely(name)] > 1))

    def index(self, name: str) -> int:
        found = self._matches(name)
        if not found:
            raise InputError(f"{self.path}: has no column '{name}'; {hint(name, filter(None, self.header))}")
        if len(found) > 1:
            raise InputError(f"{self.path}: has {len(found)} columns named '{name}'; rename all but one")
        return found[0]

    def subset(self, kept: Iterable[bool]) -> Self:
        kept = list(kept)
        return replace(self, rows=list(compress(self.rows, kept)), lines=list(compress(self.lines, kept)))

    def unit(self, name: str) -> str:
        index = self.index(name)
        return re.sub(r"^[(\[](.*)[)\]]$", r"\1", self.units[index]) or _split_unit(self.header[index])[1]

    def texts(self, name: str) -> list[str]:
        index = self.index(name)
        cells = [row[index] for row in self.rows]
        return list(map(as_typed, cells)) if "'" in "".join(cells) else cells

    def holds_numbers(self, name: str) -> bool:
        """Whether at least half of the filled cells are numbers, so that any other text is a slip."""
        index = self.index(name)
        filled = (row[index] for row in self.rows if not _NO_NUMBER.fullmatch(row[index]))
        cells = list(map(as_typed, islice(filled, _SAMPLE_ROWS)))
        return 2 * sum(bool(_NUMBER_WITH_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)

    def numbers(self, name: str) -> Floats:
        """A column as floats, NaN where a cell is empty."""
        cells = self.texts(name)
        if not self._decimal_comma and "_" not in "".join(cells):
            try:
                return np.array([cell or "nan" for cell in cells], dtype=float)
            except ValueError:
                pass  # find the cell, or read its separators
        return np.array([self._number(*pair, name) for pair in zip(cells, self.lines, strict=True)])

    def column(self, name: str) -> Any:
        """A column as floats or, if it holds labels, as a pandas Categorical. "DCA" and "dca" are one label."""
        if self.holds_numbers(name):
            return self.numbers(name)
        cells = self.texts(name)
        commonest = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common()) if len(cell) > 1}
        return pd.Categorical([None if cell in _NO_VALUE else commonest.get(cell.casefold(), cell) for cell in cells])

    @cached_property
    def _decimal_comma(self) -> bool | None:
        """Whether decimals are marked by commas, or None if no cell settles it (1,234 does not)."""
        marks: set[str] = set()
        for row in self.rows[:: len(self.rows) // _SAMPLE_ROWS + 1]:
            for cell in (each.rstrip(" %") for each in row):
                last = cell[max(cell.rfind(","), cell.rfind("."))] if cell else ""
                if last in (",", ".") and cell.count(last) == 1 and _NUMBER.fullmatch(cell):
                    marks.update(() if _EITHER_MARK.fullmatch(cell) else last)
        return marks == {","} if len(marks) == 1 else None

    def _number(self, cell: str, line: int, name: str) -> float:
        if _NO_NUMBER.fullmatch(cell):
            return np.nan
        if cell.endswith("%") and _NUMBER.fullmatch(figure := cell[:-1].rstrip()):
            # A workbook holds 0.775 for what it shows, and saves in CSV, as 77.5%.
            in_per_cent = self.unit(name) == "%" or re.search("%|pct|percent", name, re.IGNORECASE)
            return self._number(figure, line, name) / (1 if in_per_cent else 100)
        place = f"{self.path}, row {line}, column '{name}': '{cell}'"
        if not _NUMBER.fullmatch(cell):
            raise InputError(f"{place} is not a number; correct it, or leave the cell empty for no value")
        mark, grouping = (",", ".") if self._decimal_comma else (".", ",")
        digits = cell.replace("−", "-").lower().replace("d", "e")
        whole = re.match(rf"[-+]?[1-9]\d{{0,2}}([{grouping}' \u00a0\u202f]\d{{3}})+(?=[{mark}]|$)", digits)
        # A lone 1.234 among decimal commas may be a thousand or a slip; so may 1,234 if nothing settles it.
        if whole and not (_EITHER_MARK.fullmatch(cell) and self._decimal_comma is not False):
            digits = re.sub(r"[^-+\d]", "", whole[0]) + digits[whole.end() :]
        try:
            if grouping in digits:
                raise ValueError(digits)
            return float(digits.replace(mark, "."))
        except ValueError:
            raise InputError(
                f"{place} could be read in more than one way; use one decimal mark throughout, "
                "and no thousands separators"
            ) from None


def read_table(path: str | Path) -> Table:
    """Read a text table or a workbook's first sheet, passing over titles, comments and blank rows."""
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over {MAX_BYTES // 10**6} MB; keep only the rows and columns needed")
    found = workbook_rows(path) if path.suffix.lower() in WORKBOOKS else _text_rows(path)
    rows = [row for row in found if any(row[1])]
    if len(rows) < 2:
        raise InputError(f"{path}: needs a header row and at least one row of values")
    start, has_units = _find_header(rows)
    header, units = rows[start][1], rows[start + 1][1] if has_units else ()
    width = _filled_width(header)
    body = [row for row in rows[start + 1 + has_units :] if row[1] != header and row[1][0][:2] not in ("# ", "#")]
    while len(body) > 1 and _ends_in_summary(body):
        body.pop()
    if not body:
        raise InputError(f"{path}: has no values below its header")
    full = min(width, Counter(len(cells) for _, cells in body).most_common(1)[0][0])
    for line, cells in body:
        if len(cells) < full or any(cells[width:]):
            raise InputError(
                f"{path}, row {line}: has {len(cells)} cells under {width} headers; look for a missing "
                "header, a missing separator or a decimal comma"
            )
    every = (header, units, *(cells for _, cells in body))
    header, units, *padded = (cells if len(cells) == width else (cells + ("",) * width)[:width] for cells in every)
    return Table(path, list(map(as_typed, header)), list(units), padded, [line for line, _ in body])


def is_blank(cell: str) -> bool:
    return bool(_NO_NUMBER.fullmatch(cell))


def without_unit(header: str) -> str:
    return _split_unit(header)[0]


def _split_unit(header: str) -> tuple[str, str]:
    match = _UNIT_IN_HEADER.fullmatch(header)
    return (match[1], match[2]) if match else (header, "")


def _loosely(name: str) -> str:
    return "_".join(unicodedata.normalize("NFC", name).casefold().split()).replace("-", "_")


def _ends_in_summary(rows: list[Row]) -> bool:
    """Whether the last row is a total or the like. Below labels, "mean" or "max" may be one more label."""
    column, label = next((index, cell.casefold()) for index, cell in enumerate(rows[-1][1]) if cell)
    if not _SUMMARY.fullmatch(label):
        return False
    above = [cells[column].casefold() for _, cells in rows[:-1] if column < len(cells)]
    return label not in above and (label.startswith(("total", "grand", "av")) or any(map(_NUMBER.fullmatch, above)))


def _filled_width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _find_header(rows: list[Row]) -> tuple[int, bool]:
    """The header is the first row of text as wide as the values; a second such row gives units."""
    top = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    numeric = [any(_NUMBER_WITH_UNIT.fullmatch(cell) for cell in cells) for cells in top]
    filled = [sum(map(bool, cells)) for cells in top]
    usual = float(np.median(filled[len(top) // 2 :]))
    wide = [index for index, count in enumerate(filled) if count > 0.6 * usual]
    start = next((index for index in wide[:10] if not numeric[index]), wide[0])
    if sum(numeric[:start]) > sum(numeric[start:]):  # a row of text among the values, not above them
        start = wide[0]
    below = top[start + 1] if start + 2 < len(top) else ()
    is_units = (
        bool(below)
        and numeric[start + 2]
        and not any(_NUMBER.fullmatch(cell) and cell != "1" for cell in below)
        and any(
            unit and not _NUMBER.fullmatch(unit) and _NUMBER.fullmatch(value)
            for unit, value in zip(below, top[start + 2], strict=False)
        )
        and sum(unit == "1" for unit in below) < sum(unit not in ("", "1") for unit in below)
    )
    return start, is_units


def _text_rows(path: Path) -> Iterable[Row]:
    text = unicodedata.normalize("NFC", read_text(path))  # é is one character, however it was typed
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8 ('CSV UTF-8' in Excel)")
    sample = [line for line in islice(io.StringIO(text), _SAMPLE_ROWS) if line.strip()]

    def evenness(delimiter: str) -> int:
        """How many lines this delimiter splits into the same number of cells."""
        widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=delimiter) if len(cells) > 1)
        return max(widths.values(), default=0)

    try:
        # Decimal commas can split lines evenly too, so the comma comes last and loses ties.
        delimiter = max("\t;,", key=evenness)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        rows = [(reader.line_num, tuple(map(str.strip, cells))) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}: is not a readable table ({error}); look for an unclosed quote") from None
    return rows[1:] if text.startswith("sep=") else rows
