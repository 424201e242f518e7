"""Main-effect curves: how the response changes with one variable, averaged over the others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Function
from turbostudy.doe.intervals import ModelError
from turbostudy.doe.sequences import sobol_sequence
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous, Variable

_POINTS = 21


def main_effects(
    function: Function,
    space: Space,
    samples: int = 128,
    *,
    names: Sequence[str] | None = None,
    inputs: pd.DataFrame | None = None,
    error: ModelError | None = None,
    seed: Seed = None,
) -> dict[str, pd.DataFrame]:
    """A curve for each of `names`: the variable's `value`, and the `mean` response there, from `low` to `high`.

    Given the `inputs` of a table whose columns move together, the curves are accumulated local effects
    (Apley and Zhu 2020), which move each row only a little. The band is the 95 % `error` of a model.
    """
    rng = np.random.default_rng(seed)
    if inputs is None:
        rows = space.decode(sobol_sequence(samples, len(space), seed=rng))
    else:
        rows = inputs[space.names].iloc[rng.permutation(len(inputs))[: 8 * samples]]
    margin = 0 if error is None else 2 * error.lasting
    curves = {}
    for variable in space:
        if names is None or variable.name in names:
            local = inputs is not None and not isinstance(variable, Choice)
            values, means = (
                _accumulated(function, rows, variable.name) if local else _averaged(function, rows, variable)
            )
            curves[variable.name] = pd.DataFrame(
                {"value": values, "mean": means, "low": means - margin, "high": means + margin}
            )
    return {name: curves[name] for name in names or curves}


def _averaged(function: Function, rows: pd.DataFrame, variable: Variable) -> tuple[Floats, Floats]:
    count = _POINTS if isinstance(variable, Continuous) else len(variable.values)
    values = variable.decode(np.linspace(0, 1, count if isinstance(variable, Choice) else min(count, _POINTS)))
    moved = pd.concat([rows] * len(values), ignore_index=True)
    moved[variable.name] = values.repeat(len(rows))
    found = pd.DataFrame(np.asarray(function(moved), dtype=float).reshape(len(values), -1))
    return values, found.dropna(axis=1).mean(axis=1).to_numpy()  # the same rows at every value


def _accumulated(function: Function, rows: pd.DataFrame, name: str) -> tuple[Floats, Floats]:
    column = rows[name].to_numpy()
    edges = np.unique(np.quantile(column, np.linspace(0, 1, _POINTS), method="nearest"))
    level = np.nanmean(np.asarray(function(rows), dtype=float))
    if len(edges) == 1:
        return edges, np.array([level])
    stretch = np.clip(np.searchsorted(edges, column) - 1, 0, len(edges) - 2)
    lower, upper = (np.asarray(function(rows.assign(**{name: edges[stretch + end]})), dtype=float) for end in (0, 1))
    curve = np.append(0, pd.Series(upper - lower).groupby(stretch).mean().cumsum())
    return edges, curve - np.interp(column, edges, curve).mean() + level
