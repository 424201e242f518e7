"""The restricted likelihood of a Gaussian process, and its gradient (Rasmussen and Williams 2006, ch. 5).

n rows, d features, p trend terms
z   (n, d)  features divided by their length scales
K   (n, n)  correlations, plus the nugget (noise over signal variance) on the diagonal
H   (n, p)  the trend's basis; its coefficients and the signal variance are solved for, not searched
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cho_solve, lapack, solve_triangular

from turbostudy.arrays import Floats
from turbostudy.surrogates.kernels import KERNELS, squared_distances


@dataclass(frozen=True)
class Factors:
    """K factorised, with the generalised least-squares fit of the trend."""

    cholesky: Floats  # L, with L Lᵀ = K
    whitened_basis: Floats  # L⁻¹H
    trend_cholesky: Floats  # of HᵀK⁻¹H
    coefficients: Floats
    weights: Floats  # α = K⁻¹(y - H coefficients)
    variance: float
    freedom: int


def factorise(correlation: Floats, nugget: float, basis: Floats, y: Floats) -> Factors:
    matrix = correlation.copy()
    matrix.flat[:: len(y) + 1] += nugget
    cholesky, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the correlation matrix is not positive definite")
    whitened = lapack.dtrtrs(cholesky, np.column_stack([basis, y]), lower=True)[0]
    whitened_basis, whitened_y = whitened[:, :-1], whitened[:, -1]
    trend_cholesky = np.linalg.cholesky(whitened_basis.T @ whitened_basis + 1e-10 * np.eye(basis.shape[1]))
    coefficients = cho_solve((trend_cholesky, True), whitened_basis.T @ whitened_y, check_finite=False)
    residual = whitened_y - whitened_basis @ coefficients
    weights = lapack.dtrtrs(cholesky, residual, lower=True, trans=1)[0]
    freedom = max(len(y) - basis.shape[1], 1)
    variance = max(float(residual @ residual) / freedom, 1e-24)
    return Factors(cholesky, whitened_basis, trend_cholesky, coefficients, weights, variance, freedom)


def negative_log_likelihood(
    parameters: Floats, features: Floats, basis: Floats, y: Floats, kernel: str
) -> tuple[float, Floats]:
    """The value and gradient at `parameters`: the log length scales, then the log nugget."""
    z = features * np.exp(-parameters[:-1])
    nugget = float(np.exp(parameters[-1]))
    correlation, slope = KERNELS[kernel](squared_distances(z, z))
    fit = factorise(correlation, nugget, basis, y)
    log_determinants = np.log(fit.cholesky.diagonal()).sum() + np.log(fit.trend_cholesky.diagonal()).sum()
    value = 0.5 * fit.freedom * np.log(fit.variance) + log_determinants

    # The gradient is ½ sum(W ∘ dK), with W = K⁻¹ - K⁻¹H(HᵀK⁻¹H)⁻¹HᵀK⁻¹ - ααᵀ/σ² (lower triangle only).
    trend = solve_triangular(fit.trend_cholesky, fit.whitened_basis.T, lower=True, check_finite=False)
    low_rank = np.column_stack(
        [lapack.dtrtrs(fit.cholesky, trend.T, lower=True, trans=1)[0], fit.weights / np.sqrt(fit.variance)]
    )
    w = lapack.dpotri(fit.cholesky, lower=True, overwrite_c=True)[0]
    w = blas.dsyrk(-1.0, low_rank, beta=1.0, c=w, lower=True, overwrite_c=True)
    by_nugget = 0.5 * nugget * w.trace()
    w *= slope.T
    products = blas.dsymm(1.0, w, np.column_stack([z, np.ones(len(z))]), lower=True)
    by_length = products[:, -1] @ z**2 - (z * products[:, :-1]).sum(axis=0)
    return float(value), np.append(by_length, by_nugget)
