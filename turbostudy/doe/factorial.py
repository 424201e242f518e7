"""Full and fractional factorials, and Plackett-Burman designs.

A column of a two-level fraction is a bit mask of the base factors whose product it is. A *word* is a set of
columns whose product is constant; the length of the shortest is the resolution.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
lazy import pydoe

from turbostudy.arrays import Ints
from turbostudy.doe.sizes import check_size
from turbostudy.errors import InputError

MAX_FRACTION = 4096
MAX_ARRAY_FACTORS = 255
_LONGEST_WORD = 8
_BEAM = 24


def full_factorial(levels: Sequence[int]) -> Ints:
    """Level indices, (runs, factors), of every combination."""
    if not len(levels) or min(levels) < 2:
        raise InputError(f"each factor of a factorial needs at least 2 levels, not {list(levels)}")
    check_size(math.prod(map(int, levels)), len(levels), "use fewer levels, or an orthogonal array")
    return np.column_stack(np.unravel_index(np.arange(math.prod(levels)), levels))


def fractional_factorial(factors: int, *, resolution: int | None = None, runs: int | None = None) -> Ints:
    """A two-level fraction in -1 and +1, (runs, factors), with as few short words as a beam search finds.

    Without `runs` it is the smallest with that `resolution`. The default, 4, keeps main effects clear of
    two-factor interactions; 5 keeps those clear of each other; 3 only keeps main effects apart.
    """
    if not 1 <= factors <= MAX_ARRAY_FACTORS or not 3 <= (resolution or 3) <= _LONGEST_WORD:
        raise InputError(
            f"a fraction takes 1 to {MAX_ARRAY_FACTORS} factors and a resolution from 3 to {_LONGEST_WORD}, "
            f"not {factors} and {resolution or 4}"
        )
    sizes = [2**bits for bits in range(factors.bit_length(), min(factors + 1, MAX_FRACTION.bit_length()))]
    if runs is not None and runs not in sizes:
        raise InputError(f"runs = {runs} does not suit {factors} factors; choose from {', '.join(map(str, sizes))}")
    wanted = resolution or (4 if runs is None else 3)
    for size in sizes:
        if size >= (runs or 0) and (columns := _least_aberration(factors, size, wanted)):
            if runs not in (None, size):
                raise InputError(f"{factors} factors at resolution {wanted} take {size} runs, not {runs}; change one")
            return 1 - 2 * (np.bitwise_count(~np.arange(size)[:, None] & np.array(columns)).astype(int) % 2)
    raise InputError(f"{factors} factors at resolution {wanted} take over {MAX_FRACTION:,} runs; lower the resolution")


@cache
def _least_aberration(factors: int, runs: int, resolution: int) -> tuple[int, ...]:
    """The columns, or none if no fraction has that resolution."""
    half, even = divmod(resolution - 1, 2)
    if runs < sum(math.comb(factors, size) for size in range(half + 1)) + even * math.comb(factors - 1, half):
        return ()  # Rao's bound
    masks = np.arange(runs)
    weights = np.bitwise_count(masks)
    # Columns of odd weight make only even words, so they reach resolution 4 wherever it can be reached.
    pools = [masks[weights > 1], masks[(weights > 1) & (weights % 2 == 1)]]
    found = [best for pool in pools if (best := _beam_search(factors, runs, resolution, pool))]
    return min(found)[1] if found else ()


def _beam_search(
    factors: int, runs: int, resolution: int, pool: Ints
) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """The counts of words by length, and the columns.

    products[n, mask] counts the sets of n columns whose product is `mask`: each would make a word of
    length n + 1 with that column.
    """
    masks = np.arange(runs)
    products = (np.bitwise_count(masks) == np.arange(_LONGEST_WORD)[:, None]).astype(int)
    beam = [((0,) * _LONGEST_WORD, tuple(2**bit for bit in range(runs.bit_length() - 1)), products)]
    while beam and len(beam[0][1]) < factors:
        options: dict[tuple[int, ...], tuple[tuple[int, ...], Ints]] = {}
        for words, columns, products in beam:
            allowed = pool[~products[: resolution - 1, pool].any(axis=0)]
            allowed = allowed[np.lexsort(products[::-1, allowed])]
            patterns = products[:, allowed].T + words
            first = np.flatnonzero(np.diff(patterns, axis=0, prepend=-1).any(axis=1))[:_BEAM]
            for pattern, column in zip(patterns[first].tolist(), allowed[first].tolist(), strict=True):
                options.setdefault(tuple(pattern), ((*columns, column), products))
        beam = []
        for words in sorted(options)[:_BEAM]:
            columns, products = options[words]
            beam.append((words, columns, np.vstack([products[:1], products[1:] + products[:-1, masks ^ columns[-1]]])))
    return beam[0][:2] if beam else None


def plackett_burman(factors: int) -> Ints:
    """Two levels, -1 and +1, in the next multiple of four runs: main effects only."""

    if not 1 <= factors <= 111:
        raise InputError(f"a Plackett-Burman design takes 1 to 111 factors, not {factors}; use a fractional factorial")
    return np.asarray(pydoe.pbdesign(factors), dtype=int)
