"""Where the solver gives a result: a Gaussian-process classifier (Rasmussen and Williams 2006, algorithm 3.1).

A regression on 0 and 1 blurs the edge of a failing region, and the best designs often lie on that edge.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, log_expit

from turbostudy.arrays import Floats, Mask
from turbostudy.surrogates.kernels import squared_distances, squared_exponential

_MOST_ROWS = 300
_LENGTHS = (0.12, 0.3, 1.0)  # times the root of the number of features
_VARIANCES = (1.0, 1e4)  # of the log odds: failures that come by chance, and those with a sharp edge


class _Fit(NamedTuple):
    evidence: float
    scales: Floats
    variance: float
    weights: Floats


class Survival:
    """Twice the log probability that a design runs: a failure, unlike a missed limit, teaches the models nothing."""

    def __init__(self, features: Floats, failed: Mask) -> None:
        self._rows, self._signs = features[-_MOST_ROWS:] - 0.5, 1.0 - 2.0 * failed[-_MOST_ROWS:]
        # Each failure in a row sends the next run further from the edge.
        self._caution = 3 * float(np.cumprod(failed[::-1]).sum())
        even = np.full(features.shape[1], 1 / np.sqrt(features.shape[1]))
        fits = [self._fit(even / length, variance) for length, variance in product(_LENGTHS, _VARIANCES)]
        self._best = max(fits, key=lambda fit: fit.evidence)
        for _ in range(2):  # failures seldom depend on every variable
            refit = self._fit(self._by_relevance(self._best), self._best.variance)
            self._best = max(self._best, refit, key=lambda fit: fit.evidence)

    def __call__(self, features: Floats) -> Floats:
        best = self._best
        return 2 * log_expit(
            self._covariance(features - 0.5, best.scales, best.variance) @ best.weights - self._caution
        )

    def _covariance(self, rows: Floats, scales: Floats, variance: float) -> Floats:
        a, b = rows * scales, self._rows * scales
        return variance * (1 + squared_exponential(squared_distances(a, b))[0] + a @ b.T / (scales @ scales) * 4)

    def _fit(self, scales: Floats, variance: float) -> _Fit:
        """Newton steps to the most probable log odds, and Laplace's approximation to the evidence."""
        covariance, signs = self._covariance(self._rows, scales, variance), self._signs
        odds = np.zeros(len(signs))
        for _ in range(20):
            root = np.sqrt(expit(odds) * expit(-odds))
            factor = cho_factor(np.eye(len(odds)) + root[:, None] * covariance * root, check_finite=False)
            target = root**2 * odds + signs * expit(-signs * odds)
            weights = target - root * cho_solve(factor, root * (covariance @ target), check_finite=False)
            odds, before = covariance @ weights, odds
            if np.abs(odds - before).max() < 0.1:
                break
        evidence = log_expit(signs * odds).sum() - 0.5 * weights @ odds - np.log(factor[0].diagonal()).sum()
        return _Fit(float(evidence), scales, variance, weights)

    def _by_relevance(self, fit: _Fit) -> Floats:
        """The scales, shared out by how steeply the log odds change along each feature at the deciding runs."""
        deciding = self._rows[np.argsort(-np.abs(fit.weights))[:20]]
        moved = deciding + 0.01 * np.vstack([np.zeros(len(fit.scales)), np.eye(len(fit.scales))])[:, None]
        odds = (self._covariance(np.concatenate(moved), fit.scales, fit.variance) @ fit.weights).reshape(len(moved), -1)
        slopes = np.linalg.norm(odds[1:] - odds[0], axis=1) + 1e-12
        return slopes * np.linalg.norm(fit.scales) / np.linalg.norm(slopes)
