"""The designs that fitted surrogates expect to be best, found by NSGA-II near the data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.doe.space import Space
from turbostudy.optimize.evolution import evolve
from turbostudy.optimize.front import hypervolume, spans
from turbostudy.optimize.goal import Goal
from turbostudy.surrogates.domain import Domain

Assess = Callable[[pd.DataFrame], tuple[Floats, Floats]]  # designs to costs and a breach, 0 if feasible
_POPULATION = 60
_GENERATIONS = 150


def suggest(
    space: Space,
    goal: Goal,
    runs: pd.DataFrame,
    models: Mapping[str, Any],
    count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Up to `count` distinct designs near `runs` that `models`, by response, expect to be best.

    They keep a standard deviation of the models inside each limit, or a quarter of a band's width if that is less.
    """
    modelled = {name: models[name] for name in goal.names if name in models}
    domain = Domain(runs.dropna(subset=[name for name in modelled if name in runs])[space.names])
    limited = sorted({name for limit in goal.limits for name in limit.quantity.names if name in modelled})
    scales = np.nanstd(goal.quantities(runs), axis=0) + 1e-300

    def assess(frame: pd.DataFrame) -> tuple[Floats, Floats]:
        found = {name: model.predict(frame, return_std=name in limited) for name, model in modelled.items()}
        predicted = frame.assign(**{name: each[0] if name in limited else each for name, each in found.items()})
        quantities = goal.quantities(predicted)
        moved = [goal.quantities(predicted.assign(**{name: np.add(*found[name])})) for name in limited]
        doubts = np.sqrt(np.nansum([0 * quantities, *((each - quantities) ** 2 for each in moved)], axis=0))
        breach = np.zeros(len(frame))
        for limit, quantity, doubt, scale in zip(goal.limits, quantities.T, doubts.T, scales, strict=True):
            margin = np.minimum(doubt, min((limit.high - limit.low) / 4, scale / 2)) * limit.smooth
            breach += (limit.shortfall(quantity) + 0.1 * np.maximum(limit.excess(quantity) + margin, 0)) / scale
        return goal.costs(predicted), breach + 100 * np.maximum(domain.remoteness(frame) - 1, 0)

    return _search(space, goal, runs, assess, count, rng)


def _search(
    space: Space,
    goal: Goal,
    runs: pd.DataFrame,
    assess: Assess,
    count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Evolve from the best runs, then take in turn the new design that adds most hypervolume."""
    inside = runs[space.holds(runs)]
    front = inside.iloc[goal.front(inside)]
    candidates = space.candidates(500, rng, runs)
    visited = []

    def assess_unit(unit: Floats) -> tuple[Floats, Floats]:
        visited.append(unit)
        frame = space.decode(unit)
        costs, breach = assess(frame)
        return costs, breach + space.shortfall(frame)

    if space.pool is None:
        seeds = [
            space.encode(front)[: _POPULATION // 2],
            rng.permutation(space.encode(inside))[: _POPULATION // 3],
        ]
        start = np.vstack([*seeds, rng.random((_POPULATION, len(space)))])[:_POPULATION]
        last = evolve(assess_unit, start, _GENERATIONS, rng)
        evolved = space.decode(np.vstack([last, *visited[::-10]]))
        candidates = pd.concat([evolved, candidates], ignore_index=True)
        candidates = candidates.iloc[space.fresh(candidates, runs)]
    if not len(candidates):
        return candidates
    costs, breach = assess(candidates)
    held = goal.costs(front)
    known = goal.costs(runs)
    known = np.vstack([known[np.isfinite(known).all(axis=1)], held, costs[:1]])
    reference = known.max(axis=0) + 0.1 * spans(known)
    unit = space.encode(candidates)
    open_ = np.ones(len(candidates), dtype=bool)
    apart = 0.05 * np.sqrt(len(space))
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        options = np.flatnonzero(open_) if open_.any() else np.setdiff1d(np.arange(len(unit)), picks)
        options = options[breach[options] == breach[options].min()]
        gains = np.array([hypervolume(np.vstack([held, costs[index]]), reference) for index in options])
        gains = np.round(gains / np.prod(spans(known)), 12)
        pick = int(options[np.lexsort(((costs[options] / spans(known)).sum(axis=1), -gains))[0]])
        picks.append(pick)
        held = np.vstack([held, costs[pick]])
        open_ &= np.linalg.norm(unit - unit[pick], axis=1) > apart
    return candidates.iloc[picks].reset_index(drop=True)
