"""Files for and from a spreadsheet program, in which text always stays text."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import xlsxwriter
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from turbostudy.errors import InputError
from turbostudy.files import replacing

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """Write a workbook if the name ends in .xlsx, or else CSV.

    In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, {"Table": frame})
        return
    safe = frame.rename(columns=as_spreadsheet_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(as_spreadsheet_text)
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False)


def write_workbook(path: Path, sheets: Mapping[str, pd.DataFrame]) -> None:
    """A sheet a table. Text is always stored as text, never as a formula or a link."""

    with replacing(path) as scratch, scratch.open("wb") as file, xlsxwriter.Workbook(file) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0)
            sheet.write_row(0, 0, list(map(str, frame.columns)), bold)
            filled = frame.astype(object).where(frame.notna(), None)
            for row, cells in enumerate(filled.itertuples(index=False), 1):
                sheet.write_row(row, 0, cells)
            for column, header in enumerate(frame.columns):
                sheet.set_column(column, column, max(len(str(header)) + 2, 12))
            sheet.freeze_panes(1, 0)


def as_spreadsheet_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def as_typed(cell: str) -> str:
    """Undoes `as_spreadsheet_text`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:

    try:
        yield CalamineWorkbook.from_path(path)
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a workbook ({error})") from None


def sheet_names(path: Path) -> list[str]:
    """Empty for a text table."""
    if path.suffix.lower() not in WORKBOOKS:
        return []
    with _workbook(path) as book:
        return book.sheet_names


def workbook_rows(path: Path) -> list[tuple[int, tuple[str, ...]]]:
    """The first visible sheet's line numbers and cells."""

    with _workbook(path) as book:
        shown = [each.visible == SheetVisibleEnum.Visible for each in book.sheets_metadata]
        sheet = book.get_sheet_by_index(int(np.argmax(shown)), load_merged_cells=False)
    cells_by_row = sheet.to_python(skip_empty_area=False)
    return [(line, tuple(map(_cell_text, cells))) for line, cells in enumerate(cells_by_row, 1)]


def _cell_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else unicodedata.normalize("NFC", str(cell).strip())
