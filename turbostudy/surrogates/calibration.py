"""How wrong a Gaussian process is on rows that it has not seen, without refitting it."""

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.likelihood import Likelihood
from turbostudy.surrogates.posterior import Z_95

C = {"k": 1.0}


def left_out(found: Likelihood, groups: Ints) -> tuple[Floats, Floats]:
    """The mean and variance of each row, from 0 to 1 as `found.y` is, given the rows of the other groups.

    The usual formula (Rasmussen and Williams 2006, eq. 5.12) flatters a model whose hyper-parameters have
    seen the row. So they are linearised, and left to forget it too. The variance is what the model would claim.
    """
    lower, weights, effects = found.projection, found.weights, found.projected_effects
    information = found.effects.T @ effects + C["k"] * found.variance * found.covariance.form.prior[1]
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


def inflation(errors: Floats, variance: Floats) -> float:
    """The factor on `variance` with which 95 % intervals would have held 95 % of `errors`.

    A few rows say little of a tail, so the answer leans on their mean square until there are many.
    """
    rows = len(errors)
    if rows < 4:
        return 1.0
    ratios = np.abs(errors) / np.sqrt(np.maximum(variance, 1e-300))
    by_tail = np.quantile(ratios, 0.95, method="weibull") / Z_95
    by_spread = np.sqrt(np.mean(ratios**2)) * (1 + 2 / rows)
    trust = rows / (rows + 50)
    return float(np.clip(by_tail**trust * by_spread ** (1 - trust), 0.5, 30) ** 2)
