"""The restricted likelihood of a Gaussian process, and its maximisation by Newton steps.

The curvature is the average information (Gilmour, Thompson and Cullis 1995), which costs little more than
the gradient. It cuts the steps to a dozen, and gives the evidence by Laplace's approximation.

n rows, p hyper-parameters; u, z and B as in covariance.py
K   (n, n)  the covariance, plus the nugget on the diagonal
P   (n, n)  K⁻¹, less its part along a constant; the constant and the signal variance σ² are solved for
α   (n,)    Py
V   (n, p)  dK α for each hyper-parameter
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from turbostudy.arrays import Floats
from turbostudy.surrogates.covariance import JITTER, Covariance
from turbostudy.surrogates.warps import ResponseScale

_LONGEST_STEP = 2.0


def factorise(matrix: Floats, nugget: float) -> Floats:
    """The lower Cholesky factor of matrix + nugget I, of which only the upper triangle is read.

    Where rounding has left it indefinite, as near-twin rows can, the jitter grows until it is not.
    """
    diagonal = matrix.diagonal().copy()
    for growth in (1, 1e2, 1e4, 1e6):
        matrix.flat[:: len(matrix) + 1] = diagonal + nugget + growth * JITTER * diagonal.sum()
        cholesky, failed = lapack.dpotrf(matrix.T, lower=True)
        if not failed:
            return cholesky
    raise np.linalg.LinAlgError("the covariance matrix is not positive definite")


def solve_level(cholesky: Floats, y: Floats) -> tuple[float, Floats, float, Floats]:
    """The constant by generalised least squares, α, σ², and L⁻¹1."""
    ones, whitened = lapack.dtrtrs(cholesky, np.array([np.ones(len(y)), y]).T, lower=True)[0].T
    level = float(ones @ whitened / (ones @ ones))
    residual = whitened - level * ones
    variance = max(float(residual @ residual) / max(len(y) - 1, 1), 1e-24)
    return level, lapack.dtrtrs(cholesky, residual, lower=True, trans=1)[0], variance, ones


class Likelihood:
    """Minus the log of likelihood times prior at one set of hyper-parameters; derivatives are found on demand.

    `y` runs from 0 to 1. With `noise`, its known standard deviation, σ² follows from the nugget.
    """

    def __init__(self, covariance: Covariance, features: Floats, y: Floats, noise: float | None = None) -> None:
        self.covariance, self.features, self.y, self.noise = covariance, features, y, noise
        form = covariance.form
        bend = float(covariance["bend"][0]) if form.warp_response else form.bend
        self.scale = ResponseScale(0.0, 1.0, bend, tamed=True)
        g, self._g_by_bend, self.factor = (
            self.scale.normalised(y) if self.scale.bend or form.warp_response else (y, y, 1.0)
        )
        self._rows = rows = covariance.embed(features)
        matrix, self._slopes, self._by_rough = covariance.correlation_parts(rows.z, rows.z)
        if covariance.amplitudes:
            blas.dsyrk(1.0, rows.basis.T, beta=1.0, c=matrix.T, trans=1, lower=True, overwrite_c=True)
        self._cholesky = factorise(matrix, covariance.nugget)
        _, self.weights, self._best_variance, self._ones = solve_level(self._cholesky, g)
        self.variance = self._best_variance if noise is None else noise**2 / covariance.nugget
        centre, precision, _, _ = form.prior
        self._pull = precision @ (covariance.parameters - centre)
        self.value = 0.5 * float(
            (len(y) - 1) * (np.log(self.variance) + self._best_variance / self.variance)
            + 2 * np.log(self._cholesky.diagonal()).sum()
            + np.log(self._ones @ self._ones)
            + self._pull @ (covariance.parameters - centre)
        )

    def at(self, parameters: Floats) -> Likelihood:
        return Likelihood(Covariance(self.covariance.form, parameters), self.features, self.y, self.noise)

    @cached_property
    def projection(self) -> Floats:
        """The lower triangle of P, with zeros above it."""
        along = lapack.dtrtrs(self._cholesky, self._ones, lower=True, trans=1)[0]
        inverse = lapack.dpotri(self._cholesky, lower=True, overwrite_c=True)[0]
        return blas.dsyr(-1 / (self._ones @ self._ones), along, a=inverse, lower=True, overwrite_a=True)

    @cached_property
    def _effects(self) -> tuple[Floats, Floats]:
        """V, and tr(P dK) for each hyper-parameter."""
        covariance, rows, p, alpha = self.covariance, self._rows, self.projection, self.weights
        form, slots, (n, d) = covariance.form, covariance.form.slots, rows.u.shape
        effects, traces = np.zeros((n, len(covariance.parameters))), np.zeros(len(covariance.parameters))

        def add(name: str, effect: Floats, trace: Floats | float) -> None:
            effects[:, slots[name]] += effect.reshape(n, -1)
            traces[slots[name]] += trace

        add("nugget", covariance.nugget * alpha, covariance.nugget * p.trace())
        for name, change in zip(("rough_share", "rough_rate"), self._by_rough, strict=False):
            add(name, change @ alpha, 2 * np.vdot(p.T, change) - p.diagonal() @ change.diagonal())
        if form.warp_response:
            add("bend", -2 * self._g_by_bend, 0)

        for name, columns, slope in zip(("lengths", "rough_lengths"), covariance.columns, self._slopes, strict=False):
            z = rows.z[:, columns]
            move = _mover(z, slope, p, alpha)
            add(name, *move(slice(d), -z[:, :d]))
            if form.warp:
                add("warps", *move(slice(d), rows.u_by_warp * np.exp(-covariance[name])))
            if directions := [slice(k, k + 1) for k in range(d, z.shape[1])]:
                moves = [move(each, rows.u) for each in directions]
                add("metric", np.hstack([each[0] for each in moves]), np.concatenate([each[1] for each in moves]))
            for k, each in enumerate(directions * form.warp):
                add("warps", *move(each, rows.u_by_warp * covariance.directions[:, k]))

        # Moving B by dB changes K by dB Bᵀ + B dBᵀ.
        if degrees := len(covariance.amplitudes):
            basis = rows.basis
            by_basis, coefficients = 2 * blas.dsymm(1.0, p, basis, lower=True), alpha @ basis

            def bend(change: Floats) -> tuple[Floats, Floats]:
                effect = change * coefficients + basis * (alpha @ change)
                return effect.reshape(n, degrees, d), (by_basis * change).sum(axis=0).reshape(degrees, d)

            effect, trace = bend(basis)
            add("trend", effect.sum(axis=1), trace.sum(axis=0))
            if degrees > 1:
                add("trend_decay", effect.sum(axis=2) @ np.arange(degrees), trace.sum(axis=1) @ np.arange(degrees))
            if form.warp:
                effect, trace = bend(covariance.basis_by_u(rows.u) * np.tile(rows.u_by_warp, degrees))
                add("warps", effect.sum(axis=1), trace.sum(axis=0))
        return effects, traces

    @property
    def effects(self) -> Floats:
        return self._effects[0]

    @cached_property
    def projected_effects(self) -> Floats:
        """PV."""
        return blas.dsymm(1.0, self.projection, self.effects, lower=True)

    @cached_property
    def derivatives(self) -> tuple[Floats, Floats]:
        """The gradient, and the average information plus the prior's precision."""
        effects, traces = self._effects
        form, freedom = self.covariance.form, max(len(self.y) - 1, 1)
        explained = self.weights @ effects / self.variance
        gradient = 0.5 * (traces - explained) + self._pull
        information = effects.T @ self.projected_effects / self.variance
        if self.noise is None:
            information -= np.outer(explained, explained) / freedom
        else:
            nugget, ratio = form.slots["nugget"].start, self._best_variance / self.variance
            gradient[nugget] += 0.5 * freedom * (ratio - 1)
            information[nugget] -= explained
            information[:, nugget] -= explained
            information[nugget, nugget] += freedom * ratio
        return gradient, 0.5 * information + form.prior[1]

    @property
    def freedom_used(self) -> float:
        """How many of the hyper-parameters the data, rather than the prior, determine."""
        curvature = self.derivatives[1]
        return len(curvature) - float(np.linalg.solve(curvature, self.covariance.form.prior[1]).trace())

    @cached_property
    def evidence(self) -> float:
        """The log probability of the data under this form, up to a constant that all forms share."""
        volumes = np.linalg.slogdet([self.derivatives[1], self.covariance.form.prior[1]])[1]
        return -self.value - 0.5 * float(volumes[0] - volumes[1])


