"""How good a design is, before any run: spread, correlation, what it can fit, and what it confounds."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import get_args

import numpy as np
import pandas as pd
lazy from scipy.spatial.distance import pdist
lazy from scipy.stats import qmc

from turbostudy.arrays import Floats
from turbostudy.doe.design import Design
from turbostudy.doe.orthogonal import is_orthogonal
from turbostudy.doe.polynomials import Model, coded, model_matrix, term_count

_MOST_PAIRED = 4096  # runs, for the measures that take every pair of them
_MOST_FOR_DISCREPANCY = 20  # variables; beyond that, one run near a corner swamps the measure
_MOST_TERMS = 400
_MOST_ALIASED = 40  # factors


@dataclass(frozen=True)
class Quality:
    """Distances are in the unit cube. A measure that does not apply, or would take long, is None."""

    runs: int
    distinct: int
    minimum_distance: float | None  # between distinct runs
    discrepancy: float | None  # centred L2; smaller is more even
    largest_correlation: float | None  # between two variables
    orthogonal: bool  # every two variables show every pair of their levels equally often
    resolution: int | None  # of a two-level fraction
    d_efficiency: dict[str, float]  # by each polynomial that the runs can fit; 1 for orthogonal runs at the corners


def design_quality(design: Design) -> Quality:
    """The design's spread, correlation and resolution, and the polynomials that it can fit."""

    space, distinct = design.space, design.points.drop_duplicates()
    unit = np.clip(np.nan_to_num(space.encode(distinct)), 0, 1)
    paired = 1 < len(unit) <= _MOST_PAIRED
    levels = np.column_stack([pd.factorize(column)[0] for _, column in design.points.items()])
    levels = levels[:, levels.any(axis=0)]
    counts = (levels.max(axis=0, initial=0) + 1).tolist()
    efficiency = {}
    for model in get_args(Model):
        if term_count(space, model) <= min(len(distinct), _MOST_TERMS) and len(design) <= 5 * _MOST_PAIRED:
            rows = model_matrix(space, design.points, model)
            if (spectrum := np.linalg.eigvalsh(rows.T @ rows / len(rows))).min() > 1e-10:
                efficiency[model] = float(np.exp(np.log(spectrum).mean()))
    return Quality(
        runs=design.points.index.nunique(),
        distinct=len(distinct),
        minimum_distance=float(pdist(unit).min()) if paired else None,
        discrepancy=math.sqrt(qmc.discrepancy(unit)) if paired and len(space) <= _MOST_FOR_DISCREPANCY else None,
        largest_correlation=_largest_correlation(design),
        orthogonal=len(counts) > 1 and math.prod(sorted(counts)[-2:]) <= len(levels) and is_orthogonal(levels),
        resolution=resolution(levels) if set(counts) == {2} and len(levels) <= _MOST_PAIRED else None,
        d_efficiency=efficiency,
    )


def _largest_correlation(design: Design) -> float | None:
    blocks = [coded(variable, design.points[variable.name]) for variable in design.space]
    columns = np.hstack(blocks)
    varied = np.ptp(columns, axis=0) > 0
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])[varied]
    if len(set(owner)) < 2:
        return None
    return round(float(np.abs(np.corrcoef(columns[:, varied].T))[owner[:, None] != owner].max()), 12)


def resolution(array: Floats) -> int | None:
    """The fewest columns of a two-level array whose product is not balanced; None for a full factorial.

    Words are counted from the distances between runs, by MacWilliams's identities (Xu and Wu 2001).
    """
    signs = np.where(array == array[0], 1, -1).astype(np.float32)
    factors = signs.shape[1]
    distances = np.bincount(((factors - signs @ signs.T) // 2).astype(np.int32).ravel()).tolist()
    for length in range(1, factors + 1):
        if sum(
            pairs * (-1) ** shared * math.comb(distance, shared) * math.comb(factors - distance, length - shared)
            for distance, pairs in enumerate(distances)
            for shared in range(length + 1)
        ):
            return length
    return None


def alias_table(design: Design) -> pd.DataFrame:
    """A row for each main effect or two-factor interaction and each effect that it is confounded with.

    The columns are `effect`, `alias` and `correlation`, which is ±1 where the two cannot be told apart.
    Numbers count by their linear effect, and choices only if they have two options. Three-factor aliases
    are listed for up to 8 factors; above 40 factors, only the aliases of main effects are.
    """
    blocks = {variable.name: coded(variable, design.points[variable.name]) for variable in design.space}
    mains = {name: block[:, 0] for name, block in blocks.items() if block.shape[1] == 1}
    sets = [each for order in range(1, 4 if len(mains) <= 8 else 3) for each in combinations(mains, order)]
    names = np.array([" × ".join(each) for each in sets])
    columns = np.array([math.prod(mains[name] for name in each) for each in sets], dtype=np.float32)
    columns = columns.reshape(len(sets), len(design))
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-3)
    listed = sum(len(each) <= (2 if len(mains) <= _MOST_ALIASED else 1) for each in sets)
    correlation = np.triu(columns[:listed] @ columns.T, 1).astype(float).round(3)
    effect, alias = np.nonzero(correlation)
    return pd.DataFrame({"effect": names[effect], "alias": names[alias], "correlation": correlation[effect, alias]})
