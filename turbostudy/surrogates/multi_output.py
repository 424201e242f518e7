"""A Gaussian process of several responses at once, so that each learns from the others' runs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, pairwise

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.optimize import minimize

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Predictor, Surrogate
from turbostudy.surrogates.calibration import inflation
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.kriging import Kriging, Sample
from turbostudy.surrogates.likelihood import factorise
from turbostudy.surrogates.options import require_count, require_flags, require_option
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.spectral import FAMILIES, Parameters, SpectralKernel, shapes, total
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.triangular import solve_lower
from turbostudy.surrogates.tuning import Ranges
from turbostudy.surrogates.warps import ResponseScale

MOST_VALUES = 6000  # rows × responses
_MOST_SEARCHED_VALUES = 1000
_LEAST_NOISE = 1e-7
# The priors are normal and centred where the search starts. Each has a standard deviation, and the share of it
# by which the outputs may differ: one with few runs then follows the others.
_PRIORS = {
    "log_variances": (1.2, 0.3),
    "weights": (0.3, 1),
    "frequencies": (0.3, 0.3),
    "phases": (0.3, 1),
    "delays": (0.03, 1),
    "log_windows": (1.5, 0.3),
    "centres": (0.3, 1),
    "metrics": (0.12, 0.4),
    "log_noises": (1.5, 1),
}


@stored("joint_kriging")
@dataclass(frozen=True)
class JointKriging:
    """Each output's centred features and standardised values, and the parameters of their covariance."""

    x: list[Floats]
    y: list[Floats]
    parameters: Parameters

    @cached_property
    def kernel(self) -> SpectralKernel:
        return SpectralKernel(self.parameters)

    @property
    def noises(self) -> Floats:
        return np.exp(self.parameters["log_noises"]) + _LEAST_NOISE

    @cached_property
    def rows(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, self.y)]).tolist())]

    def _factorise(self, kept_parts: dict | None = None) -> Floats:
        matrix = np.zeros((self.rows[-1].stop,) * 2)
        for i, j in combinations_with_replacement(range(len(self.y)), 2):
            parts = self.kernel.parts(i, self.x[i], j, self.x[j])
            matrix[self.rows[i], self.rows[j]] = total(parts)
            if kept_parts is not None:
                kept_parts[i, j] = parts
        matrix.flat[:: len(matrix) + 1] += np.repeat(self.noises, list(map(len, self.y)))
        return factorise(matrix, 0.0)

    @cached_property
    def cholesky(self) -> Floats:
        return self._factorise()

    @cached_property
    def weights(self) -> Floats:
        return cho_solve((self.cholesky, True), np.concatenate(self.y), check_finite=False)

    def cross(self, output: int, x: Floats) -> Floats:
        return np.hstack([self.kernel(output, x, j, other) for j, other in enumerate(self.x)])

    def left_out_ratios(self) -> list[Floats]:
        """Each output's leave-one-out errors, over the standard deviations claimed for them."""
        ratios = self.weights / np.sqrt(lapack.dpotri(self.cholesky, lower=True)[0].diagonal())
        return [ratios[rows] for rows in self.rows]

    def negative_log_likelihood(self) -> tuple[float, Parameters]:
        """With its gradient, ½ sum((K⁻¹ - ααᵀ) ∘ dK) (Rasmussen and Williams 2006, eq. 5.9)."""
        parts: dict = {}
        cholesky, y = self._factorise(parts), np.concatenate(self.y)
        alpha = cho_solve((cholesky, True), y, check_finite=False)
        value = 0.5 * y @ alpha + np.log(cholesky.diagonal()).sum()
        upper = lapack.dpotri(cholesky, lower=True, overwrite_c=True)[0].T
        gradient = {name: np.zeros_like(each) for name, each in self.parameters.items()}
        for (i, j), each in parts.items():
            w = upper[self.rows[i], self.rows[j]] - np.outer(alpha[self.rows[i]], alpha[self.rows[j]]) / (1 + (i == j))
            if i == j:  # the triangle stands for both halves, but its diagonal for itself
                w.flat[:: len(w) + 1] -= 0.5 * upper.diagonal()[self.rows[i]]
                gradient["log_noises"][i] = w.trace() * np.exp(self.parameters["log_noises"][i])
            self.kernel.add_gradient(gradient, each, w)
        return float(value), gradient


