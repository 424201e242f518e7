"""Gaussian-process regression (Kriging) with a length scale an input, a trend and learned noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Surrogate, require_option
from turbostudy.surrogates.kernels import KERNELS, squared_distances
from turbostudy.surrogates.likelihood import Factors, factorise, negative_log_likelihood
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.triangular import solve_lower

TRENDS = ("constant", "linear")
MAX_ROWS = 10_000
_WARM_START_ROWS = (250, 700)  # the search runs on these many rows first
_MOST_SEARCHED_ROWS = 2000


def _basis(features: Floats, trend: str) -> Floats:
    ones = np.ones((len(features), 1))
    return np.hstack([ones, features - 0.5]) if trend == "linear" else ones


@stored("kriging")
@dataclass(frozen=True)
class Kriging:
    features: Floats
    y: Floats
    kernel: str
    trend: str
    length_scales: Floats
    nugget: float
    evidence: float  # the log posterior of the hyper-parameters, up to a constant

    def _correlation(self, a: Floats, b: Floats) -> Floats:
        return KERNELS[self.kernel](squared_distances(a / self.length_scales, b / self.length_scales))[0]

    @cached_property
    def _fit(self) -> Factors:
        correlation = self._correlation(self.features, self.features)
        return factorise(correlation, self.nugget, _basis(self.features, self.trend), self.y - self.y.mean())

    def _mean(self, features: Floats, cross: Floats) -> Floats:
        return self.y.mean() + _basis(features, self.trend) @ self._fit.coefficients + cross @ self._fit.weights

    def mean(self, features: Floats) -> Floats:
        return self._mean(features, self._correlation(features, self.features))

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        fit = self._fit
        cross = self._correlation(features, self.features)
        explained = solve_lower(fit.cholesky, cross.T)
        trend_gap = _basis(features, self.trend).T - fit.whitened_basis.T @ explained
        added = solve_lower(fit.trend_cholesky, trend_gap)
        variance = fit.variance * np.maximum(1 - (explained**2).sum(axis=0) + (added**2).sum(axis=0), 0)
        joint = None
        if covariance:
            joint = fit.variance * (self._correlation(features, features) - explained.T @ explained + added.T @ added)
        noise = np.full(len(features), fit.variance * self.nugget)
        return Posterior(self._mean(features, cross), variance, noise, joint)


def fit_kriging(features: Floats, y: Floats, kernel: str, trend: str) -> Kriging:
    """Maximise the likelihood times a broad log-normal prior on the length scales and the nugget."""
    rows, width = features.shape
    if rows > MAX_ROWS:
        raise InputError(f"a Gaussian process takes up to {MAX_ROWS:,} rows, not {rows:,}")
    standard = (y - y.mean()) / (y.std() or 1.0)
    centre = np.append(np.full(width, np.log(0.6 * np.sqrt(width))), np.log(1e-4))
    spread = np.append(np.full(width, 1.5), 5.0)
    bounds = [(np.log(0.01), np.log(1e3))] * width + [(np.log(1e-9), np.log(1e2))]

    def objective(parameters: Floats, subset: Ints) -> tuple[float, Floats]:
        x = features[subset]
        value, gradient = negative_log_likelihood(parameters, x, _basis(x, trend), standard[subset], kernel)
        offset = (parameters - centre) / spread
        return (value + 0.5 * offset @ offset) / len(subset), (gradient + offset / spread) / len(subset)

    order = np.random.default_rng(0).permutation(rows)
    sizes = [size for size in _WARM_START_ROWS if 1.3 * size < rows] + [min(rows, _MOST_SEARCHED_ROWS)]
    parameters = np.append(centre[:-1], np.log(1e-2))
    for size, calls in zip(sizes, (80, 25, 12), strict=False):
        options = {"maxfun": calls, "ftol": 1e-5}
        found = minimize(objective, parameters, (order[:size],), "L-BFGS-B", True, bounds=bounds, options=options)
        parameters = found.x
    scales = np.exp(parameters)
    return Kriging(features, y, kernel, trend, scales[:-1], float(scales[-1]), -float(found.fun) * sizes[-1])


class GaussianProcess(Surrogate):
    """`kernel` is "matern52" or "squared_exponential"; `trend` is "constant" or "linear"."""

    def __init__(self, *, kernel: str = "matern52", trend: str = "constant") -> None:
        self.kernel = kernel
        self.trend = trend

    def check_options(self) -> None:
        require_option("kernel", self.kernel, KERNELS)
        require_option("trend", self.trend, TRENDS)

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Kriging:
        return fit_kriging(features, y, self.kernel, self.trend)
