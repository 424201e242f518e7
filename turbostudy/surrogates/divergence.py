"""Telling the values of a solver that diverged from true extremes, such as the loss in stall.

A value is suspect only if a wide gap parts it from all the ordinary ones. It is then set aside if it is
absurdly large, if it is a script's placeholder, or if nothing in the inputs accounts for it.
"""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from turbostudy.arrays import Floats, Mask
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.kernels import squared_distances
from turbostudy.surrogates.kriging import fit_kriging

_FEWEST_ROWS = 8
_ORDINARY_SHARE = 0.75  # at least this many of the values are taken to be sound
# Gaps, in ranges of the ordinary values.
_SUSPECT_GAP = 4.0
_ABSURD_GAP = 100.0
_ACCOMPANYING_GAP = 0.75  # enough for a run that has diverged in another response
_MOST_MODELLED_ROWS = 400


def find_diverged(x: Any, y: Any) -> Mask:
    """True for each value that looks diverged. y is (rows,) or (rows, responses), and may hold NaN."""
    return diverged_values(Encoder.fit(x)(x), np.asarray(y, dtype=float))


def diverged_values(features: Floats, y: Floats) -> Mask:
    table = y.reshape(len(y), -1)
    found = np.zeros(table.shape, dtype=bool)
    for column, marks in zip(table.T, found.T, strict=True):
        known = np.isfinite(column)
        marks[known] = _diverged(features[known], column[known])
    doubted = found.any(axis=1)
    for column, marks in zip(table.T, found.T, strict=True):
        sound = column[~doubted & np.isfinite(column)]
        if len(sound) >= _FEWEST_ROWS and np.ptp(sound) > 0:
            marks |= doubted & (_beyond(column, sound) > _ACCOMPANYING_GAP) & _gross(column, sound)
    return found.reshape(y.shape)


def _beyond(values: Floats, ordinary: Floats) -> Floats:
    """How far outside the range of `ordinary`, in such ranges."""
    return np.maximum(values - ordinary.max(), ordinary.min() - values) / np.ptp(ordinary)


def _gross(values: Floats, ordinary: Floats) -> Mask:
    """Whether each value is out by more than a few per cent, as a diverged one is.

    A response that mostly sits at one value, such as a length of separated flow, has no range to judge by.
    """
    at_rest = np.unique(ordinary, return_counts=True)[1].max() > len(ordinary) / 2
    return (np.abs(values - np.median(ordinary)) > 0.2 * np.abs(np.median(ordinary))) & (not at_rest)


def _diverged(features: Floats, y: Floats) -> Mask:
    suspect = _past_a_gap(y)
    if not suspect.any():
        return suspect
    sound, ordinary = ~suspect, y[~suspect]
    suspect &= _gross(y, ordinary)
    absurd = suspect & (_beyond(y, ordinary) > _ABSURD_GAP) & (np.abs(y) > 30 * np.abs(ordinary).max())
    if (ordinary > 0).all() or (ordinary < 0).all():  # a response that spans decades is judged in decades
        same_sign = y * ordinary[0] > 0
        absurd &= ~same_sign | (_beyond(np.log(np.abs(y) + 1e-300), np.log(np.abs(ordinary))) > 0.75)
    absurd |= suspect & _placeholders(y, ordinary)
    for side in (1, -1):
        rows = np.flatnonzero(suspect & (side * y > side * np.median(ordinary)))
        if (~absurd[rows]).any():
            rows = rows[~absurd[rows]]
            absurd[rows] = ~_accounted_for(features[rows], features[sound], side * ordinary)
            absurd[rows] &= ~_replicated(features[rows], y[rows], float(np.ptp(ordinary)))
    return absurd


def _placeholders(y: Floats, ordinary: Floats) -> Mask:
    """Values such as -1 and 9999, unless they belong to a count. A 0 may well be true."""
    if (ordinary == ordinary.round()).mean() > 0.5:
        return np.zeros(len(y), dtype=bool)
    return ((y == -1) & (ordinary > 0).all()) | np.isin(np.abs(y), 10 ** np.arange(2, 10) - 1)


def _replicated(features: Floats, y: Floats, spread: float) -> Mask:
    """Whether another run of the same design gave nearly the same. An exact copy is no second witness."""
    gaps = np.abs(y - y[:, None])
    return ((squared_distances(features, features) < 1e-12) & (gaps > 0) & (gaps < spread)).sum(axis=1) > 0


def _past_a_gap(y: Floats) -> Mask:
    """The values beyond the first wide gap, going out from the median."""
    if len(y) < _FEWEST_ROWS:
        return np.zeros(len(y), dtype=bool)
    distances = np.abs(y - np.median(y))
    order = np.argsort(distances)
    ranges = (np.maximum.accumulate(y[order]) - np.minimum.accumulate(y[order]))[:-1]
    wide = (np.diff(distances[order]) > _SUSPECT_GAP * ranges) & (ranges > 1e-9 * np.abs(np.median(y)))
    wide[: int(np.ceil(_ORDINARY_SHARE * len(y))) - 1] = False
    return distances > (distances[order][wide.argmax()] if wide.any() else np.inf)


def _accounted_for(suspects: Floats, features: Floats, y: Floats) -> Mask:
    """Whether each suspect, whose value is high, lies where a real extreme would.

    That is: where the ordinary runs are heading, past all of them on some input or pair of inputs, or
    beside another suspect.
    """
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_MODELLED_ROWS]
    trend = fit_kriging(features[rows], rankdata(y)[rows], Form(np.zeros(features.shape[1]), trend="quadratic"))
    foreseen = trend.mean(suspects) >= np.quantile(trend.mean(features[rows]), 0.8)

    width = features.shape[1]
    directions = np.eye(width)
    if 4 * width**2 < len(y):  # with more inputs, any row is the last in some pair of them
        first, second = (directions[index] for index in np.triu_indices(width, 1))
        directions = np.vstack([directions, first + second, first - second])
    along, theirs = suspects @ directions.T, features @ directions.T
    outermost = ((along > theirs.max(axis=0)) | (along < theirs.min(axis=0))).any(axis=1)

    between = squared_distances(suspects, suspects)
    between[between < 1e-12] = np.inf
    nearby = np.partition(squared_distances(suspects, features), 1, axis=1)[:, 1]
    return foreseen | outermost | (between.min(axis=1) <= nearby)
