"""A study's responses: those that the evaluator returns, and those derived from them."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np

from turbostudy.errors import InputError, hint, located
from turbostudy.expressions import BASELINE, PREDICTED, Expression, Limit
from turbostudy.studies.sections.responses import ResponseSection

if TYPE_CHECKING:
    import pandas as pd


class Responses:
    """At operating point NAME, the evaluator's `flow` is the column `NAME.flow`.

    `predicted` holds the derived responses that read a statistic over tolerances, and so come from surrogates.
    """

    def __init__(
        self,
        declared: Mapping[str, ResponseSection],
        objectives: Sequence[str],
        limits: Sequence[Limit],
        points: Sequence[str],
    ) -> None:
        self.declared = declared
        self.points = list(points) or [""]
        self.measured = {name: section for name, section in declared.items() if section.expression is None}
        derived = {}
        for name, section in declared.items():
            if section.expression is not None:
                with located(f"responses.{name}.expression"):
                    derived[name] = Expression(section.expression)
        formulas = [*derived.values(), *(limit.quantity for limit in limits)]
        self.objectives: dict[str, str] = {}  # the column of each, by its text
        for text in objectives:
            with located("optimize"):
                formulas.append(formula := Expression(text))
            self.objectives[text] = column = PREDICTED + text if formula.statistics else text
            if formula.names != (column,):
                derived[column] = formula
        self.statistics = {name: each for formula in formulas for name, each in formula.statistics.items()}
        needs = {name: [each.removeprefix(BASELINE) for each in formula.names] for name, formula in derived.items()}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise InputError(f"responses: {' needs '.join(reversed(error.args[1]))}; break the circle") from None
        self.derived = {name: derived[name] for name in order if name in derived}
        self.predicted: dict[str, Expression] = {}
        for name, formula in self.derived.items():
            if any(each in self.statistics or each in self.predicted for each in needs[name]):
                self.predicted[name] = formula
        for statistic in self.statistics.values():
            if statistic.of in self.predicted:
                raise InputError(
                    f"'{statistic.of}' already holds a statistic, so it has no {statistic.kind}; name a response"
                )

    def columns(self, returned: Iterable[str]) -> list[str]:
        return [f"{point}.{name}" if point else name for name in returned for point in self.points]

    def own_name(self, column: str) -> str:
        """A column's name without its operating point."""
        point, _, name = column.partition(".")
        return name if point in self.points else column

    def check_returned(self, returned: Iterable[str]) -> None:
        returned = list(returned)
        for name in self.measured:
            if name not in returned:
                raise InputError(f"responses.{name}: the evaluator does not return it; {hint(name, returned)}")
        for name in self.declared.keys() & self.derived.keys() & set(self.columns(returned)):
            raise InputError(f"responses.{name}: the evaluator returns a response of that name; rename this one")

    def derive(self, runs: pd.DataFrame, baseline: int | None, *, predicted: bool = False) -> None:
        """Add the plain or the predicted derived columns to `runs`. `baseline` is the baseline's position there."""
        for name, formula in self.derived.items():
            if (name in self.predicted) != predicted:
                continue
            columns = {each: runs[each] for each in formula.names if not each.startswith(BASELINE)}
            values = formula(columns | baseline_values(formula.names, runs, baseline))
            runs[name] = np.broadcast_to(np.asarray(values, dtype=float), len(runs))

    def breach(self, column: str, values: Any) -> Any:
        """Which values are outside the response's physical range."""
        section = self.declared.get(self.own_name(column), ResponseSection())
        low, high = section.low, section.high
        return (values < (-np.inf if low is None else low)) | (values > (np.inf if high is None else high))


def baseline_values(names: Iterable[str], runs: pd.DataFrame, position: int | None) -> dict[str, Any]:
    """The value of each `baseline.NAME` among `names`."""
    return {
        name: np.nan if position is None else runs[name.removeprefix(BASELINE)].iloc[position]
        for name in names
        if name.startswith(BASELINE)
    }
