"""Support vector regression (Smola and Schölkopf 2004), tuned by cross-validation."""

from dataclasses import dataclass

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Surrogate, require_option, require_positive
from turbostudy.surrogates.folds import assign_folds
from turbostudy.surrogates.kernels import squared_distances
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.smo import solve_dual
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.tuning import Tuning, grid_search

_RANGES = {
    "rbf": {"gamma": (-9.0, 5.0), "C": (-3.0, 11.0)},
    "polynomial": {"gamma": (-9.0, 1.0), "C": (-5.0, 9.0)},
}
_STEPS_A_ROW = 200  # a fit that needs more is stopped there, and scored as it stands
MAX_ROWS = 5000


def _gram(a: Floats, b: Floats, kernel: str, gamma: float, degree: int) -> Floats:
    """exp(-γ|a - b|²) or (γ a·b + 1)^degree, with the inputs mapped to [-1, 1]."""
    a, b = 2 * a - 1, 2 * b - 1
    return np.exp(-gamma * squared_distances(a, b)) if kernel == "rbf" else (gamma * a @ b.T + 1) ** degree


@stored("support_vectors")
@dataclass(frozen=True)
class SupportVectors:
    features: Floats
    weights: Floats
    intercept: float
    kernel: str
    gamma: float
    degree: int
    error: float  # the cross-validated RMSE, which stands for the doubt everywhere
    tuning: Tuning | None

    def mean(self, features: Floats) -> Floats:
        return _gram(features, self.features, self.kernel, self.gamma, self.degree) @ self.weights + self.intercept

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        variance = np.full(len(features), self.error**2)
        joint = np.diag(variance) if covariance else None
        return Posterior(self.mean(features), variance, np.zeros(len(features)), joint)


class _Problem:
    """Fits on some of the rows. Each starts from the last if only C has grown since."""

    def __init__(self, model: "SupportVector", features: Floats, y: Floats) -> None:
        self.model, self.features = model, features
        self.centre, self.scale = float(y.mean()), float(y.std()) or 1.0
        self.y = (y - self.centre) / self.scale
        self.gamma = self.bound = np.nan

    def solve(self, gamma: float, C: float) -> tuple[Floats, float]:
        """The weights and the intercept, in y's units."""
        model = self.model
        if gamma != self.gamma or self.bound > C:
            self.gram = _gram(self.features, self.features, model.kernel, gamma, model.degree)
            self.weights, self.residual = np.zeros(len(self.y)), self.y.copy()
        self.gamma, self.bound = gamma, C
        steps = _STEPS_A_ROW * len(self.y)
        intercept = solve_dual(self.gram, self.residual, self.weights, C, float(model.epsilon), float(model.tol), steps)
        return self.weights * self.scale, self.centre + intercept * self.scale


class SupportVector(Surrogate):
    """`kernel` is "rbf" or "polynomial". `C` and `gamma` are tuned unless given.

    They and `epsilon` refer to inputs scaled to [-1, 1] and a response scaled to unit variance, so
    the fit does not depend on units.
    """

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        C: float | None = None,
        gamma: float | None = None,
        epsilon: float = 0.01,
        degree: int = 3,
        tol: float = 1e-3,
        search: str = "grid",
        folds: int = 5,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.degree = degree
        self.tol = tol
        self.search = search
        self.folds = folds

    def check_options(self) -> None:
        require_option("kernel", self.kernel, _RANGES)
        require_option("search", self.search, ["grid"])
        require_positive(C=self.C, gamma=self.gamma, epsilon=self.epsilon, degree=self.degree, tol=self.tol)
        if not isinstance(self.folds, int) or self.folds < 2:
            raise InputError(f"folds = {self.folds!r} must be a whole number, at least 2")

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> SupportVectors:
        if len(y) > MAX_ROWS:
            raise InputError(f"SVR takes up to {MAX_ROWS:,} rows, not {len(y):,}")
        folds = assign_folds(groups, self.folds)
        if not folds.any():
            raise InputError("SVR cannot be cross-validated on 1 sample or 1 group; give it more designs")
        splits = [
            (folds == fold, _Problem(self, features[folds != fold], y[folds != fold])) for fold in np.unique(folds)
        ]
        given = {name: float(value) for name, value in (("gamma", self.gamma), ("C", self.C)) if value is not None}
        crosses: dict[float, list[Floats]] = {}

        def error(trial: dict[str, float]) -> float:
            trial = given | trial
            gamma = trial["gamma"]
            if gamma not in crosses:
                crosses.clear()
                crosses[gamma] = [
                    _gram(features[held], problem.features, self.kernel, gamma, self.degree) for held, problem in splits
                ]
            predicted = np.empty(len(y))
            for (held, problem), cross in zip(splits, crosses[gamma], strict=True):
                weights, intercept = problem.solve(**trial)
                predicted[held] = cross @ weights + intercept
            return float(np.sqrt(np.mean((predicted - y) ** 2)))

        free = {name: bounds for name, bounds in _RANGES[self.kernel].items() if name not in given}
        tuning = grid_search(error, free) if free else None
        chosen = given | (tuning.best if tuning else {})
        weights, intercept = _Problem(self, features, y).solve(**chosen)
        support = weights != 0
        rmse = float(tuning.errors.min()) if tuning else error({})
        return SupportVectors(
            features[support],
            weights[support],
            intercept,
            self.kernel,
            chosen["gamma"],
            self.degree,
            rmse,
            tuning,
        )
