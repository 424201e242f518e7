"""Sensitivity where the inputs move together, as they do in most measured tables.

Sobol indices would ask a model about combinations that never occur. Shapley effects (Owen 2014; Song,
Nelson and Staum 2016) share the variance fairly among inputs that are drawn as they occur: here, from a
Gaussian copula with the table's own marginals.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr, ndtri

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Function
from turbostudy.doe.intervals import ModelError, batch_ratio, share_interval
from turbostudy.doe.sequences import sobol_sequence
from turbostudy.doe.sobol import response_variance

_DEPENDENT = 0.1  # the share of an input's variance that others must explain
_FALSE_ALARMS = 0.001  # the chance that independent inputs are taken for dependent ones
_BATCHES = 16


@dataclass(frozen=True)
class Dependence:
    """The input that the others foretell best, and the one of them that does most of it."""

    variable: str
    partner: str
    correlation: float  # the multiple correlation, on ranks
    curved: bool  # much of it is a rise and fall, which a Gaussian copula does not carry


def _scores(inputs: pd.DataFrame) -> pd.DataFrame:
    """Standardised normal scores of the inputs that vary."""
    codes = inputs.apply(lambda column: pd.factorize(column, sort=True)[0])
    scores = ndtri((codes.loc[:, codes.any()].rank() - 0.5) / len(codes))
    return (scores - scores.mean()) / scores.std(ddof=0)


def dependence(inputs: pd.DataFrame) -> Dependence | None:
    """The strongest dependence among the columns that is both large and beyond chance, if there is one."""
    scores = _scores(inputs.drop_duplicates())
    z, (rows, width) = scores.to_numpy(), scores.shape
    if width < 2 or rows < 5:
        return None
    straight = (z.T @ z / rows) ** 2
    bends = np.abs(z) - np.abs(z).mean(axis=0)
    bends -= z * (z * bends).mean(axis=0)
    bent = (z.T @ bends / rows / np.maximum(bends.std(axis=0), 1e-6)) ** 2
    np.fill_diagonal(straight, 0)
    np.fill_diagonal(bent, 0)
    jointly = 1 - 1 / np.diag(np.linalg.inv(z.T @ z / rows + 1e-9 * np.eye(width)))
    found = []
    for explained, terms, tests, curved in (
        (straight.max(axis=1), 1, width * (width - 1) / 2, False),
        (jointly, width - 1, width, False),
        ((straight + bent).max(axis=1), 2, width * (width - 1), True),
    ):
        variable, spare = int(explained.argmax()), rows - terms - 1
        share = float(np.clip(explained[variable], 0, 1 - 1e-12))
        if spare > 1 and fdtrc(terms, spare, share / (1 - share) * spare / terms) < _FALSE_ALARMS / tests:
            partner = int((straight + curved * bent)[variable].argmax())
            curved = curved and bent[variable, partner] > max(straight[variable, partner], _DEPENDENT)
            found.append((1 - (1 - share) * (rows - 1) / spare, variable, partner, bool(curved)))
    if not found or max(found)[0] < _DEPENDENT:
        return None
    share, variable, partner, curved = max(found)
    return Dependence(scores.columns[variable], scores.columns[partner], share**0.5, curved)


class Copula:
    """Draws rows like a table's: each column takes only its own values, with the table's rank correlations."""

    def __init__(self, inputs: pd.DataFrame) -> None:
        self._sorted = {name: column.sort_values().array for name, column in inputs.items()}
        found = _scores(inputs).corr().reindex(index=inputs.columns, columns=inputs.columns).fillna(0).to_numpy()
        self.correlation = np.where(np.eye(len(found), dtype=bool), 1, found * (1 - 1e-6))

    def decode(self, scores: Floats) -> pd.DataFrame:
        """The rows at these normal scores."""
        columns: dict[str, Any] = {}
        for (name, values), share in zip(self._sorted.items(), ndtr(scores).T, strict=True):
            columns[name] = values[np.minimum((share * len(values)).astype(int), len(values) - 1)]
        return pd.DataFrame(columns)

    def sample(self, count: int, *, seed: Seed = None) -> pd.DataFrame:
        draws = np.random.default_rng(seed).standard_normal((count, len(self.correlation)))
        return self.decode(draws @ np.linalg.cholesky(self.correlation).T)


def shapley_effects(
    function: Function, inputs: pd.DataFrame, samples: int = 4096, *, error: ModelError | None = None, seed: Seed = None
) -> pd.DataFrame:
    """A row a column of `inputs`: its share of the variance as `effect`, with 95 % limits. They add up to 1.

    An input that only follows an influential one gets a share too. Each sample takes the inputs in a random
    order, and turns one row into another by keeping more and more of them and redrawing the rest given
    those; the input at each step is credited with how much nearer it brings the response (Goda 2021).
    """
    copula, width = Copula(inputs), inputs.shape[1]
    rng = np.random.default_rng(seed)
    unit = np.clip(sobol_sequence(max(samples, _BATCHES), 3 * width, seed=rng), 1e-9, 1 - 1e-9)
    credits, seen = [], []
    for batch in np.array_split(unit, _BATCHES):
        order = batch[:, 2 * width :].argsort(axis=1)
        kept, redrawn = (np.take_along_axis(ndtri(batch[:, start:]), order, axis=1) for start in (0, width))
        root = np.linalg.cholesky(copula.correlation[order[:, :, None], order[:, None, :]])
        innovations = np.where(np.tri(width + 1, width, -1, dtype=bool), kept[:, None], redrawn[:, None])
        places = order.argsort(axis=1)
        scores = np.take_along_axis(innovations @ root.transpose(0, 2, 1), places[:, None], axis=2)
        values = np.asarray(function(copula.decode(scores.reshape(-1, width))), dtype=float).reshape(len(batch), -1)
        gains = -np.diff((values - values[:, -1:]) ** 2, axis=1)
        credits.append(np.take_along_axis(gains, places, axis=1)[np.isfinite(gains).all(axis=1)].sum(axis=0))
        seen.append(values[:, 0])
    variance = response_variance(np.concatenate(seen))
    shares, margins = batch_ratio(np.array(credits), np.sum(credits, axis=1, keepdims=True))
    low, high = share_interval(shares, margins, variance, error)
    return pd.DataFrame({"effect": np.clip(shares, 0, 1), "effect_low": low, "effect_high": high}, index=inputs.columns)
