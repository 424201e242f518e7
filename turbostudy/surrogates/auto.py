"""The model to use when there is no reason to prefer another: Gaussian processes, averaged by their evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.base import Predictor, Surrogate, gradient_of
from turbostudy.surrogates.calibration import calibrate, refit_by_fold
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.divergence import diverged_values
from turbostudy.surrogates.folds import assign_folds
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.likelihood import Likelihood, maximise
from turbostudy.surrogates.options import require_flags
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.sparse import INDUCING_POINTS, MOST_EXACT_ROWS, sparsify
from turbostudy.surrogates.storage import stored

_REFITS = 4
_MOST_REFITTED_ROWS = 800
_MOST_BAGGED_ROWS = 250  # past this, five members would cost more to store and sample than they gain
_MOST_MIXED_ROWS = 1000  # past this, the forms are raced on some of the rows, and the best alone is kept
_RACED_ROWS = 700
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

    _earlier: list[Any] | None = None

    def __init__(self, *, set_aside: bool = True) -> None:
        self.set_aside = set_aside

    def check_options(self) -> None:
        require_flags(set_aside=self.set_aside)

    def without_each_fold(self, X: Any, y: Floats, groups: Ints, folds: Ints, **options: Any) -> Iterator[Surrogate]:
        """In a large table, the forms for the odd folds are raced once, on rows of the even ones, and the reverse.

        A start from the fit to all rows would be quicker still, but it flatters: R² 0.82 for 0.76 on one table.
        """

        def fitted(rows: Any, earlier: list[Any] | None = None) -> AutoSurrogate:
            model = clone(self)
            model._earlier = earlier
            return model.fit(X.iloc[rows] if hasattr(X, "iloc") else X[rows], y[rows], groups[rows], **options)

        complete = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y.reshape(len(y), -1)).any(axis=1)))
        halves = [complete[folds[complete] % 2 != parity][:_RACED_ROWS] for parity in (0, 1)]
        shared = folds.max() > 2 and all(len(np.unique(groups[half])) > 1.2 * _MOST_BAGGED_ROWS for half in halves)
        starts = [fitted(half).predictors_ if shared else None for half in halves]
        return (fitted(folds != fold, starts[fold % 2]) for fold in np.unique(folds))

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        diverged = diverged_values(features, y) if self.set_aside else np.zeros(y.shape, dtype=bool)
        self.set_aside_ = diverged[:, 0] if getattr(self, "single_response_", False) else diverged
        predictors, plain = [], Form(self.encoder_.log_ratios)
        for index, known in enumerate((~diverged & ~np.isnan(y)).T):
            sample = Sample(features[known], y[known, index], groups[known])
            if self._earlier:
                predictors.append(_refined(self._earlier[index], sample, plain))
            else:
                predictors.append(fit_mixture(sample, plain))
        return predictors


def _refined(earlier: Any, sample: Sample, plain: Form) -> Predictor:
    """The members of a mixture, with their hyper-parameters searched again on more rows."""
    fits = []
    for member in earlier.members[: 1 if len(sample) > _MOST_MIXED_ROWS else None]:
        form = replace(member.covariance.form, log_ratios=plain.log_ratios)
        fits.append(sample.search(form, member.covariance, searched=len(member.y), staged=False))
    if len(sample) > _MOST_MIXED_ROWS:
        return _average(sample, fits)
    return replace(earlier, members=[sample.kriging(each) for each in fits])


def fit_mixture(sample: Sample, plain: Form) -> Predictor:
    """Race the forms that build on `plain` on some of the rows, and finish the leaders on all."""
    rows, width = sample.features.shape
    searched = rows if rows < 1.5 * (first := min(max(100, 8 * width), 400)) else first
    fits = _contenders(sample, plain, searched)
    most = 4 if rows <= _MOST_BAGGED_ROWS else 3 if rows <= 500 else 2
    if searched < rows or rows >= 8 * width > 128:
        more = rows if rows <= _MOST_MIXED_ROWS else _RACED_ROWS
        leaders = _leaders(fits, most, leniency=2)
        fits = [sample.search(each.covariance.form, each.covariance, rows=more, searched=searched) for each in leaders]
        best = _leaders(fits, 1)[0].covariance
        # These take many rows to earn.
        challengers = [replace(best.form, metric=1)] if width > 1 and not best.form.metric else []
        challengers += [replace(best.form, kernel="two_scale")] if best.form.kernel != "two_scale" else []
        for form in challengers:
            trial = sample.search(form, best, rows=more, steps=3, searched=more)
            gaining = trial.value < min(each.value for each in fits) + 0.02 * more
            fits.append(maximise(trial, 5, more / 1000) if gaining else trial)
        if more < rows:
            best = _leaders(fits, 1)[0].covariance
            fits = [sample.search(best.form, best, searched=more)]
    return _average(sample, _leaders(fits, most))


def _average(sample: Sample, fits: list[Likelihood]) -> Predictor:
    """Where hyper-parameters are loosely held, refits that each miss a fold set the intervals, and join the average."""
    if len(sample) > MOST_EXACT_ROWS:
        return sparsify(sample.kriging(fits[0]), INDUCING_POINTS)
    weights, folds = _weights(fits) / _weights(fits).sum(), assign_folds(sample.groups, _REFITS)
    members: list[Predictor] = [sample.kriging(each) for each in fits]
    loose = 10 <= len(sample) <= _MOST_REFITTED_ROWS and fits[0].freedom_used > 0.05 * len(sample)
    if not loose or np.bincount(folds, minlength=_REFITS).min() < len(sample) / 10:
        return Mixture(members, weights.tolist(), calibrate(sample, fits, weights))
    drawn = [fits[index] for index in np.searchsorted(np.cumsum(weights), (np.arange(_REFITS) + 0.8) / _REFITS)]
    bagged = len(sample) <= _MOST_BAGGED_ROWS
    refits, inflation = refit_by_fold(sample, drawn, folds, steps=10 if bagged else 4)
    if not bagged:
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