def _mover(z: Floats, slope: Floats, p: Floats, alpha: Floats) -> Callable[[slice, Floats], tuple[Floats, Floats]]:
    """A function that gives dK α and tr(P dK) where columns of z move by dz: dK = -slope ∘ (z - z')(dz - dz')."""
    extended, column = np.column_stack([z, np.ones(len(z))]), alpha[:, None]
    weighted = blas.dsymm(1.0, p * slope.T, extended, lower=True)
    by_z = 2 * (weighted[:, :-1] - z * weighted[:, -1:])
    pulled = slope @ (extended * column)
    lever = pulled[:, :-1] - z * pulled[:, -1:]

    def move(columns: slice, dz: Floats) -> tuple[Floats, Floats]:
        moved = dz * column
        effect = dz * lever[:, columns] + z[:, columns] * (slope @ moved) - slope @ (z[:, columns] * moved)
        return effect, (by_z[:, columns] * dz).sum(axis=0)

    return move


def maximise(current: Likelihood, steps: int, tolerance: float) -> Likelihood:
    """Damped Newton steps, until one gains less than `tolerance` in log probability."""
    _, precision, low, high = current.covariance.form.prior
    damping, scales = 1.0, np.diag(np.maximum(precision.diagonal(), 1))
    for _ in range(steps):
        parameters, (gradient, curvature) = current.covariance.parameters, current.derivatives
        free = ~((parameters <= low) & (gradient > 0) | (parameters >= high) & (gradient < 0))
        for _ in range(6):
            system = curvature + damping * scales + np.diag(1e12 * ~free)
            step = np.clip(-np.linalg.solve(system, gradient), -_LONGEST_STEP, _LONGEST_STEP)
            step = np.clip(parameters + step, low, high) - parameters
            expected = -step @ (gradient + 0.5 * curvature @ step)
            if 0 <= expected < tolerance / 4:
                return current
            try:
                trial = current.at(parameters + step)
                if trial.value < current.value:
                    break
            except np.linalg.LinAlgError:
                pass
            damping = max(5 * damping, 1.0)
        else:
            return current
        gain, current = current.value - trial.value, trial
        damping *= 0.3 if gain > 0.6 * expected else 2 if gain < 0.25 * expected else 1
        if gain < tolerance and expected < 2 * tolerance:
            break
    return current
