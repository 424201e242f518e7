"""Space-filling Latin hypercubes, by annealed swaps (Morris and Mitchell 1995)."""

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree
lazy from scipy.spatial.distance import cdist

from turbostudy.arrays import Floats, Ints, Seed
from turbostudy.compiled import compiled
from turbostudy.doe.design import Design, numbered
from turbostudy.doe.sizes import check_size
from turbostudy.doe.space import Space

_SWEEPS = 1000  # swaps to try for each number in a small design
_WORK = 100_000_000  # distance updates to spend on a large design
_MOST_ANNEALED = 2000  # the distance matrix grows as the square of this
_MOST_PARTED = 30_000  # and so does the search for each run's nearest neighbour
_MOST_SPARE = 20_000  # candidates to replace runs that repeat or break a limit
_CORRELATION_COST = 8.0  # how strongly the correlation of factors counts against the crowding of runs


def latin_hypercube(runs: int, factors: int, *, seed: Seed = None, avoid: Floats | None = None) -> Floats:
    """(runs, factors) cell centres in the unit cube, each column using every cell once.

    The runs are spread apart, from each other and from the rows of `avoid`, and the factors are nearly
    uncorrelated. Above 30,000 runs only the correlation is lowered.
    """
    check_size(runs, factors)
    rng = np.random.default_rng(seed)
    cells = (rng.permuted(np.tile(np.arange(runs), (factors, 1)), axis=1) + 0.5) / runs
    if factors > 1 and runs > 2 * factors:
        cells = _decorrelated(_decorrelated(cells))
    if factors > 1 and 1 < runs <= _MOST_ANNEALED:
        fixed = np.empty((0, factors)) if avoid is None else avoid[-_MOST_ANNEALED:]
        cells = _annealed(cells, fixed, rng)
    elif factors > 1 and 1 < runs <= _MOST_PARTED:
        _part_closest(cells, rng)
    return np.ascontiguousarray(cells.T)


def _decorrelated(cells: Floats) -> Floats:
    """The same cells, reordered as their whitened values are (Iman and Conover 1982). A row is a factor."""
    variances, axes = np.linalg.eigh(np.cov(cells))
    whitened = (axes / np.sqrt(np.maximum(variances, 1e-9))) @ axes.T @ cells
    return (whitened.argsort(axis=1).argsort(axis=1) + 0.5) / cells.shape[1]


