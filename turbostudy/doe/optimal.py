"""D-optimal designs: the runs that pin down a polynomial's coefficients best, under any limits.

Each run in turn is exchanged for the best of some listed candidates (Cook and Nachtsheim 1980) and of the
designs that differ from it in one variable (Meyer and Nachtsheim 1995).
"""

from collections.abc import Callable, Sequence

import numpy as np

from turbostudy.arrays import Floats, Mask, Seed
from turbostudy.doe.design import Design, level_counts, numbered
from turbostudy.doe.polynomials import Model, model_matrix, term_count
from turbostudy.doe.space import Space
from turbostudy.errors import InputError

MAX_TERMS = 350
MAX_RUNS = 2000
_CANDIDATES = 600
_MOST_PASSES = 25
_MOST_MOVES = 100  # of one variable, for each run in each pass
_TRIED = 60  # of the candidates, for each run in each pass
_MOST_PRODUCTS = 1_200_000_000  # runs times terms squared, summed over the passes
_AT_ONCE = 1_000_000  # numbers of the options' model matrix
_WORK = 6000  # runs times terms, summed over the starts


def d_optimal_design(space: Space, runs: int | None = None, *, model: Model = "quadratic", seed: Seed = None) -> Design:
    """By default a quarter more runs than the model has terms, and at least 3 more. No run is repeated."""
    terms = term_count(space, model)
    if terms > MAX_TERMS:
        raise InputError(f"model = '{model}' has {terms:,} terms here, and the limit is {MAX_TERMS}; use a simpler one")
    runs = runs or terms + max(3, terms // 4)
    if not terms <= runs <= MAX_RUNS:
        raise InputError(f"runs = {runs} must be from {terms}, the terms of model = '{model}', to {MAX_RUNS:,}")
    rng = np.random.default_rng(seed)
    steps = [np.linspace(0, 1, count) for count in level_counts(space, 3 if model == "quadratic" else 2)]
    listed = space.encode(space.candidates(max(_CANDIDATES, 2 * runs), rng))
    if space.pool is None:
        grid = np.column_stack([rng.choice(values, _CANDIDATES) for values in steps])
        listed = _allowed(space, np.vstack([grid, listed]))
        if space.limits:  # the best runs lie on the limits, which a coarse grid misses
            steps = [np.linspace(0, 1, count) for count in level_counts(space, 11)]
    if np.linalg.matrix_rank(model_matrix(space, space.columns(listed), model)) < terms:
        raise InputError(f"the allowed designs cannot fit model = '{model}'; use a simpler one, or loosen the limits")
    runs = min(runs, len(listed))
    starts = int(np.clip(_WORK // (runs * terms) + 1, 1, 12))
    best = max((_improve(space, listed, steps, runs, model, rng) for _ in range(starts)), key=lambda found: found[0])
    return Design("d_optimal", space, numbered(space.decode(best[1])), {"model": model})


def _allowed(space: Space, unit: Floats) -> Floats:
    unit = np.unique(space.snap(unit), axis=0)
    return unit[space.shortfall(space.columns(unit)) == 0]


def _improve(
    space: Space, listed: Floats, steps: Sequence[Floats], runs: int, model: Model, rng: np.random.Generator
) -> tuple[float, Floats]:
    """From a random start: the log determinant reached, and the runs."""
    design, score = rng.permutation(listed)[:runs], -np.inf
    moves = [(index, value) for index, values in enumerate(steps) for value in values if space.pool is None]
    terms = term_count(space, model)

    def rows_of(unit: Floats) -> Floats:
        return model_matrix(space, space.columns(unit.reshape(-1, len(space))), model).reshape(*unit.shape[:-1], terms)

    for _ in range(min(_MOST_PASSES, _MOST_PRODUCTS // (runs * terms**2))):
        options = np.repeat(design[:, None], 1 + min(len(moves), _MOST_MOVES), axis=1)
        for option, move in enumerate(rng.permutation(len(moves))[:_MOST_MOVES], 1):
            index, value = moves[move]
            options[:, option, index] = value
        tried = listed[rng.integers(len(listed), size=(runs, _TRIED if moves else 4 * _TRIED))]
        unit = space.snap(np.hstack([options, tried]).reshape(-1, len(space)))
        allowed = (space.shortfall(space.columns(unit)) == 0).reshape(runs, -1)
        before = score
        score, design = _exchange(unit.reshape(*allowed.shape, -1), rows_of, allowed)
        if score < before + 1e-4 * terms:
            break
    return score, design


def _exchange(options: Floats, rows_of: Callable[[Floats], Floats], allowed: Mask) -> tuple[float, Floats]:
    """Give each run the option that raises the determinant most, by Fedorov's formula. Option 0 is the run itself."""
    design = options[:, 0].copy()
    start = rows_of(design)
    inverse = np.linalg.inv(start.T @ start + 1e-5 * np.eye(start.shape[1]))
    blocks = np.array_split(options, allowed.size * start.shape[1] // _AT_ONCE + 1)
    for run, own in enumerate(each for block in blocks for each in rows_of(block)):
        directions = own @ inverse
        variance = (directions * own).sum(axis=1)
        ratio = allowed[run] * ((1 + variance) * (1 - variance[0]) + (directions @ own[0]) ** 2)
        for option in np.argsort(-ratio)[: (ratio > 1 + 1e-9).sum()]:
            if not (design == options[run, option]).all(axis=1).any():
                design[run] = options[run, option]
                for row, sign in ((own[option], 1), (own[0], -1)):
                    direction = inverse @ row
                    inverse -= np.outer(direction, direction) * (sign / (1 + sign * row @ direction))
                break
    return -np.linalg.slogdet(inverse)[1], design
