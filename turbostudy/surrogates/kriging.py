"""One response's Gaussian process on encoded features: fitting it, and predicting with it."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.covariance import Covariance, Embedding, Form
from turbostudy.surrogates.likelihood import Likelihood, factorise, maximise, solve_level
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.triangular import solve_lower
from turbostudy.surrogates.warps import ResponseScale

# The search runs on more and more of the rows: how many, and the most steps that it takes on them.
_STAGES = ((100, 40), (250, 12), (700, 4), (2000, 2))
_MOST_RETRIED_INPUTS = 12
_POOR = 0.15  # a fit that leaves more of the variance than this gets a second opinion
_VALUE = attrgetter("value")
_TOLERANCE = 0.1  # in log probability


class _Solved(NamedTuple):
    rows: Embedding
    cholesky: Floats
    level: float
    weights: Floats
    variance: float
    ones: Floats


@stored("kriging")
@dataclass(frozen=True)
class Kriging:
    """`dataclasses.replace` with other features and y keeps the hyper-parameters."""

    features: Floats
    y: Floats
    covariance: Covariance
    scale: ResponseScale
    evidence: float  # the log probability of the rows searched, comparable between forms
    signal_variance: float | None = None  # where a known noise fixes it
    inflation: float = 1.0  # of every variance, so that intervals hold what they claim

    @cached_property
    def _solved(self) -> _Solved:
        rows = self.covariance.embed(self.features)
        cholesky = factorise(self.covariance(rows, rows), self.covariance.nugget)
        return _Solved(rows, cholesky, *solve_level(cholesky, self.scale(self.y)))

    def mean(self, features: Floats) -> Floats:
        fit = self._solved
        return self.scale.restore(
            fit.level + self.covariance.times(self.covariance.embed(features), fit.rows, fit.weights)
        )

    def latent(self, features: Floats, covariance: bool = False) -> Posterior:
        """The posterior of `scale(y)`, which is Gaussian."""
        fit, new = self._solved, self.covariance.embed(features)
        cross = self.covariance(new, fit.rows)
        explained = solve_lower(fit.cholesky, cross.T)
        added = (1 - fit.ones @ explained) / np.sqrt(fit.ones @ fit.ones)
        size = self.inflation * (self.signal_variance or fit.variance)
        variance = size * np.maximum(self.covariance.diagonal(new) - (explained**2).sum(axis=0) + added**2, 0)
        joint = None
        if covariance:
            joint = size * (self.covariance(new, new) - explained.T @ explained + np.outer(added, added))
        noise = np.full(len(features), size * self.covariance.noise_floor(fit.rows))
        return Posterior(fit.level + cross @ fit.weights, variance, noise, joint)

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        return self.scale.restore_posterior(self.latent(features, covariance))

    def gradient(self, features: Floats) -> Floats:
        fit, new = self._solved, self.covariance.embed(features)
        slope = self.scale.slope(fit.level + self.covariance.times(new, fit.rows, fit.weights))
        return slope[:, None] * self.covariance.gradient(new, fit.rows, fit.weights)


class Sample:
    """The distinct rows of one response, shuffled so that the first few are a fair subset."""

    def __init__(self, features: Floats, y: Floats, groups: Ints | None = None) -> None:
        self.low, self.span = float(y.min()), float(np.ptp(y)) or 1e-6 * (abs(float(y[0])) or 1.0)
        # A run that is listed twice says nothing new, least of all that the solver has no noise.
        table = np.column_stack([features, (y - self.low) / self.span])
        distinct = np.unique(np.round(table, 7), axis=0, return_index=True)[1]
        order = np.random.default_rng(0).permutation(distinct)
        self.features, self.y, self.unit = features[order], y[order], table[order, -1]
        self.groups = np.arange(len(order)) if groups is None else groups[order]

    def __len__(self) -> int:
        return len(self.y)

    def search(
        self,
        form: Form,
        start: Covariance | None = None,
        *,
        rows: int = _STAGES[-1][0],
        searched: int = 0,
        staged: bool = True,
        steps: int | None = None,
        noise: float | None = None,
    ) -> Likelihood:
        """The best hyper-parameters for the first `rows`. `start` was found on `searched` of them."""
        rows = min(rows, len(self))
        fewest = max(searched + 1, 8 * len(form.log_ratios))
        sizes = [size for size, _ in _STAGES if staged and fewest <= size < rows / 1.5] + [rows]
        for size in sizes:
            first = size == sizes[0] and not searched
            most = _STAGES[0][1] if first else min(_STAGES, key=lambda stage: abs(np.log(stage[0] / size)))[1]
            data = self.features[:size], self.unit[:size], None if noise is None else max(noise / self.span, 1e-5)
            found = maximise(_opening(form, start, *data), steps or most, _TOLERANCE * max(size / 100, 1))
            if start is None and not form.metric:
                found = _second_opinion(found)
            start = found.covariance
        return found

    def kriging(self, found: Likelihood, evidence: float | None = None) -> Kriging:
        scale = replace(found.scale, low=self.low, span=self.span)
        known = None if found.noise is None else found.variance
        return Kriging(
            self.features, self.y, found.covariance, scale, found.evidence if evidence is None else evidence, known
        )


def _opening(form: Form, start: Covariance | None, features: Floats, y: Floats, noise: float | None) -> Likelihood:
    """Where a search begins. From long length scales alone, it would take a wavy response for noise."""
    if form.metric and not (start and start.form.metric):
        simpler = _opening(replace(form, metric=0), start, features, y, noise)
        return _with_metric(form, simpler if start else maximise(simpler, 8, 1.0))
    best = Likelihood(form.starting_from(start), features, y, noise)
    for _ in range(0 if start else 3):
        parameters = best.covariance.parameters.copy()
        parameters[form.slots["lengths"]] -= 0.9
        if (shorter := best.at(parameters)).value >= best.value:
            break
        best = shorter
    return best


def _second_opinion(found: Likelihood) -> Likelihood:
    """A fit that explains little may have taken fast wiggles for noise.

    So search again with one input's length scale short, the likeliest, and then with all of them short.
    """
    form, width = found.covariance.form, found.features.shape[1]
    if width > _MOST_RETRIED_INPUTS or _unexplained(found) <= _POOR:
        return found
    starts = np.tile(form.starting_from(None).parameters, (width + 1, 1))
    starts[:-1, form.slots["lengths"]] = np.where(np.eye(width), -2.1, np.maximum(found.covariance["lengths"], -0.7))
    starts[:-1, form.slots["nugget"]] = -2.5
    starts[-1, form.slots["lengths"]], starts[-1, form.slots["rough_share"]] = np.log(0.1 * np.sqrt(width)), -6.0
    for start in (min(map(found.at, starts[:-1]), key=_VALUE), found.at(starts[-1])):
        if _unexplained(found) > _POOR and start.value < found.value + 0.3 * len(found.y):
            found = min(found, maximise(start, 15, _TOLERANCE), key=_VALUE)
    return found


def _unexplained(found: Likelihood) -> float:
    """The share of the variance that is left in leave-one-out errors."""
    errors = found.weights / np.maximum(found.projection.diagonal(), 1e-300) / found.factor
    return float(errors.var() / (found.scale(found.y).var() + 1e-12))


def _with_metric(form: Form, simpler: Likelihood) -> Likelihood:
    """The directions begin as those along which the simpler fit changes most: its active subspace."""
    earlier, parameters = simpler.covariance, form.starting_from(simpler.covariance).parameters
    rows = earlier.embed(simpler.features)
    slopes = earlier.gradient(rows, rows, simpler.weights) / rows.u_by_feature
    axes = np.linalg.eigh(slopes.T @ slopes)[1].T[::-1][: form.metric]
    directions = axes * np.linalg.norm(axes / earlier.length_scales, axis=1, keepdims=True)
    parameters[form.slots["metric"]][: directions.size] = np.clip(directions.ravel(), -10, 10)
    parameters[form.slots["lengths"]] += 0.7
    return Likelihood(Covariance(form, parameters), simpler.features, simpler.y, simpler.noise)


def fit_kriging(features: Floats, y: Floats, form: Form, start: Covariance | None = None, **options: Any) -> Kriging:
    """One form's fit, with intervals as the likelihood gives them. `options` are those of `Sample.search`."""
    sample = Sample(features, y)
    return sample.kriging(sample.search(form, start, **options))