def _annealed(cells: Floats, fixed: Floats, rng: np.random.Generator) -> Floats:
    factors, runs = cells.shape
    products = (cells - 0.5) @ (cells - 0.5).T
    owners = cells.argsort(axis=1)
    cells = np.hstack([cells, fixed.T])
    squares = (cells**2).sum(axis=0)
    distances = np.maximum(squares[:, None] + squares - 2 * cells.T @ cells, 0)
    np.fill_diagonal(distances, np.inf)
    spacing = np.median(distances[:runs].min(axis=1)) + runs**-2  # the unit of squared distance from here on
    distances = (distances / spacing + 0.02).astype(np.float32)  # the margin keeps every crowding finite
    cost = _CORRELATION_COST * runs / factors * (spacing / products[0, 0]) ** 2
    swaps = min(_SWEEPS * runs * factors, _WORK // (len(distances) + max(150, 3 * factors - 450)))
    scaled = np.ascontiguousarray(cells / np.sqrt(spacing), dtype=np.float32)
    temperatures = np.geomspace(0.03, 0.003, swaps) / np.sqrt(max(factors / 6, 1))
    work = np.empty((3, len(distances)), dtype=np.float32)
    _anneal(scaled, owners, distances, products / spacing, float(cost), rng.random((swaps, 4)), temperatures, work)
    return (owners.argsort(axis=1) + 0.5) / runs


@compiled
def _crowding(distances: Floats, scratch: Floats, sharp: bool) -> float:
    """The sum of the squared distances to the power of -8, or -16 if `sharp`. Both steps run in parallel lanes."""
    for other in range(len(distances)):
        square = distances[other] * distances[other]
        inverse = np.float32(1) / (square * square)
        scratch[other] = inverse * inverse if sharp else inverse
    return np.dot(scratch, scratch)


@compiled
def _anneal(
    cells: Floats,
    owners: Ints,
    distances: Floats,
    products: Floats,
    cost: float,
    draws: Floats,
    temperatures: Floats,
    work: Floats,
) -> None:
    """Swap two runs' nearby values of one factor at a time. owners[factor, cell] is the run in that cell.

    A swap is judged by the relative change in the two runs' crowding, plus `cost` times the change in the
    squared cross `products` of the factors. Columns of `cells` beyond the runs stay where they are.
    """
    factors, runs = owners.shape
    to_a, to_b, scratch = work[0], work[1], work[2]
    for step in range(len(draws)):
        factor, stride = int(draws[step, 0] * factors), 1 + int(draws[step, 1] * 0.25 * (runs - 1))
        cell = int(draws[step, 2] * (runs - stride))
        column, a, b = cells[factor], owners[factor, cell], owners[factor, cell + stride]
        gap, total = column[b] - column[a], column[b] + column[a]
        from_a, from_b = distances[a], distances[b]
        for other in range(len(column)):
            shift = gap * (total - column[other] - column[other])
            to_a[other], to_b[other] = from_a[other] + shift, from_b[other] - shift
        to_a[b] = to_b[a] = from_a[b]
        sharp = step > 0.6 * len(draws)  # towards the end, only the closest pairs count
        after = _crowding(to_a, scratch, sharp) + _crowding(to_b, scratch, sharp)
        before = _crowding(from_a, scratch, sharp) + _crowding(from_b, scratch, sharp)
        penalty = 0.0
        for other in range(factors):
            if other != factor:
                shift = gap * (cells[other, a] - cells[other, b])
                penalty += cost * shift * (2 * products[factor, other] + shift)
        if after < before * (1 - penalty - temperatures[step] * np.log(draws[step, 3])):
            for other in range(len(column)):
                from_a[other] = distances[other, a] = to_a[other]
                from_b[other] = distances[other, b] = to_b[other]
            for other in range(factors):
                if other != factor:
                    products[factor, other] += gap * (cells[other, a] - cells[other, b])
                    products[other, factor] = products[factor, other]
            column[a], column[b] = column[b], column[a]
            owners[factor, cell], owners[factor, cell + stride] = b, a


def _part_closest(cells: Floats, rng: np.random.Generator) -> None:
    """Swap a value of the most crowded run with another run's, over and over, with no distance matrix."""
    factors, runs = cells.shape
    centred = (cells - 0.5).astype(np.float32)
    squares = (centred**2).sum(axis=0)

    def nearest(rows: Ints) -> Floats:
        distances = squares - 2 * centred[:, rows].T @ centred
        distances[np.arange(len(rows)), rows] = np.inf
        return distances.min(axis=1) + squares[rows]

    def swap(array: Floats, factor: int, pair: Ints) -> None:
        array[factor, pair] = array[factor, pair[::-1]]
        squares[pair] = (centred[:, pair] ** 2).sum(axis=0)

    gaps = np.concatenate([nearest(rows) for rows in np.array_split(np.arange(runs), runs // 100)])
    for _ in range(min(3 * runs, 15 * _WORK // (runs * max(factors, 10)))):
        pair, factor = np.array([gaps.argmin(), rng.integers(runs)]), int(rng.integers(factors))
        swap(centred, factor, pair)
        found = nearest(pair)
        if found.min() > gaps[pair[0]]:
            gaps[pair] = found
            swap(cells, factor, pair)
        else:
            swap(centred, factor, pair)


def hypercube_design(space: Space, runs: int, *, seed: Seed = None, taken: pd.DataFrame | None = None) -> Design:
    """`runs` distinct, allowed designs that are not among `taken`; fewer if the space runs out.

    Hypercube points that repeat or break a limit give way to the allowed points farthest from the rest.
    """
    if runs <= 0:
        return Design("latin_hypercube", space, numbered(space.decode(np.empty((0, len(space))))))
    rng = np.random.default_rng(seed)
    avoid = None if taken is None else np.nan_to_num(space.encode(taken))
    points = space.decode(latin_hypercube(runs, len(space), seed=rng, avoid=avoid))
    points = points.iloc[space.fresh(points, taken) if space.pool is None else []]
    if len(points) < runs:
        placed = points if taken is None else pd.concat([taken[space.names], points])
        spare = space.candidates(max(1000, min(10 * runs, _MOST_SPARE), 2 * (runs - len(points))), rng, placed)
        chosen = _farthest(space.encode(spare), space.encode(placed), runs - len(points), rng)
        points = pd.concat([points, spare.iloc[chosen]]) if len(points) else spare.iloc[chosen]
    return Design("latin_hypercube", space, numbered(points))


def _farthest(candidates: Floats, placed: Floats, count: int, rng: np.random.Generator) -> list[int]:
    """Positions of `count` candidates, each in turn the farthest from everything placed before it.

    Where that would take long, they are taken at random.
    """

    if count >= len(candidates):
        return list(range(len(candidates)))
    if (count + len(placed)) * candidates.size > 10 * _WORK:
        return rng.permutation(len(candidates))[:count].tolist()
    gaps = KDTree(np.nan_to_num(placed)).query(candidates)[0] if len(placed) else np.full(len(candidates), np.inf)
    chosen = []
    for _ in range(count):
        chosen.append(int(np.argmax(gaps)))
        gaps = np.minimum(gaps, cdist(candidates, candidates[chosen[-1], None])[:, 0])
    return chosen
