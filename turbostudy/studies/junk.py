"""Rows of a user's table whose numbers are no result: those that it marks as failed, and placeholders."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.studies.marks import ANSWERS, failing_answer, is_mark, speaks_of_failure
from turbostudy.tables import Table, is_blank, without_unit

_FAR = 15  # median absolute deviations, or 10 standard deviations of a normal scatter


def junk_causes(
    table: Table, inputs: Collection[str], responses: Sequence[str], spared: Collection[str] = ()
) -> list[str]:
    """Why each row is a failed run, or "" if it is not. A column in `spared` is not taken for a mark."""
    fillers = _placeholders(table, inputs, responses)
    filled = ["" if np.isnan(filler) else f"its results are all exactly {filler:g}" for filler in fillers]
    marks = marked_causes(table, [*inputs, *responses, *spared])
    return [mark or cause for mark, cause in zip(marks, filled, strict=True)]


def marked_causes(table: Table, spared: Collection[str]) -> list[str]:
    """The failure that a column such as `converged` or `status` marks in each row, or ""."""
    causes, taken = [""] * len(table), {table.index(name) for name in spared if name in table}
    for index, header in enumerate(table.header):
        if index not in taken and is_mark(without_unit(header)):
            cells = table.texts(header)
            notes = table.texts("cause") if "cause" in table else [""] * len(table)
            for row in np.flatnonzero(_marked(table, header)):
                causes[row] = notes[row] or f"the table says {header.casefold()} = {cells[row]}"
    return causes


def _marked(table: Table, header: str) -> list[bool]:
    cells, failing = table.texts(header), failing_answer(without_unit(header))
    worded = {cell for cell in set(cells) if speaks_of_failure(cell)}
    if failing is None:
        return [cell in worded for cell in cells]
    answers = {cell: ANSWERS.get(cell.casefold()) for cell in set(cells) if not is_blank(cell)}
    if strays := {cell for cell, answer in answers.items() if answer is None} - worded:
        row = next(row for row, cell in enumerate(cells) if cell in strays)
        if any(cell[0].isdigit() for cell in strays) or not answers.keys() - strays - worded:
            return [cell in worded for cell in cells]  # a count, or words of its own
        raise InputError(
            f"{table.path}, row {table.lines[row]}, column '{header}': '{cells[row]}' is neither yes nor no; "
            "correct it, or leave the cell empty"
        )
    return [cell in worded or answers.get(cell) == failing for cell in cells]


def _placeholders(table: Table, inputs: Collection[str], responses: Sequence[str]) -> Floats:
    """The whole number, such as 0 or -999, with which a script filled a row when its solver gave nothing; else NaN.

    No cavitation at any operating point is a row of zeros too. So the number must fill every response and two columns
    in all, asked for or not, and in one of them be far from the usual values.
    """
    values = pd.DataFrame({name: table.numbers(name) for name in responses})
    first = values.iloc[:, 0]
    filler = first.where(values.eq(first, axis=0).all(axis=1) & (first == first.round()))
    if filler.notna().any():
        columns = other_numbers(table, inputs)
        distances = (columns - columns.median()).abs()
        scatter = distances.median()
        filled, far = columns.eq(filler, axis=0), distances > _FAR * scatter.where(scatter > 0)
        filler = filler.where((filled.sum(axis=1) > 1) & (filled & far).any(axis=1))
    return filler.to_numpy()


def other_numbers(table: Table, named: Collection[str]) -> pd.DataFrame:
    """The columns apart from those `named` that can be read as numbers."""
    given, columns = set(map(table.index, named)), {}
    for index, header in enumerate(table.header):
        if header and index not in given:
            with suppress(InputError):
                columns[header] = table.numbers(header)
    return pd.DataFrame(columns, index=range(len(table)))
