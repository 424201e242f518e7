"""Polynomial response surfaces, by ridge regression."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Surrogate
from turbostudy.surrogates.calibration import inflation
from turbostudy.surrogates.folds import assign_folds
from turbostudy.surrogates.options import require_count, require_not_negative
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.tuning import Ranges

_MOST_TERMS = 2000
_MOST_CELLS = 60_000_000  # rows × terms
_PENALTIES = 10.0 ** np.arange(-10, 3.1, 0.5)


def _products(features: Floats, terms: Ints) -> Floats:
    """A column a term. Each row of `terms` lists its factors: 0 for none, j for feature j - 1 scaled to ±1."""
    factors = np.hstack([np.ones((len(features), 1)), 2 * features - 1])
    columns = factors[:, terms[:, 0]]
    for more in terms.T[1:]:
        columns = columns * factors[:, more]
    return columns


@stored("polynomial")
@dataclass(frozen=True)
class Polynomial:
    terms: Ints
    centres: Floats  # each term's mean over the data
    level: float
    coefficients: Floats
    doubt: Floats  # a square root of the coefficients' covariance
    noise: float
    rows: int

    @property
    def degree(self) -> int:
        return self.terms.shape[1]

    def mean(self, features: Floats) -> Floats:
        return self.level + (_products(features, self.terms) - self.centres) @ self.coefficients

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        columns = _products(features, self.terms) - self.centres
        spread, of_level = columns @ self.doubt, self.noise / self.rows
        joint = spread @ spread.T + of_level if covariance else None
        variance = (spread**2).sum(axis=1) + of_level
        return Posterior(self.level + columns @ self.coefficients, variance, np.full(len(features), self.noise), joint)


class ResponseSurface(Surrogate):
    """A full polynomial in inputs scaled to ±1. `degree` and the ridge `penalty` are cross-validated unless given.

    `degree=2, penalty=0` is the classical least-squares quadratic.
    """

    def __init__(self, *, degree: int | None = None, penalty: float | None = None) -> None:
        self.degree = degree
        self.penalty = penalty

    def check_options(self) -> None:
        if self.degree is not None:
            require_count("degree", self.degree, 1, 10)
        require_not_negative(penalty=self.penalty)

    def search_ranges(self) -> Ranges:
        ranges: Ranges = {"degree": (1, 3), "penalty": (2.0**-14, 2.0**6)}
        return {name: bounds for name, bounds in ranges.items() if getattr(self, name) is None}

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Polynomial:
        rows, width = features.shape
        most = min(_MOST_TERMS, _MOST_CELLS // rows)
        if self.degree is None:
            degrees = [1] + [each for each in (2, 3, 4) if comb(width + each, each) <= min(most, 3 * rows)]
        elif (count := comb(width + self.degree, self.degree)) > most:
            raise InputError(
                f"degree {self.degree} in {width} inputs has {count:,} terms, and {most:,} are allowed; lower it"
            )
        else:
            degrees = [self.degree]
        fits = [self._fit_degree(features, y, groups, degree) for degree in degrees]
        least = min(error for error, _ in fits) + 1e-16 * y.var()
        return next(fit for error, fit in fits if error <= 1.05 * least)  # the simplest that is as good

    def _fit_degree(self, features: Floats, y: Floats, groups: Ints, degree: int) -> tuple[float, Polynomial]:
        """The held-out mean squared error, and the fit to all rows."""
        terms = np.array(list(combinations_with_replacement(range(features.shape[1] + 1), degree))[1:])
        columns = _products(features, terms)
        centres, level = columns.mean(axis=0), float(y.mean())
        columns, y = columns - centres, y - level
        gram, moments = columns.T @ columns, columns.T @ y
        penalties = _PENALTIES if self.penalty is None else np.array([max(self.penalty, _PENALTIES[0])])
        folds = assign_folds(groups, 20 if len(terms) < 150 else 5)
        errors, leverage = np.zeros((2, len(y), len(penalties)))
        for held in (folds == fold for fold in np.unique(folds) if folds.any()):
            out, kept = columns[held], len(y) - held.sum()
            shift, y_shift = -out.sum(axis=0) / kept, -y[held].sum() / kept  # the means of the rows kept
            values, axes = np.linalg.eigh(gram - out.T @ out - kept * np.outer(shift, shift))
            shrink, along = 1 / (np.abs(values)[:, None] + penalties), (out - shift) @ axes
            projected = (moments - y[held] @ out - kept * y_shift * shift) @ axes
            errors[held] = (along * projected) @ shrink + (y_shift - y[held])[:, None]
            leverage[held] = along**2 @ shrink + 1 / kept
        best = np.argmin((errors**2).sum(axis=0))
        errors, relative = errors[:, best], 1 + leverage[:, best]
        noise = float(np.mean(errors**2 / relative))
        noise *= inflation(errors, noise * relative)
        values, axes = np.linalg.eigh(gram)
        root = axes / np.sqrt(np.abs(values) + penalties[best])
        fit = Polynomial(terms, centres, level, root @ (moments @ root), np.sqrt(noise) * root, noise, len(y))
        return float(np.mean(errors**2)), fit
