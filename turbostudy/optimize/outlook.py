"""What is expected of untried designs: their costs, and their chance of running and meeting every limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from scipy.special import log_ndtr

from turbostudy.arrays import Floats
from turbostudy.expressions import Columns
from turbostudy.optimize.belief import Belief, Corrected, Features, Warp
from turbostudy.optimize.proposer import History

FEWEST_RUNS = 3
_LEAST_AGREEMENT = 0.5  # the correlation with the fine runs below which a coarse model is ignored


class Outlook(Protocol):
    """Normal beliefs, each on its own warped scale, about a goal's costs and then its limits' quantities."""

    @property
    def warps(self) -> Sequence[Warp]: ...

    def __call__(self, designs: Columns, wanted: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """Means and standard deviations, each (quantities, designs), of all quantities or the `wanted` ones."""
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
            known, roughly = np.isfinite(y), np.isfinite(rough)
            if roughly.sum() >= FEWEST_RUNS and np.ptp(rough[roughly]) > 0 and np.ptp(y[known]) > 0:
                estimate = Belief.fit(coarse_x[roughly], rough[roughly], ratios)
                with np.errstate(invalid="ignore", divide="ignore"):
                    agreement = np.corrcoef(estimate.expected(x[known]), y[known])[0, 1]
                if abs(agreement) > _LEAST_AGREEMENT:
                    each.append(Corrected.fit(x[known], y[known], ratios, estimate))
                    continue
            each.append(Belief.fit(x[known], y[known], ratios))
        return cls(features, each)

    @property
    def warps(self) -> list[Warp]:
        return [belief.warp for belief in self.each]

    def __call__(self, designs: Columns, wanted: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        x = self.features(designs)
        means, stds = zip(*(self.each[index](x) for index in wanted or range(len(self.each))), strict=True)
        return np.array(means), np.array(stds)

    def expecting(self, designs: Columns) -> Self:
        x = self.features(designs)
        return replace(self, each=[belief.expecting(x) for belief in self.each])

    def coarse_share(self, design: Columns, wanted: Sequence[int] | None = None) -> float:
        """The share that a coarse run at this design would take off the summed variance of the `wanted` quantities."""
        x, beliefs = self.features(design), [self.each[index] for index in wanted or range(len(self.each))]
        removed = sum(each.parts(x)[1].item() ** 2 for each in beliefs if isinstance(each, Corrected))
        return removed / sum(each(x)[1].item() ** 2 for each in beliefs)


def log_chance_within(low: float, high: float, mean: Floats, std: Floats) -> Floats:
    """The log probability that a normal value is between two bounds, accurate far into the tails."""
    if not np.isfinite(low) or not np.isfinite(high):
        return log_ndtr(((high - mean) if np.isfinite(high) else (mean - low)) / std)
    outside, half = np.abs(mean - (low + high) / 2), (high - low) / 2
    near, far = log_ndtr((half - outside) / std), log_ndtr((-half - outside) / std)
    return near + np.log(-np.expm1(np.minimum(far - near, -1e-12)))
