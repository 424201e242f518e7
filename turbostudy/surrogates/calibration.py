"""Making 95 % intervals hold 95 %, by the errors on rows that a model has not seen."""

from collections.abc import Sequence

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.likelihood import Likelihood, maximise
from turbostudy.surrogates.posterior import Z_95


def left_out(found: Likelihood, groups: Ints, seen: bool = True) -> tuple[Floats, Floats]:
    """The mean and variance of each row, from 0 to 1 as `found.y` is, given the rows of the other groups.

    The usual formula (Rasmussen and Williams 2006, eq. 5.12) flatters hyper-parameters that have `seen` the
    row. So they are linearised, and left to forget it too. The variance is what the model would claim.
    """
    lower, weights = found.projection, found.weights
    effects: Floats = np.zeros((len(weights), 0))
    leverage = effects
    if seen:
        effects = found.projected_effects
        information = found.effects.T @ effects + found.variance * found.covariance.form.prior[1]
        leverage = np.linalg.solve(information, effects.T).T
    claimed = np.maximum(lower.diagonal(), 1e-300)
    errors = weights / np.maximum(claimed - (leverage * effects).sum(axis=1), 0.1 * claimed)
    variance = 1 / claimed
    labels, sizes = np.unique(groups[: len(weights)], return_counts=True)
    for label in labels[sizes > 1] if len(labels) > 1 else ():
        rows = np.flatnonzero(groups[: len(weights)] == label)
        block = lower[np.ix_(rows, rows)]
        block = block + np.tril(block, -1).T + 1e-12 * block.trace() * np.eye(len(rows))
        errors[rows] = np.linalg.solve(block - 0.9 * leverage[rows] @ effects[rows].T, weights[rows])
        variance[rows] = np.abs(np.linalg.inv(block).diagonal())
    g = found.scale(found.y) - errors / found.factor
    variance *= found.variance * (found.scale.slope(g) / found.factor) ** 2
    return found.scale.restore(g), variance


def calibrate(sample: Sample, fits: Sequence[Likelihood], weights: Floats) -> float:
    """The factor on the variance of a weighted average of Gaussian processes."""
    if len(sample) < 4:
        return 1.0
    means, variances = np.array([left_out(each, sample.groups) for each in fits]).swapaxes(0, 1)
    mean = weights @ means
    return inflation(mean - fits[0].y, weights @ variances)


def refit_by_fold(
    sample: Sample, fits: Sequence[Likelihood], folds: Ints, steps: int
) -> tuple[list[Likelihood], float]:
    """Fit k's hyper-parameters, searched again without fold k, then applied to all rows; and their inflation.

    With many hyper-parameters to a row, only such rows give a fair measure of the error.
    """
    refits, (errors, variance) = [], np.empty((2, len(sample)))
    for fold, fit in enumerate(fits):
        held = folds == fold
        start = Likelihood(fit.covariance, sample.features[~held], sample.unit[~held])
        refits.append(fit.at(maximise(start, steps, max(len(sample) / 500, 0.1)).covariance.parameters))
        mean, claimed = left_out(refits[-1], sample.groups, seen=False)
        errors[held], variance[held] = (mean - sample.unit)[held], claimed[held]
    return refits, inflation(errors, variance)


def inflation(errors: Floats, variance: Floats | float) -> float:
    """The factor on `variance` with which 95 % intervals would have held 95 % of `errors`."""
    if len(errors) < 4:
        return 1.0
    return float(np.clip(interval_variance(errors / np.sqrt(np.maximum(variance, 1e-300))), 0.25, 1e3))


def interval_variance(errors: Floats) -> float:
    """The variance whose 95 % intervals hold 95 % of errors like these.

    A few rows say little of a tail, so the answer leans on their mean square until there are many.
    """
    rows = len(errors)
    by_tail = np.quantile(np.abs(errors), 0.95, method="weibull") / Z_95
    by_spread = np.sqrt(np.mean(errors**2)) * (1 + 2 / rows)
    trust = rows / (rows + 50)
    return float(by_tail**trust * by_spread ** (1 - trust)) ** 2
