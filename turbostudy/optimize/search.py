"""Maximising a cheap score over a space, with pymoo's operators applied to whole arrays."""

from collections.abc import Callable

import numpy as np
from pymoo.operators.crossover.binx import mut_binomial
from pymoo.operators.crossover.dex import de_differential
from scipy.optimize import Bounds, minimize

from turbostudy.arrays import Floats, Mask

_FIRST_STEP = 0.1  # of the cube; L-BFGS-B's own has a length of 1
_DIFFERENCE = 1e-5


def vary(parents: Floats, count: int, reach: tuple[float, float], rng: np.random.Generator) -> Floats:
    """Offspring in the unit cube, mostly of the first parents: differential steps, and normal ones within `reach`.

    Most move in a few variables only, which is what finds improvements among many variables.
    """
    width = parents.shape[1]
    base = parents[(rng.random(count) ** 2 * len(parents)).astype(int)]
    pairs = parents[rng.integers(len(parents), size=(2, count))]
    differential = de_differential(np.stack([base, *pairs]), rng.random(count) ** 2, jitter=False, random_state=rng)
    sizes = np.exp(rng.uniform(np.log(reach[0]), np.log(reach[1]), (count, 1)))
    normal = base + sizes * rng.normal(size=base.shape)
    by_difference = (rng.random(count) < 0.4) & (pairs[0] != pairs[1]).any(axis=1)
    shares = np.where(by_difference & (rng.random(count) < 0.7), 1.0, rng.choice([0.5, 1.5, 8], count) / width)
    moved = mut_binomial(count, width, shares, at_least_once=False, random_state=rng)
    moved[np.arange(count), rng.integers(width, size=count)] = True
    return np.clip(np.where(moved, np.where(by_difference[:, None], differential, normal), base), 0, 1)


def climb(score: Callable[[Floats], Floats], unit: Floats, scores: Floats, rng: np.random.Generator) -> Floats:
    """Evolve from `unit`, whose `scores` are known, with ever smaller steps. Returns the best, as one row."""
    generations = 6 + unit.shape[1] // 4
    for done in np.arange(generations) / generations:
        distinct = np.unique(-scores, return_index=True)[1]
        offspring = vary(unit[distinct[: int(40 - 30 * done)]], 100, (0.03 ** (1 + done), 0.5 * 0.2**done), rng)
        unit, scores = np.vstack([unit, offspring]), np.append(scores, score(offspring))
    return unit[[scores.argmax()]]


def polish(score: Callable[[Floats], Floats], start: Floats, free: Mask) -> Floats:
    """Quasi-Newton steps uphill from one row, in its `free` columns. They follow a limit, as random steps cannot."""
    if not free.any():
        return start
    axes = np.eye(len(free))[free]

    def row(scaled: Floats) -> Floats:
        return np.where(free, _FIRST_STEP * scaled @ axes, start)

    def downhill(scaled: Floats) -> tuple[float, Floats]:
        steps = np.where(_FIRST_STEP * scaled > 0.5, -_DIFFERENCE, _DIFFERENCE)
        scores = score(row(scaled) + np.vstack([np.zeros(len(free)), steps[:, None] * axes]))
        return -scores[0], _FIRST_STEP * (scores[0] - scores[1:]) / steps

    bounds, options = Bounds(0, 1 / _FIRST_STEP), {"maxfun": 25, "ftol": 1e-4, "maxls": 8}
    found = minimize(
        downhill, start[0, free] / _FIRST_STEP, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return row(found.x)
