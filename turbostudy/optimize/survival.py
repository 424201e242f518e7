"""Where the solver gives a result: a Gaussian-process classifier (Rasmussen and Williams 2006, section 3.6).

A regression on 0 and 1 blurs the edge of a failing region, and the best designs often lie on that edge. Expectation
propagation keeps it sharp, and is sure only near runs, so that a search cannot slip through where it knows nothing.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import log_ndtr

from turbostudy.arrays import Floats, Mask
from turbostudy.surrogates.kernels import matern52, squared_distances

_MOST_ROWS = 300
_LENGTHS = (0.2, 0.8)  # times the root of the number of features
_VARIANCES = (0.5, 1e3)  # of the latent value: failures that come by chance, and those with a sharp edge
_CONSTANT = 0.3  # the variance of the overall level, beside 1 for the smooth part
_RECENT = 8


class _Fit(NamedTuple):
    score: float  # the log probability of each run's outcome given the others, summed
    scales: Floats
    variance: float
    weights: Floats
    whitener: Floats  # turns covariances with the runs into the part of a deviation that they explain


class Survival:
    """The log probability that a design runs, times a weight that grows while runs keep failing."""

    def __init__(self, features: Floats, failed: Mask) -> None:
        self._rows, self._signs = features[-_MOST_ROWS:] - 0.5, 1.0 - 2.0 * failed[-_MOST_ROWS:]
        # A failure, unlike a missed limit, teaches the models nothing.
        self._caution = 0.8 * 1.7 ** failed[-_RECENT:].sum()
        even = np.full(features.shape[1], 1 / np.sqrt(features.shape[1]))
        fits = [self._fit(even / length, variance) for length, variance in product(_LENGTHS, _VARIANCES)]
        self._best = max(fits, key=lambda fit: fit.score)
        for _ in range(2):  # failures seldom depend on every variable
            refit = self._fit(self._by_relevance(self._best), self._best.variance)
            if refit.score < self._best.score + 1:
                break
            self._best = refit

    def __call__(self, features: Floats) -> Floats:
        best, rows = self._best, features - 0.5
        cross = best.variance * _correlation(rows, self._rows, best.scales)
        prior = best.variance * (_CONSTANT + 1 + 4 * rows**2 @ best.scales**2 / (best.scales @ best.scales))
        doubt = np.maximum(prior - ((cross @ best.whitener.T) ** 2).sum(axis=1), 0)
        return self._caution * log_ndtr(cross @ best.weights / np.sqrt(1 + doubt))

    def _fit(self, scales: Floats, variance: float) -> _Fit:
        """Each run's likelihood is replaced by a normal one, given as its precision and precision times mean."""
        prior, signs = variance * _correlation(self._rows, self._rows, scales), self._signs
        precision, pull = np.zeros((2, len(signs)))
        mean, doubt = np.zeros(len(signs)), prior.diagonal()
        for _ in range(25):
            others = 1 / np.maximum(1 / doubt - precision, 1e-12)  # the variance at a run, given the other runs
            centre, spread = others * (mean / doubt - pull), np.sqrt(1 + others)
            chance = log_ndtr(z := signs * centre / spread)
            ratio = np.exp(-0.5 * z * z - chance) / np.sqrt(2 * np.pi)
            matched = others * (1 - others * ratio * (z + ratio) / spread**2)
            precision += 0.6 * (np.maximum(1 / matched - 1 / others, 1e-12) - precision)
            pull += 0.6 * ((centre + signs * others * ratio / spread) / matched - centre / others - pull)
            root = np.sqrt(precision)
            factor = cholesky(np.eye(len(signs)) + root[:, None] * prior * root, lower=True, check_finite=False)
            whitener = solve_triangular(factor, np.diag(root), lower=True, check_finite=False)
            weights = pull - whitener.T @ (whitener @ (prior @ pull))
            before, mean, doubt = mean, prior @ weights, prior.diagonal() - ((whitener @ prior) ** 2).sum(axis=0)
            if (np.abs(mean - before) < 0.03 * np.sqrt(doubt)).all():
                break
        return _Fit(float(chance.sum()), scales, variance, weights, whitener)

    def _by_relevance(self, fit: _Fit) -> Floats:
        """The scales, shared out by how steeply the latent value changes along each feature at the deciding runs."""
        deciding = self._rows[np.argsort(-np.abs(fit.weights))[:20]]
        moved = deciding + 0.01 * np.vstack([np.zeros(len(fit.scales)), np.eye(len(fit.scales))])[:, None]
        odds = (_correlation(np.concatenate(moved), self._rows, fit.scales) @ fit.weights).reshape(len(moved), -1)
        slopes = np.linalg.norm(odds[1:] - odds[0], axis=1) + 1e-12
        return slopes * np.linalg.norm(fit.scales) / np.linalg.norm(slopes)


def _correlation(a: Floats, b: Floats, scales: Floats) -> Floats:
    """A constant, a smooth part and a plane."""
    a, b = a * scales, b * scales
    return _CONSTANT + matern52(squared_distances(a, b))[0] + a @ b.T * 4 / (scales @ scales)
