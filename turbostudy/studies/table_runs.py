"""A user's table of finished runs, with no study file: its columns as variables, and its rows as runs."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from turbostudy.arrays import Mask
from turbostudy.doe.variables import Choice, Continuous, Levels, Variable
from turbostudy.errors import InputError
from turbostudy.expressions import Expression
from turbostudy.physics.cfd import Dataset
from turbostudy.studies.junk import junk_causes
from turbostudy.tables import Table, without_unit

_MOST_CHOICES = 50
_MOST_LEVELS = 12


def column_names(table: Table, given: Iterable[str]) -> list[str]:
    """Names from comma-separated text and patterns, each column once. A header that holds a comma or a * wins."""
    names = []
    for text in given:
        for name in [text] if text in table else filter(None, map(str.strip, text.split(","))):
            matches = [header for header in table.header if header and fnmatchcase(header.casefold(), name.casefold())]
            names += [name] if name in table or not matches else matches
    return list({table.index(name): name for name in names}.values())


def rows_where(table: Table, condition: Expression) -> Mask:
    condition.check_pi(map(without_unit, table.header))
    kept = np.broadcast_to(condition({name: table.column(name) for name in condition.names}), len(table))
    if kept.dtype != bool:
        raise InputError(f"'{condition.text}' compares nothing; write a condition such as 'failed == 0'")
    if not kept.any():
        raise InputError(f"'{condition.text}' is true of no row")
    return kept


def runs_of(
    table: Dataset,
    inputs: Sequence[str],
    responses: Sequence[str],
    derived: Mapping[str, Expression],
    spared: Sequence[str],
) -> pd.DataFrame:
    """status, cause and the columns. A run has failed if it is junk, or lacks an input or every output."""
    designs = pd.DataFrame({name: table.column(name) for name in inputs})
    values = pd.DataFrame({name: table.numbers(name) for name in responses})
    values = values.assign(**{name: 1.0 * formula(designs.join(values)) for name, formula in derived.items()})
    designs, values = (frame.replace([np.inf, -np.inf], np.nan) for frame in (designs, values))
    cause = pd.Series(junk_causes(table, inputs, responses, spared))
    for row in np.flatnonzero(values[responses].isna().all(axis=1) & (cause == "")):
        cause[row] = table.fault(table.lines[row], responses[0]) or "the table has no result for this row"
    for name in inputs:
        cause[designs[name].isna()] = f"the table has no value of {name}"
    values[cause != ""] = np.nan
    head = pd.DataFrame({"status": np.where(cause == "", "ok", "failed"), "cause": cause})
    return pd.concat([head, designs, values], axis=1)


def implied_variable(name: str, column: pd.Series, unit: str) -> Variable:
    """Whole numbers stay whole, and a few of them stay those few."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        options = column.cat.remove_unused_categories().cat.categories.tolist()
        if len(options) > _MOST_CHOICES:
            raise InputError(
                f"the input '{name}' has {len(options)} different texts; a choice may have {_MOST_CHOICES}"
            )
        return Choice(name, options, unit)
    values = np.unique(column)
    whole = (values % 1 == 0).all()
    if len(values) == 1 or (whole and len(values) <= _MOST_LEVELS):
        return Levels(name, values.tolist(), unit)
    if whole and np.ptp(values) < 100_000:
        return Levels.stepped(name, values[0], values[-1], 1, unit)
    return Continuous(name, float(values[0]), float(values[-1]), unit)
