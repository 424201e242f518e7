"""What is expected of untried designs: their costs, and their chance of running and meeting every limit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from scipy.special import log_ndtr

from turbostudy.arrays import Floats, Mask
from turbostudy.expressions import Columns
from turbostudy.optimize.belief import Belief, Corrected, Features, Warp
from turbostudy.optimize.proposer import History

FEWEST_RUNS = 3


class Outlook(Protocol):
    """Normal beliefs, each on its own warped scale, about a goal's costs and then its limits' quantities."""

    @property
    def warps(self) -> Sequence[Warp]: ...

    def __call__(self, designs: Columns) -> tuple[Floats, Floats]:
        """Means and standard deviations, each (quantities, designs)."""
        ...

    def expecting(self, designs: Columns) -> Self:
        """With no doubt left where these designs are being run."""
        ...


@dataclass(frozen=True)
class Beliefs:
    """The outlook from one Gaussian process a quantity."""

    features: Features
    each: Sequence[Belief | Corrected]

    @classmethod
    def fit(cls, history: History, values: Callable[[History], Floats]) -> Self:
        """`values` gives a history's (runs, quantities), NaN where unknown."""
        features, coarse = Features(history.space), history.coarse
        x, ratios = features(history.designs), features.log_ratios
        coarse_x = x[:0] if coarse is None else features(coarse.designs)
        each: list[Belief | Corrected] = []
        for index, y in enumerate(values(history).T):
            rough = y[:0] if coarse is None else values(coarse)[:, index]
            known, roughly = _usable(x, y), _usable(coarse_x, rough)
            if roughly.sum() >= FEWEST_RUNS and np.ptp(rough[roughly]) > 0:
                each.append(
                    Corrected.fit(x[known], y[known], ratios, Belief.fit(coarse_x[roughly], rough[roughly], ratios))
                )
            else:
                each.append(Belief.fit(x[known], y[known], ratios))
        return cls(features, each)

    @property
    def warps(self) -> list[Warp]:
        return [belief.warp for belief in self.each]

    def __call__(self, designs: Columns) -> tuple[Floats, Floats]:
        x = self.features(designs)
        means, stds = zip(*(belief(x) for belief in self.each), strict=True)
        return np.array(means), np.array(stds)

    def expecting(self, designs: Columns) -> Self:
        x = self.features(designs)
        return replace(self, each=[belief.expecting(x) for belief in self.each])


def _usable(features: Floats, y: Floats) -> Mask:
    return np.isfinite(y)


def log_chance_within(low: float, high: float, mean: Floats, std: Floats) -> Floats:
    """The log probability that a normal value is between two bounds, accurate far into the tails."""
    if not np.isfinite(low) or not np.isfinite(high):
        return log_ndtr(((high - mean) if np.isfinite(high) else (mean - low)) / std)
    outside, half = np.abs(mean - (low + high) / 2), (high - low) / 2
    near, far = log_ndtr((half - outside) / std), log_ndtr((-half - outside) / std)
    return near + np.log(-np.expm1(np.minimum(far - near, -1e-12)))


class Survival:
    """The log probability that the solver gives a result."""

    def __init__(self, features: Features, history: History) -> None:
        self._features, self._belief = features, None
        finished, failed = ~history.having("pending"), history.having("failed")
        if failed.any():
            self._belief = Belief.fit(
                features(history.runs)[finished], 1.0 * failed[finished], features.log_ratios, "plain"
            )

    def __call__(self, designs: Columns) -> Floats | float:
        if self._belief is None:
            return 0.0
        return log_chance_within(-np.inf, 0.5, *self._belief(self._features(designs)))
