"""`analyze`: models, sensitivities and next designs from a table of finished runs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import progress as bars
from turbostudy.arrays import Mask
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous, Levels, Variable
from turbostudy.errors import InputError, located
from turbostudy.expressions import Expression, parse_limits
from turbostudy.optimize.goal import Goal
from turbostudy.physics.cfd import Dataset, read_dataset
from turbostudy.studies.journal import FILE_NAME
from turbostudy.studies.outcome import RESERVED
from turbostudy.studies.results import Result, protect
from turbostudy.tables import Table

_MOST_CHOICES = 50
_MOST_LEVELS = 12
_MOST_SUGGESTIONS = 200
Names = str | Sequence[str]


def analyze(
    table: str | Path,
    inputs: Names,
    outputs: Names,
    *,
    group: str | None = None,
    where: str | None = None,
    maximize: Names = (),
    minimize: Names = (),
    subject_to: Names = (),
    suggest: int = 0,
    out: str | Path | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Result:
    """Analyse a table, or a folder of exports. Column names may be patterns, as in "section*".

    Rows with the same `group` are held out together; `where` keeps the rows for which it is true.
    """
    arguments = {key: value for key, value in locals().items() if value and key not in ("table", "out", "progress")}
    source = read_dataset(table)
    folder = Path(out) if out is not None else Path(f"{source.path.stem}_results")
    protect(folder, [source.path])
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder}: holds a study's results, which this would overwrite; choose another --out")
    names = _columns(source, inputs)
    with located("--subject-to"):
        limits = [limit for text in _several(subject_to) for limit in parse_limits(text)]
    on_inputs = [limit for limit in limits if set(limit.quantity.names) <= set(names)]
    goal = Goal(
        _columns(source, maximize),
        _columns(source, minimize),
        [each for each in limits if each not in on_inputs],
    )
    responses = _columns(source, outputs)
    _check_roles(source, names, responses, goal, suggest)
    responses += [name for name in goal.names if name not in names + responses]
    kept = _selected(source, where)
    runs = _runs(source.subset(kept), names, responses, np.flatnonzero(kept) + 1)
    known = runs.dropna(subset=names)
    if not (runs["status"] == "ok").any():
        raise InputError(f"{source.path}: no row has all of its inputs and an output")
    space = Space([_variable(name, known[name], source.unit(name)) for name in names], on_inputs)
    groups = None if group is None else pd.Series(source.subset(kept).texts(group), name=group)
    if groups is not None and groups.nunique() < 2:
        raise InputError(f"--group: '{group}' has one value, so no group can be held out")

    # Imported late, so that a mistake in the table is answered at once.
    from turbostudy.workflows.analysis import conclude
    from turbostudy.workflows.analysis.case import Case

    case = Case(
        title=source.path.name,
        source=f"Results come from the table {source.path.name}" + (f", where {where}." if where else "."),
        space=space,
        goal=goal,
        runs=runs,
        responses={name: source.unit(name) for name in responses},
        stages=["table"] * len(runs),
        provenance={"arguments": {"table": source.path.name} | arguments},
        seed=seed,
        groups=groups,
        suggest=suggest,
    )
    with bars.shown(progress):
        return conclude(case, folder)


def _several(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _columns(table: Table, given: Names) -> list[str]:
    """Names from lists, comma-separated text and patterns. A header that holds a comma or a * wins."""
    names = []
    for text in _several(given):
        for name in [text] if text in table else filter(None, map(str.strip, text.split(","))):
            matches = (
                [] if name in table else [header for header in table.header if header and fnmatchcase(header, name)]
            )
            if not matches:
                table.index(name)
            names += matches or [name]
    return list({table.index(name): name for name in names}.values())


def _check_roles(table: Table, inputs: list[str], outputs: list[str], goal: Goal, suggest: int) -> None:
    if not inputs or not outputs:
        raise InputError("name at least one column in --inputs and one in --outputs")
    for name in outputs:
        if table.index(name) in map(table.index, inputs):
            raise InputError(f"'{name}' is both an input and an output; keep it in one")
    for name in (*inputs, *outputs, *goal.names):
        if name in RESERVED:
            raise InputError(f"the column name '{name}' is reserved; rename it in {table.path}")
    if not 0 <= suggest <= _MOST_SUGGESTIONS:
        raise InputError(f"--suggest {suggest} must be from 0 to {_MOST_SUGGESTIONS}")
    if (suggest or goal.limits) and not goal.objectives:
        raise InputError("--suggest and --subject-to need an objective; add --maximize or --minimize")


def _selected(table: Table, where: str | None) -> Mask:
    if where is None:
        return np.ones(len(table), dtype=bool)
    with located("--where"):
        condition = Expression(where)
        kept = np.broadcast_to(condition({name: table.column(name) for name in condition.names}), len(table))
        if kept.dtype != bool:
            raise InputError(f"'{where}' compares nothing; write a condition such as 'failed == 0'")
        if not kept.any():
            raise InputError(f"'{where}' is true of no row")
    return kept


def _runs(table: Dataset, inputs: list[str], responses: list[str], ids: Any) -> pd.DataFrame:
    """A run a row, numbered by its place in the table. It has failed if it lacks an input or every output."""
    designs = pd.DataFrame({name: table.column(name) for name in inputs}).replace([np.inf, -np.inf], np.nan)
    values = pd.DataFrame({name: table.numbers(name) for name in responses}).replace([np.inf, -np.inf], np.nan)
    cause = pd.Series("", index=designs.index)
    cause[values.isna().all(axis=1)] = "the table has no result for this row"
    for row in np.flatnonzero(values.isna().all(axis=1)):
        cause[row] = table.fault(table.lines[row], responses[0]) or cause[row]
    for name in inputs:
        cause[designs[name].isna()] = f"the table has no value of {name}"
    values[cause != ""] = np.nan
    head = pd.DataFrame({"run": ids, "status": np.where(cause == "", "ok", "failed"), "cause": cause})
    return pd.concat([head, designs, values], axis=1)


def _variable(name: str, column: pd.Series, unit: str) -> Variable:
    """The variable that a column implies. Whole numbers stay whole, and a few of them stay those few."""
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
