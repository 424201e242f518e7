"""The model matrices that D-optimal designs and the quality of any design are reckoned on."""

from itertools import combinations
from typing import Literal

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Levels, Variable
from turbostudy.expressions import Columns

Model = Literal["linear", "interactions", "quadratic"]


def contrasts(levels: int) -> Floats:
    """(levels, levels - 1) columns that are orthogonal, each with mean 0 and mean square 1 (Helmert's)."""
    table = np.diag(np.arange(1.0, levels), -1)[:, :-1] - np.triu(np.ones((levels, levels - 1)))
    return table / np.sqrt((table**2).mean(axis=0))


def coded(variable: Variable, values: object) -> Floats:
    """(runs, columns): a number from -1 to 1 over its range, a choice as contrasts, a constant as nothing."""
    if isinstance(variable, Choice):
        return contrasts(len(variable.values))[variable.level(np.nan_to_num(variable.encode(values)))]
    column = np.asarray(values, dtype=float)[:, None]
    span = variable.high - variable.low
    return 2 * (column - variable.low) / span - 1 if span else column[:, :0]


def row_products(a: Floats, b: Floats) -> Floats:
    """Every column of `a` times every column of `b`."""
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), a.shape[1] * b.shape[1])


def model_matrix(space: Space, points: Columns, model: Model) -> Floats:
    """(runs, terms), the constant first. A quadratic has the interactions too."""
    mains = [coded(variable, points[variable.name]) for variable in space]
    terms = [np.ones((len(mains[0]), 1)), *mains]
    if model != "linear":
        terms += [row_products(a, b) for a, b in combinations(mains, 2)]
    if model == "quadratic":
        for variable, column in zip(space, mains, strict=True):
            if not isinstance(variable, Choice) and not (isinstance(variable, Levels) and len(variable.values) < 3):
                terms.append(column**2)
    return np.hstack(terms)


def term_count(space: Space, model: Model) -> int:
    return model_matrix(space, space.columns(np.zeros((1, len(space)))), model).shape[1]
