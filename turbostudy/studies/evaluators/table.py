"""A table of finished runs as the evaluator: the study can choose only among its rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Variable
from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.journal import Run
from turbostudy.studies.outcome import RESERVED, Point, Task
from turbostudy.units import convert


class TableEvaluator(Evaluator):
    """Rows that repeat a design are averaged. An empty response cell is a failed run."""

    def __init__(self, file: str, context: Context) -> None:
        import pandas as pd

        from turbostudy.tables import read_table

        if len(context.inputs) > len(context.variables):
            raise InputError("a table takes no constants or operating points; give each point's results a column")
        table = read_table(context.folder / file)
        self.files = [table.path]
        self._space = Space(context.variables)
        designs = pd.DataFrame({each.name: _read(table, context.columns[each.name], each) for each in self._space})
        headers = _response_headers(table, context)
        self.responses = {name: table.unit(header) for name, header in headers.items()}
        values = pd.DataFrame({name: table.numbers(header) for name, header in headers.items()})
        for name, section in context.responses.items():
            if section.unit and self.responses[name]:
                with located(f"column '{headers[name]}'"):
                    values[name] = convert(values[name].to_numpy(), self.responses[name], section.unit)
        inside = self._space.holds(designs)
        if not inside.any():
            raise InputError(f"{table.path}: no row lies within the variables' ranges; check them and their units")
        keys = self._space.keys(designs)
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        means = values.groupby([numbers[key] for key in keys]).mean().to_dict("records")
        self._rows = dict(zip(numbers, means, strict=True))
        self.pool = designs.iloc[self._space.fresh(designs)].reset_index(drop=True)
        self.description = f"Results come from the table {file}."
        if len(numbers) < len(keys):
            self.description += " Rows that repeat a design are averaged."
        if not inside.all():
            self.description += f" Rows outside the variables' ranges are left out: {(~inside).sum()}."

    def _compute(self, inputs: Point) -> Any:
        row = self._rows.get(self._space.keys({name: [value] for name, value in inputs.items()})[0])
        if row is None:
            raise RunFailed("the table has no row for this design")
        if empty := [name for name, value in row.items() if not np.isfinite(value)]:
            raise RunFailed(f"the table has no value of {', '.join(empty)}")
        return row

    def reconcile(self, identity: Mapping[str, Any], runs: Sequence[Run]) -> list[int]:
        """New rows, new columns and filled cells are welcome; changed numbers are not."""
        again = []
        for run in runs:
            before, now = run.outcomes[""], self.evaluate(Task(run.id, "", run.design))
            for name, value in before.values.items():
                if not np.isclose(now.values.get(name, value), value, rtol=1e-9, atol=0):
                    raise InputError(f"the table's {name} for run {run.id} has changed")
            if now.status == "ok" and now.values.keys() - before.values.keys():
                again.append(run.id)
        return again


class TableSection(EvaluatorSection):
    kind: Literal["table"]
    file: str

    def build(self, context: Context) -> Evaluator:
        return TableEvaluator(self.file, context)


def _response_headers(table: Any, context: Context) -> dict[str, str]:
    """The declared and wanted responses; if none is declared, every other column of numbers as well."""
    headers = {name: section.column or name for name, section in context.responses.items()}
    headers |= {name: name for name in context.wanted if name not in headers}
    if not context.responses:
        used = {table.index(header) for header in (*context.columns.values(), *headers.values())}
        for index, header in enumerate(table.header):
            if header and index not in used and header not in RESERVED and table.holds_numbers(header):
                headers |= {header: header} if any(table.texts(header)) else {}
    if not headers:
        raise InputError(f"{table.path}: has no column of numbers besides the variables; add the responses")
    return headers


def _read(table: Any, header: str, variable: Variable) -> Any:
    """A variable's column, in its own unit and type."""
    if isinstance(variable, Choice):
        options = [str(value).casefold() for value in variable.values]
        levels = []
        for line, cell in zip(table.lines, table.texts(header), strict=True):
            spellings = [each for each in (cell.casefold(), cell.removesuffix(".0"), f"{cell}.0") if each in options]
            if not spellings:
                fix = hint(cell, map(str, variable.values))
                raise InputError(f"{table.path}, row {line}, column '{header}': '{cell}' is not a choice; {fix}")
            levels.append(variable.values.index(cell) if cell in variable.values else options.index(spellings[0]))
        return variable.decode(variable.centre(np.array(levels)))
    values = table.numbers(header)
    if not np.isfinite(values).all():
        line = table.lines[int(np.argmin(np.isfinite(values)))]
        raise InputError(f"{table.path}, row {line}, column '{header}': has no value; fill it in, or delete the row")
    if variable.unit and table.unit(header):
        with located(f"column '{header}'"):
            values = convert(values, table.unit(header), variable.unit)
    return values.astype(int) if isinstance(variable.low, int) and (values % 1 == 0).all() else values