@stored("joint_output")
@dataclass(frozen=True)
class JointOutput:
    joint: JointKriging
    output: int
    scale: ResponseScale
    centre: float
    spread: float
    inflation: float

    @property
    def metric(self) -> Floats | None:
        metrics = self.joint.parameters.get("metrics")
        return None if metrics is None else metrics[self.output]

    def mean(self, features: Floats) -> Floats:
        standard = self.joint.cross(self.output, features - 0.5) @ self.joint.weights
        return self.scale.restore(self.centre + self.spread * standard)

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        fit, i, x, size = self.joint, self.output, features - 0.5, self.inflation * self.spread**2
        cross = fit.cross(i, x)
        explained = solve_lower(fit.cholesky, cross.T)
        variance = size * np.maximum(fit.kernel.diagonal(i, x) - (explained**2).sum(axis=0), 0)
        joint = size * (fit.kernel(i, x, i, x) - explained.T @ explained) if covariance else None
        mean = self.centre + self.spread * (cross @ fit.weights)
        return self.scale.restore_posterior(Posterior(mean, variance, np.full(len(x), size * fit.noises[i]), joint))


class MultiOutputGP(Surrogate):
    """`kernel` is "lmc", "sm_lmc", "csm", "mosm", "mohsm", "ml_mosm" or "ml_mohsm". NaN in y marks a missing output.

    `components` is the papers' Q, and `centres` the harmonizable kernels' P. The search takes about `steps` steps.
    With `warp_response`, each response is first put on the scale that its own Gaussian process prefers.
    """

    joint = True

    def __init__(
        self,
        *,
        kernel: str = "ml_mosm",
        components: int = 4,
        centres: int = 1,
        warp_response: bool = True,
        steps: int = 50,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.components = components
        self.centres = centres
        self.warp_response = warp_response
        self.steps = steps
        self.seed = seed

    def check_options(self) -> None:
        require_option("kernel", self.kernel, FAMILIES)
        require_count("components", self.components, 1, 12)
        require_count("centres", self.centres, 1, 6)
        require_flags(warp_response=self.warp_response)
        require_count("steps", self.steps, 1, 100_000)
        require_count("seed", self.seed, 0, 2**32 - 1)

    def search_ranges(self) -> Ranges:
        return {"components": (1, 6)} | ({"centres": (1, 2)} if FAMILIES[self.kernel].windows else {})

    @property
    def metrics_(self) -> Floats:
        """(responses, features, features): each response's A, on features scaled to ±½; the identity if not learned."""
        identity = np.eye(len(self.encoder_.sources))
        return np.array([identity if each.metric is None else each.metric for each in self.predictors_])  # type: ignore[attr-defined]

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        if (values := (~np.isnan(y)).sum()) > MOST_VALUES:
            raise InputError(
                f"a multi-output Gaussian process takes up to {MOST_VALUES:,} values (rows × responses), "
                f"not {values:,}; model fewer responses, or use auto"
            )
        samples = [Sample(features[known], column[known]) for column, known in zip(y.T, ~np.isnan(y.T), strict=True)]
        x = [each.features - 0.5 for each in samples]
        form = Form(np.zeros(features.shape[1]), "squared_exponential", warp_response=self.warp_response)
        found = [each.search(form, rows=250) for each in samples]
        alone = [sample.kriging(each) for sample, each in zip(samples, found, strict=True)]
        warped = [each.scale(each.y) for each in alone]
        spreads = [float(each.std()) or 1.0 for each in warped]
        standard: list[Floats] = [(y - y.mean()) / spread for y, spread in zip(warped, spreads, strict=True)]
        sizes = np.clip(
            [each.variance / (each.factor * spread) ** 2 for each, spread in zip(found, spreads, strict=True)],
            1e-6,
            100,
        )
        start, share = self._start(alone, sizes, features), min(_MOST_SEARCHED_VALUES / sum(map(len, x)), 1.0)

        def first(part: list[Floats], share: float) -> list[Floats]:
            return [each[: max(int(share * len(each)), min(len(each), 10))] for each in part]

        # The search starts without a quarter of the rows, whose errors show how much it flatters the others.
        early = _search(first(x, 0.75 * share), first(standard, 0.75 * share), start, start, self.steps)
        ratios = JointKriging(first(x, share), first(standard, share), early).left_out_ratios()
        seen = [len(each) for each in first(x, 0.75 * share)]
        inside, outside = (
            np.concatenate([np.split(each, [count])[side] for each, count in zip(ratios, seen, strict=True)])
            for side in (0, 1)
        )
        flattery = np.clip(np.mean(outside**2) / (np.mean(inside**2) + 1e-12), 1, 25) if len(outside) > 3 else 1.0
        fit = JointKriging(x, standard, _search(first(x, share), first(standard, share), start, early, self.steps // 3))
        return [
            JointOutput(
                fit, i, alone[i].scale, float(warped[i].mean()), spreads[i], float(flattery) * inflation(each, 1.0)
            )
            for i, each in enumerate(fit.left_out_ratios())
        ]

    def _start(self, alone: list[Kriging], sizes: Floats, features: Floats) -> Parameters:
        """Each response's own Gaussian process gives its scales, its signal variance (`sizes`) and its correlations.

        Component q starts with the scales of one response, the best known first, and with the weights of a
        Cholesky factor of the responses' correlations. Any further ones start shorter and weaker.
        """
        rng, outputs, width = np.random.default_rng(self.seed), len(alone), features.shape[1]
        order = np.argsort([-len(each.y) for each in alone], kind="stable")
        curves = np.array([alone[i].mean(features[:500]) for i in order])
        curves -= curves.mean(axis=1, keepdims=True)
        curves /= np.linalg.norm(curves, axis=1, keepdims=True) + 1e-300
        mixing = np.linalg.cholesky(0.9 * curves @ curves.T + 0.1 * np.eye(outputs))[np.argsort(order)]
        layout = shapes(self.kernel, outputs, width, self.components, self.centres)
        start = {name: rng.normal(0, 0.1 * _PRIORS[name][0], shape) for name, shape in layout.items()}
        count, spectra, _ = layout["log_variances"]
        for q in range(count):
            further, lead = divmod(q, outputs)
            leads = [order[lead]] * spectra if count >= outputs or spectra == 1 else range(outputs)
            lengths = np.array([alone[i].covariance["lengths"] for i in leads])
            start["log_variances"][q] = -2 * (np.minimum(lengths, np.log(width)) - 1 if further else lengths)
            weights = (
                mixing[:, [lead]] if count >= outputs else mixing if spectra == 1 else np.copysign(1, mixing[:, :1])
            )
            start["weights"][q, :, : weights.shape[1]] += weights
            start["weights"][q] *= np.sqrt(sizes)[:, None] * 0.3**further
        if "metrics" in start:
            start["metrics"] = np.tile(np.eye(width), (outputs, 1, 1))
        if "centres" in start:
            start["centres"] *= 10 * (self.centres > 1)
            start["log_windows"] += np.log(2 / width)
        return start | {"log_noises": np.log(sizes * [each.covariance.nugget for each in alone] + 1e-6)}


def _search(x: list[Floats], y: list[Floats], centre: Parameters, start: Parameters, steps: int) -> Parameters:
    """Maximise likelihood times a prior about `centre`, in variables that make that prior standard normal."""
    ends = np.cumsum([0, *(each.size for each in centre.values())])

    def coloured(name: str, values: Floats, power: int = 1) -> Floats:
        spread, own = (each**power for each in _PRIORS[name])
        shared = values.mean(axis=0 if name == "metrics" else 1, keepdims=True) if own != 1 else 0
        return spread * (own * values + (1 - own) * shared)

    def unpack(offsets: Floats) -> Parameters:
        pieces = zip(centre.items(), pairwise(ends), strict=True)
        return {name: each + coloured(name, offsets[a:b].reshape(each.shape)) for (name, each), (a, b) in pieces}

    def objective(offsets: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = JointKriging(x, y, unpack(offsets)).negative_log_likelihood()
        except np.linalg.LinAlgError:
            return 1e10, offsets
        by_offset = np.concatenate([coloured(name, gradient[name]).ravel() for name in centre])
        return value + 0.5 * float(offsets @ offsets), by_offset + offsets

    offsets = np.concatenate([coloured(name, start[name] - centre[name], -1).ravel() for name in centre])
    options = {"maxfun": steps, "maxiter": max(steps, 1), "ftol": 1e-6, "maxcor": 20}
    return unpack(minimize(objective, offsets, jac=True, method="L-BFGS-B", options=options).x)
