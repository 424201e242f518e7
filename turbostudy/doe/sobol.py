"""Variance-based sensitivity (Sobol' 2001), on Saltelli's sample.

A and B are independent designs. AB_i is A with variable i from B, and BA_i is B with variable i from A.
The estimators are products of the changes f(AB_i) - f(A) and f(BA_j) - f(B), so a variable with no effect
gets exactly zero (Azzini, Mara and Rosati 2021). Sampling errors come from 16 stretches of the sequence.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Design, Function, numbered
from turbostudy.doe.distributions import Scatter
from turbostudy.doe.intervals import ModelError, batch_ratio, share_interval
from turbostudy.doe.sequences import sobol_sequence
from turbostudy.doe.sizes import check_size
from turbostudy.doe.space import Space
from turbostudy.errors import InputError

CONVERGED = 0.05  # the largest sampling error of an index that counts as settled
_BATCHES = 16
_AT_ONCE = 4_000_000  # numbers given to a function in one call
_MOST_FAILED = 0.05


@dataclass(frozen=True, eq=False)
class SobolIndices:
    """Shares of the variance, each with 95 % limits.

    `indices` has a row a variable: `first` is what it explains alone, and `total` adds its interactions.
    `pairs` has a row for each two variables, largest first: `second` is what only the two together explain.
    """

    indices: pd.DataFrame  # first, first_low, first_high, total, total_low, total_high
    pairs: pd.DataFrame  # a, b, second, second_low, second_high
    variance: float
    sampling_error: float  # the largest 95 % half-width among `indices`, leaving out any model's error
    dropped: int  # base samples lost to failed runs

    @property
    def converged(self) -> bool:
        return self.sampling_error <= CONVERGED


def saltelli_design(space: Space, samples: int = 1024, *, seed: Seed = None) -> Design:
    """samples × (2 × variables + 2) runs. A power of two is best, and a larger sample begins with a smaller."""
    check_size(samples * (2 * len(space) + 2), len(space), "use fewer samples")
    return Design("saltelli", space, numbered(space.decode(_crossed(_base(samples, len(space), seed)))))


def sobol_effects(design: Design, values: Any, *, error: ModelError | None = None) -> SobolIndices:
    """Indices from the results of a Saltelli design. A failed run (NaN) drops its base sample."""
    if design.kind != "saltelli":
        raise InputError(
            f"Sobol indices need a Saltelli design, not one of kind '{design.kind}'; fit a surrogate to the "
            "runs, and give its predict to sobol_indices"
        )
    return _estimate(design.match(values), design.space.names, error)


def sobol_indices(
    function: Function,
    space: Space | Scatter,
    samples: int = 2048,
    *,
    error: ModelError | None = None,
    seed: Seed = None,
) -> SobolIndices:
    """Indices of a cheap function of independent variables, which over a Space are uniform.

    Where the function is a model of another, `error` widens the intervals to hold the other's indices.
    """
    base = _base(samples, len(space), seed)
    parts = np.array_split(base, min(base.size * (len(space) + 1) // _AT_ONCE + 1, samples))
    values = [np.asarray(function(space.decode(_crossed(part))), dtype=float) for part in parts]
    return _estimate(np.concatenate(values), space.names, error)


def response_variance(values: Floats) -> float:
    """The variance that there is to share out, from values with few failures among them."""
    if (failed := np.mean(~np.isfinite(values))) > _MOST_FAILED:
        raise InputError(f"the response has no value in {failed:.0%} of the space, so its variance is undefined")
    known = values[np.isfinite(values)]
    if np.ptp(known) <= 1e-13 * np.abs(known).max():
        raise InputError("the response is constant, so there is no variance to share out")
    return float(known.var())


def _base(samples: int, variables: int, seed: Seed) -> Floats:
    """A beside B."""
    if samples < _BATCHES:
        raise InputError(f"samples = {samples} is too few to tell the sampling error; give {_BATCHES} or more")
    return sobol_sequence(samples, 2 * variables, seed=seed)


def _crossed(base: Floats) -> Floats:
    """For each base sample in turn: A, each AB_i, each BA_i, B."""
    a, b = np.split(base[:, None], 2, axis=2)
    variables = a.shape[2]
    swapped = np.eye(variables, dtype=bool)
    return np.hstack([a, np.where(swapped, b, a), np.where(swapped, a, b), b]).reshape(-1, variables)


def _estimate(values: Floats, names: list[str], error: ModelError | None) -> SobolIndices:
    variance = response_variance(values)
    table = values.reshape(-1, 2 * len(names) + 2)
    whole = table[np.isfinite(table).all(axis=1)]
    if len(whole) < _BATCHES:
        raise InputError(f"only {len(whole)} base samples have all of their results, and {_BATCHES} are needed")
    products, squares, spreads = [], [], []
    for batch in np.array_split(whole, _BATCHES):
        a, ab, ba, b = np.split(batch, [1, len(names) + 1, -1], axis=1)
        products.append((ab - a).T @ (ba - b))
        squares.append(((ab - a) ** 2 + (ba - b) ** 2).sum(axis=0))
        spreads.append(((a - b) ** 2 + (ab - ba) ** 2).sum(axis=0))  # each term averages four variances
    crossed, spread = np.array(products), np.array(spreads)
    if not spread.any(axis=0).all():
        raise InputError("the response is constant over nearly all of the space; take more samples")
    i, j = np.triu_indices(len(names), 1)
    estimates = {
        "first": batch_ratio(-2 * crossed.diagonal(axis1=1, axis2=2), spread),
        "total": batch_ratio(np.array(squares), spread),
        "second": batch_ratio(4 * (crossed[:, i, j] + crossed[:, j, i]), spread[:, i] + spread[:, j]),
    }
    columns = {}
    for key, (shares, margins) in estimates.items():
        low, high = share_interval(shares, margins, variance, error, alone=key == "first")
        columns[key] = {key: np.clip(shares, 0, 1) + 0.0, f"{key}_low": low, f"{key}_high": high}
    ceiling = columns["total"]["total_high"]  # no part of a variable's share exceeds the whole
    for key, most in (("first", ceiling), ("second", np.minimum(ceiling[i], ceiling[j]))):
        columns[key] = {name: np.minimum(values, most) for name, values in columns[key].items()}
    pairs = pd.DataFrame({"a": np.take(names, i), "b": np.take(names, j)} | columns["second"])
    return SobolIndices(
        indices=pd.DataFrame(columns["first"] | columns["total"], index=names),
        pairs=pairs.sort_values("second", ascending=False, kind="stable", ignore_index=True),
        variance=variance,
        sampling_error=float(np.max([estimates["first"][1], estimates["total"][1]])),
        dropped=len(table) - len(whole),
    )
