"""What every surrogate shares: raw inputs in, one fitted predictor a response, the same predictions out."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError
from turbostudy.surrogates.domain import Domain
from turbostudy.surrogates.encoding import Encoder, as_numbers, is_plain
from turbostudy.surrogates.folds import linked_groups
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.tuning import Ranges
from turbostudy.threads import blas_threads_for

_CHUNK_ROWS = 256  # so that a chunk's covariances stay in the cache
_MOST_JOINT_ROWS = 10_000
_STEP = 1e-4


class Predictor(Protocol):
    """One response fitted on encoded features: a frozen dataclass marked `@stored`.

    Export and the report's profiler trace `mean` and `posterior` on one row. So whatever depends on
    `features` is plain numpy (or `solve_lower`): no compiled code, no conversion, no branch on its values.
    """

    def mean(self, features: Floats) -> Floats: ...

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior: ...


Fitter = Callable[[dict[str, Any]], list[Predictor]]  # from some options to a fit with them


class Surrogate(RegressorMixin, BaseEstimator):
    """A subclass stores its options in `__init__`, and supplies `_fit_response` or, if `joint`, `_fit_responses`."""

    joint = False  # whether the responses are fitted together

    def check_options(self) -> None:
        """Raise InputError for an option that cannot be used."""

    def search_ranges(self) -> Ranges:
        """The options that `Tuned` searches unless it is told otherwise."""
        return {}

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Predictor:
        raise NotImplementedError

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        """One predictor a column of y, each on the rows where it is known."""
        known = ~np.isnan(y)
        return [self._fit_response(features[rows], y[rows, index], groups[rows]) for index, rows in enumerate(known.T)]

    def _fitter(self, features: Floats, y: Floats, groups: Ints, varied: Iterable[str]) -> Fitter:
        """For a search over the `varied` options. A model that can share work between trials does so here."""
        return lambda options: copy(self).set_params(**options)._fit_responses(features, y, groups)

    def on(self, encoder: Encoder) -> Self:
        """An unfitted copy, ready to fit features that `encoder` has made."""
        model = clone(self)
        model.encoder_ = encoder
        return model

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to (rows, inputs) and (rows,) or (rows, responses), with NaN for a missing result.

        Tuning and the calibration of intervals hold `groups` out whole.
        """
        features, responses, linked = self._prepare(X, y, groups, Encoder.fit(X))
        with blas_threads_for(len(features)):
            self.predictors_ = self._fit_responses(features, responses, linked)
        return self

    def without_each_fold(self, X: Any, y: Floats, groups: Ints, folds: Ints, **options: Any) -> Iterator[Surrogate]:
        """A copy for each fold in turn, which owes nothing to that fold's rows."""
        for kept in (folds != fold for fold in np.unique(folds)):
            yield clone(self).fit(X[kept], y[kept], groups=groups[kept], **options)

    def _prepare(self, X: Any, y: Any, groups: Any, encoder: Encoder) -> tuple[Floats, Floats, Ints]:
        """The features, a table of responses and the linked groups, all checked."""
        self.check_options()
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        features, responses = encoder(X), checked_responses(y)
        check_rows(len(features), responses, groups)
        self.encoder_, self.features_ = encoder, features
        self.n_features_in_ = len(encoder.low)
        self.single_response_ = responses.ndim == 1
        return features, responses.reshape(len(features), -1), linked_groups(features, groups)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean, shaped as y was, and on request the standard deviation of a new observation."""
        chunks = self._chunks(X)
        if not return_std:
            return self._shaped([each.mean(chunk) for chunk in chunks] for each in self.predictors_)
        found = [[each.posterior(chunk) for chunk in chunks] for each in self.predictors_]
        mean = self._shaped([part.mean for part in parts] for parts in found)
        return mean, self._shaped([part.std for part in parts] for parts in found)

    def posterior(self, X: Any, *, response: int = 0, covariance: bool = False) -> Posterior:
        """The mean, the doubt about the true function and the noise, apart."""
        chunks, predictor = self._chunks(X), self.predictors_[response]
        if not covariance:
            parts = [predictor.posterior(chunk) for chunk in chunks]
            return Posterior(*np.hstack([[each.mean, each.variance, each.noise] for each in parts]))
        if len(X) > _MOST_JOINT_ROWS:
            raise InputError(f"a joint covariance takes up to {_MOST_JOINT_ROWS:,} rows, not {len(X):,}; ask for fewer")
        return predictor.posterior(np.vstack(chunks), covariance=True)

    def gradient(self, X: Any, *, response: int = 0) -> Floats:
        """The mean's derivative by each input, in raw units: (rows, inputs), with 0 for a choice.

        It is analytic for GaussianProcess and AutoSurrogate, and by central differences for the others.
        """
        by_feature = np.vstack([gradient_of(self.predictors_[response], chunk) for chunk in self._chunks(X)])
        encoder = self.encoder_
        numeric = np.array([options is None for options in encoder.options]) & (encoder.span > 0)
        first_features = np.searchsorted(encoder.sources, np.arange(len(numeric)))
        return by_feature[:, first_features] / np.where(numeric, encoder.span, np.inf)

    def outside(self, X: Any) -> Mask:
        """True for each row whose prediction is an extrapolation."""
        check_is_fitted(self, "predictors_")
        return Domain(self.features_, encoder=self.encoder_).outside(X)

    def only(self, response: int) -> Self:
        """This fitted model, for one of its responses."""
        model = copy(self)
        model.predictors_, model.single_response_ = [self.predictors_[response]], True
        return model

    def _chunks(self, X: Any) -> list[Floats]:
        check_is_fitted(self, "predictors_")
        features = self.encoder_(X)
        return np.array_split(features, len(features) // _CHUNK_ROWS + 1)

    def _shaped(self, chunks_by_response: Iterable[list[Floats]]) -> Floats:
        table = np.column_stack([np.concatenate(chunks) for chunks in chunks_by_response])
        return table[:, 0] if self.single_response_ else table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Wrapper(Surrogate):
    """A step taken before fitting `model`: once for each response, or once for all if it fits them together."""

    model: Surrogate

    @property
    def joint(self) -> bool:  # type: ignore[override]
        return self.model.joint

    def _fit_block(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        raise NotImplementedError

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        blocks = [y] if self.joint else np.hsplit(y, y.shape[1])
        return [predictor for block in blocks for predictor in self._fit_block(features, block, groups)]


def checked_responses(y: Any) -> Floats:
    if is_plain(y, 1):
        return y
    responses = as_numbers(y, "y", ensure_2d=False, ensure_all_finite="allow-nan")
    if np.isnan(responses).all(axis=0).any():
        raise InputError("a response in y is NaN in every row, so there is nothing to fit; leave it out")
    return responses


def check_rows(rows: int, y: Floats, groups: Any) -> None:
    for name, values in (("y", y), ("groups", groups)):
        if values is not None and len(values) != rows:
            raise InputError(f"X has {rows:,} rows and {name} has {len(values):,}; give each run a row in both")


def gradient_of(predictor: Any, features: Floats) -> Floats:
    """Of a predictor's mean, by its features."""
    if hasattr(predictor, "gradient"):
        return predictor.gradient(features)
    steps = _STEP * np.eye(features.shape[1])
    changes = [predictor.mean(features + step) - predictor.mean(features - step) for step in steps]
    return np.column_stack(changes) / (2 * _STEP)


def record_of(predictor: Any, name: str) -> Any:
    """The "tuning", "screening" or "metric" of a predictor or of one that it wraps, or None."""
    while predictor is not None and getattr(predictor, name, None) is None:
        predictor = getattr(predictor, "inner", None)
    return getattr(predictor, name, None)
