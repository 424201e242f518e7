"""Space-filling Latin hypercubes, by annealed swaps (Morris and Mitchell 1995)."""

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Seed
from turbostudy.compiled import compiled
from turbostudy.doe.design import Design, numbered
from turbostudy.doe.space import Space
from turbostudy.errors import InputError

_WORK = 40_000_000  # distance updates to spend on a large design
_MOST_ANNEALED = 3000  # the distance matrix grows as the square of this


def latin_hypercube(runs: int, factors: int, *, seed: Seed = None) -> Floats:
    """(runs, factors) cell centres in the unit cube, each column using every cell once, spread apart."""
    if runs < 1 or factors < 1:
        raise InputError(f"a Latin hypercube needs at least 1 run and 1 factor, not {runs} and {factors}")
    rng = np.random.default_rng(seed)
    cells = (rng.permuted(np.tile(np.arange(runs), (factors, 1)), axis=1) + 0.5) / runs
    if 2 < runs <= _MOST_ANNEALED and factors > 1:
        swaps = min(100 * runs * factors, _WORK // runs)
        squares = (cells**2).sum(axis=0)
        distances = squares[:, None] + squares - 2 * cells.T @ cells
        np.fill_diagonal(distances, np.inf)
        scale = float(np.median(distances.min(axis=1)))
        _anneal(cells, distances, scale, rng.random((swaps, 4)), np.geomspace(0.05, 0.0002, swaps))
    return np.ascontiguousarray(cells.T)


@compiled
def _crowding(squared_distance: float, scale: float) -> float:
    ratio = scale / squared_distance
    ratio *= ratio
    ratio *= ratio
    return ratio * ratio


@compiled
def _anneal(cells: Floats, distances: Floats, scale: float, draws: Floats, temperatures: Floats) -> None:
    """Lower the summed crowding of all pairs by swapping two runs' values of one factor at a time."""
    factors, runs = cells.shape
    for step in range(len(draws)):
        column = cells[int(draws[step, 0] * factors)]
        a, b = int(draws[step, 1] * runs), int(draws[step, 2] * runs)
        if a == b:
            continue
        gap, total = column[b] - column[a], column[b] + column[a]
        before = after = 0.0
        for other in range(runs):
            if other != a and other != b:
                shift = gap * (total - 2 * column[other])
                to_a, to_b = distances[a, other], distances[b, other]
                before += _crowding(to_a, scale) + _crowding(to_b, scale)
                after += _crowding(to_a + shift, scale) + _crowding(to_b - shift, scale)
        if after < before * (1 - temperatures[step] * np.log(draws[step, 3])):
            for other in range(runs):
                if other != a and other != b:
                    shift = gap * (total - 2 * column[other])
                    distances[a, other] = distances[other, a] = distances[a, other] + shift
                    distances[b, other] = distances[other, b] = distances[b, other] - shift
            column[a], column[b] = column[b], column[a]


def hypercube_design(space: Space, runs: int, *, seed: Seed = None, taken: pd.DataFrame | None = None) -> Design:
    """`runs` distinct, allowed designs that are not among `taken`; fewer if the space runs out.

    Hypercube points that repeat or break a limit give way to the allowed points farthest from the rest.
    """
    rng = np.random.default_rng(seed)
    points = space.decode(latin_hypercube(runs, len(space), seed=rng))
    points = points.iloc[space.fresh(points, taken) if space.pool is None else []]
    if len(points) < runs:
        placed = points if taken is None else pd.concat([taken[space.names], points])
        spare = space.candidates(max(1000, 10 * runs), rng, placed)
        chosen = _farthest(space.encode(spare), space.encode(placed), runs - len(points))
        points = pd.concat([points, spare.iloc[chosen]]) if len(points) else spare.iloc[chosen]
    return Design("latin_hypercube", space, numbered(points))


def _farthest(candidates: Floats, placed: Floats, count: int) -> list[int]:
    """Positions of `count` candidates, each in turn the farthest from everything placed before it."""
    from scipy.spatial import KDTree

    if count >= len(candidates):
        return list(range(len(candidates)))
    gaps = KDTree(np.nan_to_num(placed)).query(candidates)[0] if len(placed) else np.full(len(candidates), np.inf)
    chosen = []
    for _ in range(count):
        chosen.append(int(np.argmax(gaps)))
        gaps = np.minimum(gaps, np.linalg.norm(candidates - candidates[chosen[-1]], axis=1))
    return chosen
