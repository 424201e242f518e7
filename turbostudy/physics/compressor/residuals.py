"""What the refitted correlations leave unexplained, as a Gaussian process that fades to zero away from the data.

Its length scales are fixed at differences that matter physically. Fitted ones carry a stage's peculiarities to
others, and predict unseen machines worse than no residual at all.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled
from turbostudy.physics.compressor.records import Records
from turbostudy.surrogates.kernels import squared_distances

FEATURE_COUNT = 9
_SIGNAL_SHARE = 0.5  # of the residuals' variance
_FAR = 36.0  # a squared distance at which the correlation, 1.5e-8, is taken as none


def _features(e: Records) -> Floats:
    """Each in units of its length scale. None depends on the exit flow, which the residual itself moves."""
    return np.column_stack(
        [
            e["rotor"] / 0.1,
            e["span"].clip(0.05, 0.95) / 0.2,
            e["mach1"] / 0.25,
            (e["beta1"] - e["metal_in"]) / 5,
            e["metal_in"] / 4,
            (e["metal_in"] - e["metal_out"]) / 3,
            e["solidity"] / 0.12,
            np.log(e["chord"]) / 0.15,
            np.log(e["height"]) / 0.15,
        ]
    )


def _correlation(a: Floats, b: Floats) -> Floats:
    return np.exp(-0.5 * np.minimum(squared_distances(a, b), 100))  # exp is slow where it underflows


@compiled
def _add_near(distances: Floats, weights: Floats, mean: Floats) -> None:
    """Add correlations times `weights` to `mean`, from squared distances. Most pairs are far, and cost no exp."""
    for n in range(len(distances)):
        for m in range(len(weights)):
            if distances[n, m] < _FAR:
                correlation = math.exp(-0.5 * distances[n, m])
                mean[n, 0] += correlation * weights[m, 0]
                mean[n, 1] += correlation * weights[m, 1]


@dataclass(frozen=True, eq=False)
class Residuals:
    features: Floats  # (elements, features)
    weights: Floats  # (elements, 2): deviation and loss
    scatter: Floats  # (2,): the rms of the residuals

    @classmethod
    def fit(cls, elements: Records, residuals: Floats) -> Residuals:
        blank = cls(_features(elements).round(3), residuals, np.sqrt(np.mean(residuals**2, axis=0)))
        return cls(blank.features, cho_solve((blank._factor, True), residuals), blank.scatter)

    @cached_property
    def _factor(self) -> Floats:
        noise = (1 - _SIGNAL_SHARE) / _SIGNAL_SHARE * np.eye(len(self.features))
        return cholesky(_correlation(self.features, self.features) + noise, lower=True)

    @cached_property
    def _lifted(self) -> Floats:
        """Times (x, |x|², 1), it gives the squared distances from x in one product."""
        return np.vstack([-2 * self.features.T, np.ones(len(self.features)), (self.features**2).sum(axis=1)])

    def mean(self, elements: Records) -> Floats:
        x, mean = _features(elements), np.zeros((len(elements), 2))
        lifted = np.column_stack([x, (x**2).sum(axis=1), np.ones(len(x))])
        _add_near(lifted @ self._lifted, np.ascontiguousarray(self.weights), mean)
        return mean

    def familiarity(self, elements: Records) -> Floats:
        """The share of the process's variance that the data explain at each element: 0 far from them."""
        explained = solve_triangular(self._factor, _correlation(self.features, _features(elements)), lower=True)
        return (explained**2).sum(axis=0)

    def std(self, elements: Records) -> Floats:
        """(elements, 2): of a new measurement about the mean."""
        return np.sqrt(1 - _SIGNAL_SHARE * self.familiarity(elements))[:, None] * self.scatter
