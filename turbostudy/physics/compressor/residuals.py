"""What the refitted correlations leave unexplained, as a Gaussian process that fades to zero away from the data.

Its length scales are fixed at differences that matter physically. Fitted ones carry a stage's peculiarities to
others, and predict unseen machines worse than no residual at all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from turbostudy.arrays import Floats
from turbostudy.physics.compressor.records import Records
from turbostudy.surrogates.kernels import squared_distances

FEATURE_COUNT = 9
_SIGNAL_SHARE = 0.5  # of the residuals' variance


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


@dataclass(frozen=True, eq=False)
class Residuals:
    features: Floats  # (elements, features)
    weights: Floats  # (elements, 2): deviation and loss
    scatter: Floats  # (2,): the rms of the residuals

    @classmethod
    def fit(cls, elements: Records, residuals: Floats) -> "Residuals":
        blank = cls(_features(elements).round(3), residuals, np.sqrt(np.mean(residuals**2, axis=0)))
        return cls(blank.features, cho_solve((blank._factor, True), residuals), blank.scatter)

    @cached_property
    def _factor(self) -> Floats:
        noise = (1 - _SIGNAL_SHARE) / _SIGNAL_SHARE * np.eye(len(self.features))
        return cholesky(_correlation(self.features, self.features) + noise, lower=True)

    def mean(self, elements: Records) -> Floats:
        return _correlation(_features(elements), self.features) @ self.weights

    def familiarity(self, elements: Records) -> Floats:
        """The share of the process's variance that the data explain at each element: 0 far from them."""
        explained = solve_triangular(self._factor, _correlation(self.features, _features(elements)), lower=True)
        return (explained**2).sum(axis=0)

    def std(self, elements: Records) -> Floats:
        """(elements, 2): of a new measurement about the mean."""
        return np.sqrt(1 - _SIGNAL_SHARE * self.familiarity(elements))[:, None] * self.scatter
