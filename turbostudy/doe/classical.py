"""The classical designs laid over a space, whose variables may be choices or have few values."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Ints
from turbostudy.doe.design import Design, level_counts, numbered, on_levels
from turbostudy.doe.factorial import fractional_factorial, full_factorial, plackett_burman
from turbostudy.doe.response_surface import box_behnken, central_composite, definitive_screening
from turbostudy.doe.sizes import check_size
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Continuous, Levels
from turbostudy.errors import InputError


def full_factorial_design(space: Space, *, levels: int | None = None) -> Design:
    """Every combination of as many levels of each variable as `level_counts` gives."""
    counts = [count for count in level_counts(space, levels) if count > 1]
    return on_levels("full_factorial", space, full_factorial(counts))


def fractional_factorial_design(space: Space, *, resolution: int | None = None, runs: int | None = None) -> Design:
    """`fractional_factorial` at each variable's bounds, or its two choices."""
    return _two_level(
        "fractional_factorial", space, lambda n: fractional_factorial(n, resolution=resolution, runs=runs)
    )


def plackett_burman_design(space: Space) -> Design:
    """`plackett_burman` at each variable's bounds, or its two choices."""
    return _two_level("plackett_burman", space, plackett_burman)


def central_composite_design(space: Space, **options: Any) -> Design:
    """`central_composite` on the numbers, at every combination of the choices."""
    return _surface("central_composite", space, lambda count: central_composite(count, **options))


def box_behnken_design(space: Space, *, centre_points: int = 1) -> Design:
    """`box_behnken` on the numbers, at every combination of the choices."""
    return _surface("box_behnken", space, lambda count: box_behnken(count, centre_points=centre_points))


def definitive_screening_design(space: Space, *, centre_points: int = 1) -> Design:
    """`definitive_screening` on the numbers, and on any choices of two options."""
    _refuse_wide_choices("definitive_screening", space)
    counts = np.array(level_counts(space, 3))
    curved, switched = np.flatnonzero(counts == 3), np.flatnonzero(counts == 2)
    coded = definitive_screening(len(curved), choices=len(switched), centre_points=centre_points)
    unit = np.zeros((len(coded), len(space)))
    unit[:, [*curved, *switched]] = (coded + 1) / 2
    return Design("definitive_screening", space, numbered(_nearest(space, unit)))


def _refuse_wide_choices(kind: str, space: Space) -> None:
    for name, count in zip(space.names, level_counts(space, 2), strict=True):
        if count > 2:
            raise InputError(
                f"'{name}' has {count} choices, and a design of kind '{kind}' takes two; "
                "use 'orthogonal_array' or 'd_optimal'"
            )


def _two_level(kind: str, space: Space, make: Callable[[int], Ints]) -> Design:
    _refuse_wide_choices(kind, space)
    return on_levels(kind, space, make(level_counts(space, 2).count(2)))


def _surface(kind: str, space: Space, make: Callable[[int], Floats]) -> Design:
    curved = [isinstance(each, Continuous) or (isinstance(each, Levels) and len(each.values) > 2) for each in space]
    coded = make(sum(curved))
    unit = np.zeros((len(coded), len(space)))
    unit[:, curved] = (coded + 1) / 2
    points = _nearest(space, unit)
    if others := [
        each for each, bent in zip(space, curved, strict=True) if not bent and level_counts(Space([each])) > [1]
    ]:
        grid = full_factorial_design(Space(others)).points
        check_size(len(grid) * len(points), len(space), "use 'd_optimal', which need not repeat at every choice")
        points = grid.merge(points.drop(columns=grid.columns), how="cross")[space.names]
    return Design(kind, space, numbered(points))


def _nearest(space: Space, unit: Floats) -> pd.DataFrame:
    """As `Space.decode`, but a number on levels takes the one nearest to that share of its range."""
    points = space.decode(unit)
    for index, variable in enumerate(space):
        if isinstance(variable, Levels):
            wanted = variable.low + unit[:, index] * (variable.high - variable.low)
            points[variable.name] = variable.decode(variable.encode(wanted))
    return points
