"""Finding a response that jumps between batches of runs, as when a mesh or a reference value was changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from turbostudy.arrays import Floats, Mask
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.kriging import fit_kriging

_FEWEST_ROWS = 4  # in a batch
_MOST_MODELLED_ROWS = 300
_WORTH_TESTING = 3.0  # standard errors between the mean ranks of a batch and the rest
_CONVINCING = 10.0  # gain in log evidence
_LARGE = 0.25  # of the response's standard deviation


@dataclass(frozen=True)
class Jump:
    """At the same inputs, the response is typically `inside` in the batch and `outside` in the other rows."""

    batch: Mask
    group: Any  # the group that is the batch, or None if it is the table's first rows
    inside: float
    outside: float


def find_jump(x: Any, y: Floats, residuals: Floats, groups: Any = None) -> Jump | None:
    """A step in y, at some place in the order of the rows or in one group, that the inputs do not explain.

    Held-out `residuals` point to a batch. It counts if a Gaussian process that is told of it gains much evidence.
    """
    batches: list[tuple[Mask, Any]] = []
    for values in (residuals, y):
        ranks = (rankdata(values) - (len(y) + 1) / 2) * np.sqrt(12) / len(y)
        contrasts = _contrasts(np.cumsum(ranks), np.arange(1, len(y) + 1), len(y))
        if contrasts.max() > _WORTH_TESTING:
            batches.append((np.arange(len(y)) <= contrasts.argmax(), None))
        if groups is not None and values is residuals:
            labels, codes, sizes = np.unique(np.asarray(groups, dtype=str), return_inverse=True, return_counts=True)
            contrasts = _contrasts(np.bincount(codes, ranks), sizes, len(y))
            if contrasts.max() > _WORTH_TESTING:
                batches.append((codes == contrasts.argmax(), str(labels[contrasts.argmax()])))
    if not batches:
        return None
    encoder = Encoder.fit(x)
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_MODELLED_ROWS]
    features = encoder(x)[rows]
    form = Form(np.append(encoder.log_ratios, 0), trend="linear", warp_response=True, drift=True)
    fits = [fit_kriging(np.column_stack([features, batch[rows]]), y[rows], form) for batch, _ in batches]
    best = int(np.argmax([fit.evidence for fit in fits]))
    untold = fit_kriging(features, y[rows], Form(encoder.log_ratios, trend="linear", warp_response=True))
    inside, outside = (fits[best].mean(np.column_stack([features, np.full(len(rows), flag)])) for flag in (1.0, 0.0))
    if fits[best].evidence < untold.evidence + _CONVINCING or abs(np.median(inside - outside)) < _LARGE * y.std():
        return None
    return Jump(*batches[best], float(np.median(inside)), float(np.median(outside)))


def _contrasts(sums: Any, sizes: Any, rows: int) -> Floats:
    """In standard errors, for batches of `sizes` whose centred, standardised values add up to `sums`."""
    enough = np.minimum(sizes, rows - sizes) >= _FEWEST_ROWS
    return enough * np.abs(sums) / np.sqrt(np.maximum(sizes * (rows - sizes) / rows, 1))
