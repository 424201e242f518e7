"""Carrying scatter in the inputs through to a response."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import stats

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Function
from turbostudy.doe.sequences import sobol_sequence
from turbostudy.errors import InputError

STDS_IN_TOLERANCE = {"normal": 3.0, "lognormal": 3.0, "uniform": 3**0.5, "triangular": 6**0.5}


def toleranced(distribution: str, mean: float, tolerance: float) -> Any:
    """A frozen distribution of scipy.stats. `tolerance` is its half-width, or 3 standard deviations if it has none."""

    std = tolerance / STDS_IN_TOLERANCE[distribution]
    if distribution == "normal":
        return stats.norm(mean, std)
    if distribution == "uniform":
        return stats.uniform(mean - tolerance, 2 * tolerance)
    if distribution == "triangular":
        return stats.triang(0.5, mean - tolerance, 2 * tolerance)
    if mean <= 0:
        raise InputError(f"a lognormal distribution needs a centre above 0, not {mean:g}")
    spread = 1 + (std / mean) ** 2
    return stats.lognorm(np.sqrt(np.log(spread)), scale=mean / np.sqrt(spread))


@dataclass(frozen=True, eq=False)
class Scatter:
    """Independent inputs, each a frozen distribution of scipy.stats, and the values of the other inputs."""

    distributions: Mapping[str, Any]
    fixed: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.distributions)

    @property
    def names(self) -> list[str]:
        return list(self.distributions)

    def decode(self, unit: Floats) -> pd.DataFrame:
        """The designs at these quantiles, (points, distributions)."""
        quantiles = zip(self.distributions.items(), np.clip(unit, 1e-9, 1 - 1e-9).T, strict=True)
        return pd.DataFrame({**self.fixed, **{name: each.ppf(column) for (name, each), column in quantiles}})

    def sample(self, count: int, *, seed: Seed = None) -> pd.DataFrame:
        return self.decode(sobol_sequence(count, len(self), seed=seed))


@dataclass(frozen=True, eq=False)
class Spread:
    """A response's distribution. 95 % of it lies from `low` to `high`."""

    mean: float
    std: float
    low: float
    median: float
    high: float
    failed: float  # the share of the sample that has no value, which the rest leaves out
    values: Floats = field(repr=False)

    @classmethod
    def of(cls, values: Any) -> Spread:
        values = np.asarray(values, dtype=float)
        known = values[np.isfinite(values)]
        if not len(known):
            raise InputError("the response has no value anywhere in the sample")
        low, median, high = np.quantile(known, [0.025, 0.5, 0.975]).tolist()
        return cls(float(known.mean()), float(known.std()), low, median, high, 1 - len(known) / len(values), known)


def propagate(function: Function, scatter: Scatter, samples: int = 4096, *, seed: Seed = None) -> Spread:
    """The distribution of a cheap function of scattered inputs. `sobol_indices` says which input causes it."""
    return Spread.of(function(scatter.sample(samples, seed=seed)))
