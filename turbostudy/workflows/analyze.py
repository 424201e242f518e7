"""`analyze`: models, sensitivities and next designs from a table of finished runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from turbostudy import progress as bars
from turbostudy.doe.space import Space
from turbostudy.errors import InputError, located
from turbostudy.expressions import Expression, parse_limits
from turbostudy.optimize.goal import Goal
from turbostudy.physics.cfd import read_dataset
from turbostudy.studies.journal import FILE_NAME
from turbostudy.studies.junk import other_numbers
from turbostudy.studies.outcome import RESERVED
from turbostudy.studies.results import Result, plain, protect
from turbostudy.studies.study import MAX_VARIABLES
from turbostudy.studies.table_runs import column_names, implied_variable, rows_where, runs_of
from turbostudy.tables import Table, without_unit
lazy from turbostudy.workflows.analysis import conclude
lazy from turbostudy.workflows.analysis.case import Case

MAX_ROWS = 1_000_000
MAX_RESPONSES = 1000
_MOST_SUGGESTIONS = 200
Names = str | Sequence[str]


def analyze(
    table: str | Path | pd.DataFrame,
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
    """Analyse a table, a DataFrame or a folder of exports. Column names may be patterns, as in "section*".

    Rows with the same `group` are held out together; `where` keeps the rows for which it is true.
    """
    arguments = {key: value for key, value in locals().items() if key not in ("table", "out", "progress")}
    given = {key: value for key, value in plain(arguments).items() if value}
    source = read_dataset(table).knowing(_listed(inputs, outputs))
    folder = Path(out) if out is not None else Path(f"{source.path.stem}_results")
    protect(folder, [source.path])
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder}: holds a study's results, which this would overwrite; choose another --out")
    names, derived = column_names(source, _several(inputs)), dict[str, Expression]()
    with located("--subject-to"):
        limits = [limit for text in _several(subject_to) for limit in parse_limits(text)]
    on_inputs = [limit for limit in limits if set(limit.quantity.names) <= set(names)]
    goal = Goal(
        _objectives(source, maximize, derived),
        _objectives(source, minimize, derived),
        [each for each in limits if each not in on_inputs],
    )
    responses = column_names(source, _several(outputs))
    read = [*goal.names, *(name for formula in derived.values() for name in formula.names)]
    responses += [name for name in dict.fromkeys(read) if name not in (*names, *responses, *derived)]
    _check_roles(source, names, responses, goal, suggest)
    for formula in (*derived.values(), *(limit.quantity for limit in limits)):
        formula.check_pi(map(without_unit, source.header))
    with located("--where"):
        condition = Expression(where or "1 == 1")
        kept = rows_where(source, condition)
    if kept.sum() > MAX_ROWS:
        raise InputError(f"{source.path}: has {kept.sum():,} rows; keep up to {MAX_ROWS:,}, for example with --where")
    source = source.subset(kept)
    runs = runs_of(source, names, responses, derived, condition.names)
    runs.insert(0, "run", np.flatnonzero(kept) + 1)
    known = runs.dropna(subset=names)
    if not (runs["status"] == "ok").any():
        raise InputError(f"{source.path}: no row is a finished run; in row {source.lines[0]}, {runs['cause'][0]}")
    space = Space([implied_variable(name, known[name], source.unit(name)) for name in names], on_inputs)
    groups = None if group is None else pd.Series(source.texts(group), name=group)
    if groups is not None and groups.nunique() < 2:
        raise InputError(f"--group: '{group}' has one value, so no group can be held out")

    case = Case(
        title=source.path.name,
        source=f"Results come from the table {source.path.name}" + (f", where {where}." if where else "."),
        space=space,
        goal=goal,
        runs=runs,
        responses={name: source.unit(name) for name in responses} | dict.fromkeys(derived, ""),
        derived=derived,
        witnesses=other_numbers(source, [*names, *responses]),
        stages=["table"] * len(runs),
        provenance={"arguments": {"table": source.path.name} | given},
        seed=seed,
        groups=groups,
        suggest=suggest,
    )
    with bars.shown(progress):
        return conclude(case, folder)


def _several(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _listed(*given: Names) -> list[str]:
    return [name.strip() for each in given for text in _several(each) for name in text.split(",")]


def _objectives(table: Table, given: Names, derived: dict[str, Expression]) -> list[str]:
    """Columns, or formulas of columns, which are added to `derived`."""
    names = []
    for text in _several(given):
        try:
            names += column_names(table, [text])
        except InputError:
            if not set(text) & set("()+-*/"):
                raise
            derived[text] = Expression(text)
            names.append(text)
    return names


def _check_roles(table: Table, inputs: list[str], outputs: list[str], goal: Goal, suggest: int) -> None:
    if not inputs or not outputs:
        raise InputError("name at least one column in --inputs and one in --outputs")
    if len(inputs) > MAX_VARIABLES or len(outputs) > MAX_RESPONSES:
        raise InputError(
            f"{len(inputs)} inputs and {len(outputs)} outputs: name up to {MAX_VARIABLES} and {MAX_RESPONSES:,}"
        )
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
