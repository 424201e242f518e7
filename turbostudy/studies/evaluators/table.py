"""A table of finished runs as the evaluator: the study can choose only among its rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

from turbostudy.doe.space import Space
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.studies.columns import read_variable
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.journal import Run
from turbostudy.studies.outcome import RESERVED, Point, Task
from turbostudy.units import convert
lazy from turbostudy.studies.junk import junk_causes
lazy from turbostudy.tables import read_table


class TableEvaluator(Evaluator):
    """Rows that repeat a design are averaged. A design with no value, or only junk, is a failed run."""

    def __init__(self, file: str, context: Context) -> None:

        if len(context.inputs) > len(context.variables):
            raise InputError("a table takes no constants or operating points; give each point's results a column")
        table = read_table(context.folder / file).knowing(
            [*context.columns.values(), *context.responses, *context.wanted]
        )
        self.files = [table.path]
        self._space = Space(context.variables)
        designs = pd.DataFrame(
            {each.name: read_variable(table, context.columns[each.name], each) for each in self._space}
        )
        headers = _response_headers(table, context)
        self.responses = {name: table.unit(header) for name, header in headers.items()}
        values = pd.DataFrame({name: table.numbers(header) for name, header in headers.items()})
        for name, section in context.responses.items():
            if section.unit and self.responses[name]:
                with located(f"column '{headers[name]}'"):
                    values[name] = convert(values[name].to_numpy(), self.responses[name], section.unit)
        variables = list(context.columns.values())
        asked = [headers[name] for name in (*context.responses, *context.wanted)] or list(headers.values())
        values[np.array(junk_causes(table, variables, list(dict.fromkeys(asked)))) != ""] = np.nan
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
    """A table of finished runs, among whose rows the study chooses."""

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
