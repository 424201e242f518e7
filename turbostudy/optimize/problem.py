"""A space, a goal and a source of responses as a pymoo `Problem`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pymoo.core.problem import Problem

from turbostudy.arrays import Floats
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, hint
from turbostudy.optimize.goal import Goal


class SpaceProblem(Problem):
    """X is in the variables' own units; F is the costs (a maximised objective negated); G <= 0 meets a limit.

    A stepped variable takes its nearest level. A choice runs from 0 to the number of options, and is rounded down.
    A design that fails has infinite F and G. `respond` takes designs, and returns them with their responses.
    """

    def __init__(self, space: Space, goal: Goal, respond: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        if not goal.objectives:
            raise InputError('a pymoo problem needs an objective; add one, as in maximize = ["efficiency"]')
        low, high = np.array(
            [(0, len(each.values)) if isinstance(each, Choice) else (each.low, each.high) for each in space],
            dtype=float,
        ).T
        limits = len(goal.limits) + len(space.limits)
        super().__init__(n_var=len(space), n_obj=len(goal.objectives), n_ieq_constr=limits, xl=low, xu=high)
        self.space, self.goal, self._respond = space, goal, respond

    def designs(self, x: Floats) -> pd.DataFrame:
        """Rows of X as the designs that they stand for."""
        pairs = zip(self.space, np.atleast_2d(x).T, strict=True)
        unit = [
            column / len(each.values) if isinstance(each, Choice) else each.encode(column) for each, column in pairs
        ]
        return self.space.decode(np.column_stack(unit))

    def _evaluate(self, x: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        designs = self.designs(x)
        allowed = self.space.shortfall(designs) == 0
        values = np.full((len(designs), self.n_obj + len(self.goal.limits)), np.nan)
        if allowed.any():
            runs = self._respond(designs[allowed].reset_index(drop=True))
            values[allowed] = np.hstack([self.goal.costs(runs), self.goal.quantities(runs)])
        quantities = [*values.T[self.n_obj :], *(limit.quantity(designs) for limit in self.space.limits)]
        pairs = zip((*self.goal.limits, *self.space.limits), quantities, strict=True)
        out["F"] = np.where(np.isnan(values), np.inf, values)[:, : self.n_obj]
        if self.n_ieq_constr:
            excess = np.column_stack([limit.excess(quantity) for limit, quantity in pairs])
            out["G"] = np.where(np.isnan(excess), np.inf, excess)


def surrogate_problem(space: Space, goal: Goal, models: Mapping[str, Any]) -> SpaceProblem:
    """The problem as fitted `models`, by response, predict it."""
    names = [name for name in goal.names if name not in space.names and name not in goal.constants]
    for name in names:
        if name not in models:
            raise InputError(f"there is no model of '{name}'; {hint(name, models)}")
    return SpaceProblem(
        space, goal, lambda designs: designs.assign(**{name: models[name].predict(designs) for name in names})
    )
