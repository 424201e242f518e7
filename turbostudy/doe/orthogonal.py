"""Orthogonal arrays of strength two: every pair of columns shows every pair of levels equally often."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from turbostudy.arrays import Ints
from turbostudy.doe.design import Design, numbered
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous, Variable
from turbostudy.errors import InputError

MAX_RUNS = 20_000


def orthogonal_array(levels: Sequence[int], *, runs: int | None = None) -> Ints:
    """Level indices, (runs, factors), of the smallest known array for factors with these level counts."""
    if not len(levels) or min(levels) < 2:
        raise InputError(f"each factor of an orthogonal array needs at least 2 levels, not {list(levels)}")
    fits = [array for source in _sources(levels) if (array := _assign(source, levels)) is not None]
    if not fits:
        raise InputError(
            f"no orthogonal array of up to {MAX_RUNS:,} runs has levels {list(levels)}; give the variables "
            "the same number of levels, or use a Latin hypercube"
        )
    smallest = min(fits, key=len)
    if runs is None:
        return smallest
    for array in fits:
        if len(array) == runs:
            return array
    raise InputError(f"levels {list(levels)} do not fit L{runs}; the smallest array that fits is L{len(smallest)}")


def is_orthogonal(array: Ints) -> bool:
    levels = array.max(axis=0) + 1
    return all(
        np.ptp(np.bincount(array[:, a] * levels[b] + array[:, b], minlength=levels[a] * levels[b])) == 0
        for a, b in combinations(range(array.shape[1]), 2)
    )


def orthogonal_design(space: Space, *, levels: int | None = None, runs: int | None = None) -> Design:
    """An array over a space.

    A number takes `levels` values from bound to bound. By default that is 3, or all of its own if it has
    up to 5. A choice always takes all of its own.
    """
    counts = [_level_count(variable, levels) for variable in space]
    varied = [index for index, count in enumerate(counts) if count > 1]
    array = orthogonal_array([counts[index] for index in varied], runs=runs)
    unit = np.zeros((len(array), len(space)))
    unit[:, varied] = array / array.max(axis=0)
    return Design("orthogonal_array", space, numbered(space.decode(unit)), {"levels": counts})


def _level_count(variable: Variable, levels: int | None) -> int:
    if isinstance(variable, Continuous):
        return levels or 3
    own = len(variable.values)
    return own if isinstance(variable, Choice) or own <= (levels or 5) else levels or 3


def _sources(levels: Sequence[int]) -> Iterator[Ints]:
    """Arrays that may hold these factors: linear ones, pydoe's tables, and the full factorial."""
    import pydoe

    prime = next(factor for factor in range(2, levels[0] + 1) if levels[0] % factor == 0)
    if set(levels) == {prime}:
        for digits in range(1, int(math.log(MAX_RUNS, prime)) + 1):
            if (prime**digits - 1) // (prime - 1) >= len(levels) and prime**digits <= 8 * len(levels) * prime**2:
                yield _linear(prime, digits)
    for name in pydoe.list_orthogonal_arrays():
        yield np.asarray(pydoe.get_orthogonal_array(name), dtype=int)
    if math.prod(levels) <= MAX_RUNS:
        yield np.array(list(product(*map(range, levels))))


def _linear(prime: int, digits: int) -> Ints:
    """The Rao-Hamming array, with the independent columns first."""
    rows = np.array(list(product(range(prime), repeat=digits)))
    leading = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
    forms = rows[leading == 1][::-1]
    return rows @ forms[np.argsort((forms != 0).sum(axis=1), kind="stable")].T % prime


def _assign(source: Ints, levels: Sequence[int]) -> Ints | None:
    """A column of `source` for each factor, merging levels evenly where a column has a multiple."""
    free = dict(enumerate(source.max(axis=0) + 1))
    array = np.empty((len(source), len(levels)), dtype=int)
    for factor in np.argsort(np.negative(levels), kind="stable"):
        suited = [column for column, count in free.items() if count % levels[factor] == 0]
        if not suited:
            return None
        column = min(suited, key=free.__getitem__)
        del free[column]
        array[:, factor] = source[:, column] % levels[factor]
    return array if is_orthogonal(array) else None
