"""Orthogonal arrays of strength two: every pair of columns shows every pair of levels equally often.

The constructions are those of Hedayat, Sloane and Stufken, Orthogonal Arrays (1999).
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
lazy import pydoe

from turbostudy.arrays import Ints
from turbostudy.doe.design import Design, level_counts, on_levels
from turbostudy.doe.difference_schemes import add, difference_scheme, prime_of
from turbostudy.doe.factorial import MAX_ARRAY_FACTORS, MAX_FRACTION, fractional_factorial, plackett_burman
from turbostudy.doe.space import Space
from turbostudy.errors import InputError

MAX_RUNS = 20_000
_MOST_SEARCHED = 48  # runs of an array that is sought by trial where no construction gives one
_TRIALS = 400
Counts = tuple[int, ...]  # of levels, largest first


def orthogonal_array(levels: Sequence[int], *, runs: int | None = None) -> Ints:
    """Level indices, (runs, factors), of the smallest array found for factors with these level counts."""
    if not len(levels) or any(count < 2 or count % 1 for count in levels):
        raise InputError(f"each factor of an orthogonal array needs 2 or more whole levels, not {list(levels)}")
    if len(levels) > MAX_ARRAY_FACTORS:
        raise InputError(f"an orthogonal array takes up to {MAX_ARRAY_FACTORS} factors, not {len(levels):,}")
    order = np.argsort(np.negative(levels), kind="stable")
    counts = tuple(int(levels[factor]) for factor in order)
    sizes = range(_stride(counts), MAX_RUNS + 1, _stride(counts))
    if runs and runs in sizes and (array := _find(runs, counts)) is not None:
        return array[:, np.argsort(order)]
    for size in sizes:
        if (array := _find(size, counts)) is not None:
            if runs is None:
                return array[:, np.argsort(order)]
            raise InputError(f"levels {list(levels)} do not fit L{runs}; the smallest array that fits is L{size}")
    raise InputError(
        f"no orthogonal array of up to {MAX_RUNS:,} runs has levels {list(levels)}; give the variables "
        "the same number of levels, or use a Latin hypercube"
    )


def is_orthogonal(array: Ints) -> bool:
    """Whether level indices, (runs, factors), show every pair of levels of every two factors equally often."""
    levels = array.max(axis=0) + 1
    return all(
        np.ptp(np.bincount(array[:, a] * levels[b] + array[:, b], minlength=levels[a] * levels[b])) == 0
        for a, b in combinations(range(array.shape[1]), 2)
    )


def orthogonal_design(space: Space, *, levels: int | None = None, runs: int | None = None) -> Design:
    """An array over a space, with as many levels of each variable as `level_counts` gives."""
    counts = level_counts(space, levels)
    return on_levels("orthogonal_array", space, orthogonal_array([each for each in counts if each > 1], runs=runs))


def _stride(counts: Counts) -> int:
    """What the number of runs must be a multiple of."""
    return math.lcm(*counts, *{a * b for a, b in combinations(counts, 2)})


def _possible(runs: int, counts: Counts) -> bool:
    return runs % _stride(counts) == 0 and runs > sum(counts) - len(counts)  # the second is Rao's bound


def _find(runs: int, counts: Counts) -> Ints | None:
    """The first array on offer that passes the check. pydoe's tables are Taguchi's, in his order."""
    if _possible(runs, counts):
        for array in _offers(runs, counts):
            if array is not None and tuple(array.max(axis=0) + 1) == counts and is_orthogonal(array):
                return array
    return None


def _offers(runs: int, counts: Counts) -> Iterator[Ints | None]:

    if runs % math.prod(counts) == 0:
        yield _construct(runs, counts)
    if counts[0] == 2 and runs.bit_count() == 1 and len(counts) < runs - 1 and runs <= MAX_FRACTION:
        yield (fractional_factorial(len(counts), runs=runs) + 1) // 2
    for name in pydoe.list_orthogonal_arrays():
        if name.startswith(f"L{runs}("):
            yield _select(np.asarray(pydoe.get_orthogonal_array(name), dtype=int), counts)
    yield _construct(runs, counts)
    if runs <= _MOST_SEARCHED:
        yield _search(runs, counts)


def _select(table: Ints, counts: Counts) -> Ints | None:
    """Columns of `table`, each the one that leaves the runs least alike, and so confounds least (Xu 2003)."""
    free = list(table.T)
    alike = np.zeros((len(table), len(table)), dtype=int)
    chosen = []
    for count in counts:
        suited = [index for index, column in enumerate(free) if column.max() + 1 == count]
        if not suited:
            return None
        column = free.pop(min(suited, key=lambda index: ((alike + (free[index][:, None] == free[index])) ** 3).sum()))
        alike += column[:, None] == column
        chosen.append(column)
    return np.column_stack(chosen)


@cache
def _construct(runs: int, counts: Counts) -> Ints | None:
    if not counts:
        return np.empty((runs, 0), dtype=int)
    if not _possible(runs, counts):
        return None
    if runs % math.prod(counts) == 0:
        return np.column_stack(np.unravel_index(np.arange(runs) % math.prod(counts), counts))
    if counts[0] == 2 and runs.bit_count() > 1 and runs <= 112:
        return (plackett_burman(runs - 1)[:, : len(counts)] + 1) // 2
    for symbols in range(2, runs // 2 + 1):
        if runs % symbols == 0 and (array := _develop(runs // symbols, symbols, counts)) is not None:
            return array
    if runs == 12:  # small enough to search at once, and a part of L24, L36 and L72
        return _search(runs, counts)
    return _product(runs, counts)


def _develop(rows: int, symbols: int, counts: Counts) -> Ints | None:
    """Each row of a difference scheme with each symbol added in turn (Wang and Wu 1991).

    A column of the result holds as many factors as an array of `symbols` runs can. The factors left over
    go in an array of `rows` runs, which numbers the scheme's rows.
    """
    if symbols > max(counts[0], 16) or not any(symbols % count == 0 for count in counts):
        return None
    scheme = difference_scheme(rows, symbols)
    left, packs = list(counts), list[Counts]()
    while left and len(packs) < scheme.shape[1]:
        pack: Counts = ()
        for count in left:
            pack += (count,) if symbols % count == 0 and _construct(symbols, (*pack, count)) is not None else ()
        if not pack:
            break
        packs.append(pack)
        for count in pack:
            left.remove(count)
    if (rest := _construct(rows, tuple(left))) is None:
        return None
    blocks = [np.repeat(rest, symbols, axis=0)]
    for column, pack in zip(scheme.T, packs, strict=False):
        blocks.append(np.asarray(_construct(symbols, pack))[add(column[:, None], np.arange(symbols), symbols).ravel()])
    array = np.hstack(blocks)
    return array[:, np.argsort(-array.max(axis=0), kind="stable")]


def _product(runs: int, counts: Counts) -> Ints | None:
    """Every run of an array for one prime's share of the levels, with every run of one for the rest."""
    prime = prime_of(runs)
    own = np.array([math.gcd(count, prime ** count.bit_length()) for count in counts])
    rest = np.array(counts) // own
    for size in (prime**power for power in range(1, runs.bit_length()) if runs % prime**power == 0):
        if rest.max() > 1 and (first := _padded(size, own)) is not None:
            second = _padded(runs // size, rest)
            if second is not None:
                return (first[:, None] * rest + second).reshape(runs, -1)
    return None


def _padded(runs: int, counts: Ints) -> Ints | None:
    """`_construct` for counts in any order, where a count of 1 gets a column of zeros."""
    order = np.argsort(-counts, kind="stable")[: (counts > 1).sum()]
    if (found := _construct(runs, tuple(counts[order].tolist()))) is None:
        return None
    array = np.zeros((runs, len(counts)), dtype=int)
    array[:, order] = found
    return array


@cache
def _search(runs: int, counts: Counts) -> Ints | None:
    """Add a column at a time, swapping its entries until it is orthogonal to the others (Xu 2002)."""
    rng = np.random.default_rng(0)
    columns: list[Ints] = []
    misses = 0
    for _ in range(_TRIALS + len(counts)):
        alike = sum((each[:, None] == each for each in columns), np.zeros((runs, runs)))
        np.fill_diagonal(alike, 0)
        count = counts[len(columns)]
        column = rng.permutation(runs) % count
        while True:
            by_level = (alike @ (column[:, None] == np.arange(count)))[:, column]
            change = by_level - by_level.diagonal()[:, None] - alike
            change = np.where(column[:, None] == column, 0, change + change.T)
            if change.min() >= 0:
                break
            pair = np.array(np.unravel_index(change.argmin(), change.shape))
            column[pair] = column[pair[::-1]]
        if is_orthogonal(np.column_stack([*columns, column])):
            columns, misses = [*columns, column], 0
            if len(columns) == len(counts):
                return np.column_stack(columns)
        elif (misses := misses + 1) > _TRIALS // 8:
            columns, misses = [], 0
    return None
