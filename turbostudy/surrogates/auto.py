"""The model to use when there is no reason to prefer another: Gaussian processes, averaged by their evidence."""

from dataclasses import dataclass, replace

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.base import Predictor, Surrogate, gradient_of
from turbostudy.surrogates.calibration import calibrate, refit_by_fold
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.divergence import diverged_values
from turbostudy.surrogates.folds import assign_folds
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.likelihood import Likelihood
from turbostudy.surrogates.options import require_flags
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.sparse import INDUCING_POINTS, MOST_EXACT_ROWS, sparsify
from turbostudy.surrogates.storage import stored

_REFITS = 4
_MOST_REFITTED_ROWS = 800
_MOST_BAGGED_ROWS = 250  # past this, five members would cost more to store and sample than they gain
_LEAST_WEIGHT = 0.05  # of the best member's


@stored("mixture")
@dataclass(frozen=True)
class Mixture:
    """A weighted average of predictors, whose disagreement adds to its doubt."""

    members: list[Predictor]
    weights: list[float]
    inflation: float

    def _average(self, values: list[Floats]) -> Floats:
        first, *others = (weight * value for weight, value in zip(self.weights, values, strict=True))
        return sum(others, first)

    def mean(self, features: Floats) -> Floats:
        return self._average([member.mean(features) for member in self.members])

    def gradient(self, features: Floats) -> Floats:
        return self._average([gradient_of(member, features) for member in self.members])

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        parts = [member.posterior(features, covariance) for member in self.members]
        mean = self._average([part.mean for part in parts])
        variance = self._average([self.inflation * part.variance + (part.mean - mean) ** 2 for part in parts])
        joint = None
        if covariance:
            joint = self.inflation * self._average([part.covariance for part in parts])  # type: ignore[misc]
            joint = joint + self._average([np.outer(part.mean - mean, part.mean - mean) for part in parts])
        return Posterior(mean, variance, self.inflation * self._average([part.noise for part in parts]), joint)


class AutoSurrogate(Surrogate):
    """Tries Gaussian processes with and without warps, trends and learned metrics, and averages the best few.

    With `set_aside`, values that look like a solver's divergence are left out; `set_aside_` marks them, shaped as y.
    """

    def __init__(self, *, set_aside: bool = True) -> None:
        self.set_aside = set_aside

    def check_options(self) -> None:
        require_flags(set_aside=self.set_aside)

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        diverged = diverged_values(features, y) if self.set_aside else np.zeros(y.shape, dtype=bool)
        self.set_aside_ = diverged[:, 0] if getattr(self, "single_response_", False) else diverged
        return super()._fit_responses(features, np.where(diverged, np.nan, y), groups)

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Predictor:
        return fit_mixture(Sample(features, y, groups), Form(self.encoder_.log_ratios))


def fit_mixture(sample: Sample, plain: Form) -> Predictor:
    """Race the forms that build on `plain` on some of the rows, and finish the leaders on all."""
    rows, width = sample.features.shape
    searched = rows if rows < 1.5 * (first := min(max(100, 8 * width), 400)) else first
    fits = _contenders(sample, plain, searched)
    most = 4 if rows <= _MOST_BAGGED_ROWS else 3 if rows <= 500 else 2
    if searched < rows or rows >= 8 * width > 128:
        more = rows if rows <= 1000 else 700
        leaders = _leaders(fits, most, leniency=2)
        fits = [sample.search(each.covariance.form, each.covariance, rows=more, searched=searched) for each in leaders]
        best = _leaders(fits, 1)[0].covariance
        # These take many rows to earn.
        challengers = [replace(best.form, metric=1)] if width > 1 and not best.form.metric else []
        challengers += [replace(best.form, kernel="two_scale")] if best.form.kernel != "two_scale" else []
        fits += [sample.search(form, best, rows=more, steps=8, searched=more) for form in challengers]
        if more < rows:
            best = _leaders(fits, 1)[0].covariance
            fits = [sample.search(best.form, best, searched=more)]
    if rows > MOST_EXACT_ROWS:
        return sparsify(sample.kriging(fits[0]), INDUCING_POINTS)
    return _average(sample, _leaders(fits, most))


