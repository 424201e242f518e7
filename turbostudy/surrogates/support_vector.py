"""Support vector regression (Smola and Schölkopf 2004), tuned by cross-validation."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Surrogate
from turbostudy.surrogates.calibration import interval_variance
from turbostudy.surrogates.folds import held_out_masks
from turbostudy.surrogates.kernels import squared_distances, squared_exponential
from turbostudy.surrogates.options import require_count, require_option, require_positive
from turbostudy.surrogates.posterior import Posterior, uniform_posterior
from turbostudy.surrogates.smo import solve_dual
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.tuning import SEARCHES, Ranges, Settings, Tuning, grid_search, tpe_search

_GRID_RANGES: dict[str, Ranges] = {
    "rbf": {"gamma": (2.0**-9, 2.0**5), "C": (2.0**-3, 2.0**11)},
    "polynomial": {"gamma": (2.0**-9, 2.0**1), "C": (2.0**-5, 2.0**9)},
}
# Table 3 of the through-flow paper, which searches epsilon too.
_TPE_RANGES: Ranges = {"gamma": (exp(-7), exp(2)), "C": (exp(-4), exp(4)), "epsilon": (exp(-7), exp(2))}
_EPSILON = 0.01
_STEPS_A_ROW = 200  # a fit that needs more is stopped there, and scored as it stands
MAX_ROWS = 5000


def _gram(a: Floats, b: Floats, kernel: str, gamma: float, degree: int) -> Floats:
    """exp(-γ|a - b|²) or (γ a·b + 1)^degree, with the inputs mapped to [-1, 1]."""
    a, b = 2 * a - 1, 2 * b - 1
    if kernel == "rbf":
        return squared_exponential(squared_distances(a * sqrt(2 * gamma), b * sqrt(2 * gamma)))[0]
    return (gamma * a @ b.T + 1) ** degree


@stored("support_vectors")
@dataclass(frozen=True)
class SupportVectors:
    features: Floats
    weights: Floats
    intercept: float
    kernel: str
    gamma: float
    degree: int
    variance: float  # from the cross-validated errors
    tuning: Tuning | None

    def mean(self, features: Floats) -> Floats:
        return _gram(features, self.features, self.kernel, self.gamma, self.degree) @ self.weights + self.intercept

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        return uniform_posterior(self.mean(features), self.variance, covariance)


class _Trials:
    """Fits to a standardised response, with some rows held out. Each starts from the last if only C has grown since."""

    def __init__(self, model: SupportVector, features: Floats, y: Floats, masks: list[Mask]) -> None:
        self.model, self.features, self.y, self.masks = model, features, y, masks
        self.gamma, self.last = np.nan, dict.fromkeys(("gamma", "C", "epsilon"), np.nan)
        self.weights = np.zeros((len(masks), len(y)))
        self.least = 0.0  # the best RMSE so far, once there is one

    def solve(self, held: Mask, weights: Floats, settings: Settings, tolerance: float) -> Floats:
        """Improve `weights` in place, and return the errors at every row."""
        if settings["gamma"] != self.gamma:
            self.gamma = settings["gamma"]
            self.gram = _gram(self.features, self.features, self.model.kernel, self.gamma, self.model.degree)
        residual = self.y - self.gram @ weights
        bounds = np.where(held, 0.0, settings["C"])
        steps = _STEPS_A_ROW * len(self.y)
        self.intercept = solve_dual(self.gram, residual, weights, bounds, settings["epsilon"], tolerance, steps)
        return residual - self.intercept

    def errors(self, settings: Settings) -> Floats:
        """Of each row, when it is held out. Solving to well within the best error yet is enough to compare trials."""
        if not (settings["C"] >= self.last["C"] and settings == self.last | {"C": settings["C"]}):
            self.weights[:] = 0
        self.last, errors = settings, np.empty(len(self.y))
        for held, weights in zip(self.masks, self.weights, strict=True):
            errors[held] = self.solve(held, weights, settings, max(float(self.model.tol), 0.1 * self.least))[held]
        self.least = min(self.least or np.inf, float(np.sqrt(np.mean(errors**2))))
        return errors


class SupportVector(Surrogate):
    """`kernel` is "rbf" or "polynomial". `search`, "grid" or "tpe", tunes `C` and `gamma` unless they are given.

    "tpe" takes `trials` trials and tunes `epsilon` too, which is otherwise 0.01. All three refer to inputs
    scaled to [-1, 1] and a response scaled to unit variance, so the fit does not depend on units.
    """

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        C: float | None = None,
        gamma: float | None = None,
        epsilon: float | None = None,
        degree: int = 3,
        tol: float = 1e-3,
        search: str = "grid",
        trials: int = 100,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.degree = degree
        self.tol = tol
        self.search = search
        self.trials = trials
        self.folds = folds
        self.seed = seed

    def check_options(self) -> None:
        require_option("kernel", self.kernel, _GRID_RANGES)
        require_option("search", self.search, SEARCHES)
        require_positive(C=self.C, gamma=self.gamma, epsilon=self.epsilon, tol=self.tol)
        require_count("degree", self.degree, 1, 10)
        require_count("trials", self.trials, 1, 10_000)
        require_count("folds", self.folds, 2, 1000)
        require_count("seed", self.seed, 0, 2**32 - 1)

    def search_ranges(self) -> Ranges:
        ranges = _GRID_RANGES[self.kernel] if self.search == "grid" else _TPE_RANGES
        return {name: bounds for name, bounds in ranges.items() if getattr(self, name) is None}

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> SupportVectors:
        if len(y) > MAX_ROWS:
            raise InputError(f"SVR takes up to {MAX_ROWS:,} rows, not {len(y):,}; use auto or gaussian_process")
        centre, spread = float(y.mean()), float(y.std())
        trials = _Trials(self, features, (y - centre) / (spread or 1.0), held_out_masks(groups, self.folds))
        options = {"gamma": self.gamma, "C": self.C, "epsilon": self.epsilon or _EPSILON}
        given = {name: float(value) for name, value in options.items() if value is not None}

        def error(settings: Settings) -> float:
            return spread * float(np.sqrt(np.mean(trials.errors(given | settings) ** 2)))

        tuning = None
        if free := self.search_ranges():
            grid = self.search == "grid"
            tuning = grid_search(error, free) if grid else tpe_search(error, free, self.trials, self.seed)
        chosen = given | (tuning.best if tuning else {})
        variance = spread**2 * interval_variance(trials.errors(chosen))
        weights = np.zeros(len(y))
        trials.solve(np.zeros(len(y), dtype=bool), weights, chosen, float(self.tol))
        support, intercept = weights != 0, centre + spread * trials.intercept
        return SupportVectors(
            features[support],
            spread * weights[support],
            intercept,
            self.kernel,
            chosen["gamma"],
            self.degree,
            variance,
            tuning,
        )
