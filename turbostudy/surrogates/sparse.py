"""A Gaussian process for many rows, through inducing points (FITC: Snelson and Ghahramani 2006).

Hyper-parameters come from the exact likelihood of a subset; every row then enters the posterior.
m inducing points; L Lᵀ = Kmm; A = L⁻¹Kmn over each row's own standard deviation; R Rᵀ = I + A Aᵀ.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, cho_solve, lapack, solve_triangular

from turbostudy.arrays import Floats
from turbostudy.surrogates.calibration import inflation
from turbostudy.surrogates.covariance import Covariance, Embedding
from turbostudy.surrogates.kriging import Kriging
from turbostudy.surrogates.likelihood import factorise
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.triangular import solve_lower
from turbostudy.surrogates.warps import ResponseScale

MOST_EXACT_ROWS = 3000
INDUCING_POINTS = 1500
_CANDIDATES = 3000
_NEGLIGIBLE = 0.02  # of the noise: the variance that the inducing points may leave unexplained at a candidate
_CHUNK_ROWS = 2000


@stored("sparse_kriging")
@dataclass(frozen=True)
class SparseKriging:
    inducing: Floats
    covariance: Covariance
    scale: ResponseScale
    level: float
    weights: Floats
    information: Floats  # R
    variance: float

    @cached_property
    def _rows(self) -> Embedding:
        return self.covariance.embed(self.inducing)

    @cached_property
    def _cholesky(self) -> Floats:
        return factorise(self.covariance(self._rows, self._rows), 0.0)

    def _latent_mean(self, new: Embedding) -> Floats:
        return self.level + self.covariance.times(new, self._rows, self.weights)

    def mean(self, features: Floats) -> Floats:
        return self.scale.restore(self._latent_mean(self.covariance.embed(features)))

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        new = self.covariance.embed(features)
        cross = self.covariance(new, self._rows)
        explained = solve_lower(self._cholesky, cross.T)
        doubt = solve_lower(self.information, explained)
        variance = np.maximum(self.covariance.diagonal(new) - (explained**2).sum(axis=0), 0) + (doubt**2).sum(axis=0)
        joint = None
        if covariance:
            joint = self.variance * (self.covariance(new, new) - explained.T @ explained + doubt.T @ doubt)
        noise = np.full(len(features), self.variance * self.covariance.noise_floor(self._rows))
        latent = Posterior(self.level + cross @ self.weights, self.variance * variance, noise, joint)
        return self.scale.restore_posterior(latent)

    def gradient(self, features: Floats) -> Floats:
        new = self.covariance.embed(features)
        slope = self.scale.slope(self._latent_mean(new))
        return slope[:, None] * self.covariance.gradient(new, self._rows, self.weights)


def sparsify(exact: Kriging, count: int) -> SparseKriging:
    """The sparse form of `exact`, whose rows must be in random order, with up to `count` inducing points."""
    covariance, features, g = exact.covariance, exact.features, exact.scale(exact.y)
    inducing = _most_informative(covariance, features[: max(_CANDIDATES, count)], count)
    rows = covariance.embed(inducing)
    cholesky, level = factorise(covariance(rows, rows), 0.0), float(g.mean())
    gram, projected = np.zeros_like(cholesky, order="F"), np.zeros(len(inducing))

    def whiten(chunk: slice) -> tuple[Floats, Floats]:
        """Some rows of A, and their responses in the same units."""
        new = covariance.embed(features[chunk])
        explained = solve_lower(cholesky, covariance(new, rows).T)
        unexplained = np.maximum(covariance.diagonal(new) - (explained**2).sum(axis=0), 0)
        spread = np.sqrt(unexplained + covariance.noise_floor(rows))
        return explained / spread, (g[chunk] - level) / spread

    for start in range(0, len(g), _CHUNK_ROWS):
        a, b = whiten(slice(start, start + _CHUNK_ROWS))
        gram = blas.dsyrk(1.0, a, beta=1.0, c=gram, lower=True, overwrite_c=True)
        projected += a @ b
    information = factorise(gram.T, 1.0)
    coefficients = cho_solve((information, True), projected)
    weights = solve_triangular(cholesky, coefficients, lower=True, trans=1)
    model = SparseKriging(inducing, covariance, exact.scale, level, weights, information, 1.0)

    # The variance is set by leave-one-out errors, on the last rows: the hyper-parameters have not seen them.
    a, b = whiten(slice(-_CHUNK_ROWS, None))
    kept = np.maximum(1 - (solve_lower(information, a) ** 2).sum(axis=0), 1e-6)
    errors = (b - coefficients @ a) / kept
    variance = max(float(np.mean(errors**2 * kept)), 1e-24)
    return replace(model, variance=variance * inflation(errors, variance / kept))


def _most_informative(covariance: Covariance, candidates: Floats, count: int) -> Floats:
    """Each in turn is the row that those before it explain least: a pivoted Cholesky factorisation."""
    rows = covariance.embed(candidates)
    enough = max(_NEGLIGIBLE * min(covariance.nugget, 1.0), 1e-12)
    _, pivots, rank, _ = lapack.dpstrf(covariance(rows, rows).T, tol=enough, lower=True, overwrite_a=True)
    return candidates[pivots[: min(count, rank)] - 1]