def _average(sample: Sample, fits: list[Likelihood]) -> Mixture:
    """Where hyper-parameters are loosely held, refits that each miss a fold set the intervals, and join the average."""
    weights, folds = _weights(fits) / _weights(fits).sum(), assign_folds(sample.groups, _REFITS)
    members: list[Predictor] = [sample.kriging(each) for each in fits]
    loose = 10 <= len(sample) <= _MOST_REFITTED_ROWS and fits[0].freedom_used > 0.05 * len(sample)
    if not loose or np.bincount(folds, minlength=_REFITS).min() < len(sample) / 10:
        return Mixture(members, weights.tolist(), calibrate(sample, fits, weights))
    drawn = [fits[index] for index in np.searchsorted(np.cumsum(weights), (np.arange(_REFITS) + 0.8) / _REFITS)]
    refits, inflation = refit_by_fold(sample, drawn, folds)
    if len(sample) > _MOST_BAGGED_ROWS:
        return Mixture(members, weights.tolist(), inflation)
    members[1:] = [sample.kriging(refit, fit.evidence) for refit, fit in zip(refits, drawn, strict=True)]
    lead = float(np.clip(weights[0] / 2, 0.2, 0.5))
    return Mixture(members, [lead] + [(1 - lead) / _REFITS] * _REFITS, inflation)


def _contenders(sample: Sample, plain: Form, rows: int) -> list[Likelihood]:
    """Most start from a simpler one's fit, and so keep only the flexibility that the data ask for."""
    width, fits = sample.features.shape[1], []

    def fit(form: Form, start: Likelihood | None = None) -> Likelihood:
        fits.append(sample.search(form, None if start is None else start.covariance, rows=rows, staged=False))
        return fits[-1]

    simple = fit(plain)
    if rows < 5 or np.ptp(sample.y) == 0:
        return fits
    fit(replace(plain, kernel="matern32", trend="linear", warp_response=True, even=True), simple)
    additive = fit(replace(plain, trend="additive"), simple)
    warped = fit(replace(plain, trend="additive", warp_response=True), additive)
    fit(replace(plain, kernel="two_scale", trend="linear", warp_response=True), warped)
    fit(replace(plain, trend="linear", warp=True), simple)
    # Much of engineering is nearly a product of powers, and so nearly linear in logarithms.
    logs = replace(plain, trend="additive", warp=True, warp_response=True, power=0.0, bend=_logarithm(sample.y))
    logarithmic = fit(logs)
    if 1 < width <= min(rows / 4, 16):
        fit(replace(plain, trend="linear", metric=2), simple)
        fit(replace(logs, trend="linear", metric=2), logarithmic)
        fit(replace(logs, trend=plain.trend, metric=2))
    return fits


def _logarithm(y: Floats) -> float:
    """The bend that takes the logarithm of y, where it keeps one sign."""
    if not ((y > 0).all() or (y < 0).all()):
        return 0.0
    return float(np.sign(y[0]) * min(np.ptp(np.log(np.abs(y))), 5.0))


def _weights(fits: list[Likelihood], leniency: float = 1.0) -> Floats:
    """Relative to the best. No form is the truth, so the evidence is tempered, more so as it grows with the rows."""
    evidence = np.array([each.evidence for each in fits])
    return np.exp((evidence - evidence.max()) / (leniency * (1 + 0.04 * len(fits[0].y))))


def _leaders(fits: list[Likelihood], most: int, leniency: float = 1.0) -> list[Likelihood]:
    weights = _weights(fits, leniency)
    return [fits[index] for index in np.argsort(-weights, kind="stable")[:most] if weights[index] >= _LEAST_WEIGHT]
