"""What every surrogate shares: raw inputs in, one fitted predictor a response, the same predictions out."""

from collections.abc import Iterable
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError, hint
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.folds import linked_groups
from turbostudy.surrogates.posterior import Posterior
from turbostudy.threads import blas_threads_for

_CHUNK_ROWS = 256  # so that a chunk's covariances stay in the cache
_STEP = 1e-4


class Predictor(Protocol):
    """One response fitted on encoded features: a frozen dataclass marked `@stored`.

    Export and the report's profiler trace `mean` and `posterior` on one row. So whatever depends on
    `features` is plain numpy (or `solve_lower`): no compiled code, no conversion, no branch on its values.
    """

    def mean(self, features: Floats) -> Floats: ...

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior: ...


class Surrogate(RegressorMixin, BaseEstimator):
    """A subclass stores its options in `__init__` and supplies `_fit_response`."""

    def check_options(self) -> None:
        """Raise InputError for an option that cannot be used."""

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Predictor:
        raise NotImplementedError

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        """One predictor a column of y, each on the rows where it is known."""
        known = ~np.isnan(y)
        return [self._fit_response(features[rows], y[rows, index], groups[rows]) for index, rows in enumerate(known.T)]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to (rows, inputs) and (rows,) or (rows, responses). Tuning holds `groups` out whole."""
        self.check_options()
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        self.encoder_ = Encoder.fit(X)
        features = self.encoder_(X)
        responses = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(features, responses)
        linked = linked_groups(features, groups)
        self.n_features_in_ = len(self.encoder_.low)
        self.single_response_ = responses.ndim == 1
        with blas_threads_for(len(features)):
            self.predictors_ = self._fit_responses(features, responses.reshape(len(features), -1), linked)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean, shaped as y was, and on request the standard deviation of a new observation."""
        check_is_fitted(self)
        features = self.encoder_(X)
        chunks = np.array_split(features, len(features) // _CHUNK_ROWS + 1)
        if not return_std:
            return self._shaped([each.mean(chunk) for chunk in chunks] for each in self.predictors_)
        found = [[each.posterior(chunk) for chunk in chunks] for each in self.predictors_]
        mean = self._shaped([part.mean for part in parts] for parts in found)
        return mean, self._shaped([part.std for part in parts] for parts in found)

    def posterior(self, X: Any, *, response: int = 0, covariance: bool = False) -> Posterior:
        """The mean, the doubt about the true function and the noise, apart."""
        check_is_fitted(self)
        return self.predictors_[response].posterior(self.encoder_(X), covariance)

    def gradient(self, X: Any, *, response: int = 0) -> Floats:
        """The mean's derivative by each input, in raw units: (rows, inputs), with 0 for a choice.

        It is analytic for Gaussian processes of one output, and by central differences for the others.
        """
        check_is_fitted(self)
        features, predictor, encoder = self.encoder_(X), self.predictors_[response], self.encoder_
        chunks = np.array_split(features, len(features) // _CHUNK_ROWS + 1)
        by_feature = np.vstack([gradient_of(predictor, chunk) for chunk in chunks])
        numeric = np.array([options is None for options in encoder.options]) & (encoder.span > 0)
        return by_feature[:, np.searchsorted(encoder.sources, np.arange(len(numeric)))] / np.where(
            numeric, encoder.span, np.inf
        )

    def _shaped(self, chunks_by_response: Iterable[list[Floats]]) -> Floats:
        table = np.column_stack([np.concatenate(chunks) for chunks in chunks_by_response])
        return table[:, 0] if self.single_response_ else table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def gradient_of(predictor: Any, features: Floats) -> Floats:
    """Of a predictor's mean, by its features."""
    if hasattr(predictor, "gradient"):
        return predictor.gradient(features)
    steps = _STEP * np.eye(features.shape[1])
    changes = [predictor.mean(features + step) - predictor.mean(features - step) for step in steps]
    return np.column_stack(changes) / (2 * _STEP)


def require_flags(**options: Any) -> None:
    for name, value in options.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} = {value!r} must be true or false")


def require_count(name: str, value: Any, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} = {value!r} must be a whole number from {least} to {most:,}")


def require_option(name: str, value: Any, known: Iterable[str]) -> None:
    if value not in list(known):
        raise InputError(f"{name} = {value!r} is not known; {hint(value, known)}")


def require_positive(**options: Any) -> None:
    """Each option is a number above zero, or None to have it tuned."""
    for name, value in options.items():
        if value is not None and not (isinstance(value, int | float | np.number) and value > 0):
            raise InputError(f"{name} = {value!r} must be a number above 0")
