"""A few expensive runs, helped by many cheap ones.

The cheap runs' model becomes one more input of the expensive runs' model, with a trend along it. That is
hierarchical Kriging (Han and Görtz 2012) where the levels differ by a scale and a smooth correction, and the
non-linear scheme of Perdikaris et al. (2017) where they do not. The designs need not be nested.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.surrogates.auto import AutoSurrogate, fit_mixture
from turbostudy.surrogates.base import Predictor, Surrogate, checked_responses
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.encoding import Encoder, input_columns
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.options import require_count
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.threads import blas_threads_for


@stored("fused")
@dataclass(frozen=True)
class Fused:
    cheap: Predictor
    expensive: Predictor
    low: float  # the cheap values' range, which scales them as a feature
    span: float

    def _extended(self, features: Floats, estimate: Floats) -> Floats:
        return np.column_stack([features, (estimate - self.low) / self.span])

    def mean(self, features: Floats) -> Floats:
        return self.expensive.mean(self._extended(features, self.cheap.mean(features)))

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        """The cheap model's doubt is passed on to first order."""
        cheap, step = self.cheap.posterior(features, covariance), 1e-2 * self.span
        found = self.expensive.posterior(self._extended(features, cheap.mean), covariance)
        slope = (self.expensive.mean(self._extended(features, cheap.mean + step)) - found.mean) / step
        joint = None
        if found.covariance is not None and cheap.covariance is not None:
            joint = found.covariance + np.outer(slope, slope) * cheap.covariance
        return Posterior(found.mean, found.variance + slope**2 * cheap.variance, found.noise, joint)


class MultiFidelity(Surrogate):
    """Predicts the expensive level. A cheap function is called on `samples` designs within the ranges of X."""

    def __init__(self, *, samples: int = 300, seed: int = 0) -> None:
        self.samples = samples
        self.seed = seed

    def check_options(self) -> None:
        require_count("samples", self.samples, 2, 100_000)
        require_count("seed", self.seed, 0, 2**32 - 1)

    def fit(self, X: Any, y: Any, groups: Any = None, *, cheap: Any = None) -> Self:
        """`cheap` is a pair (X, y) of cheap runs, or a function from rows like X to values like y, NaN where it fails.

        Without it, the model is that of the expensive runs alone.
        """
        self.check_options()
        if cheap is None:
            return super().fit(X, y, groups)
        if callable(cheap):
            designs = self._designs(X)
            cheap = designs, cheap(designs)
        if not (isinstance(cheap, tuple | list) and len(cheap) == 2):
            raise InputError("cheap must be a pair (X, y) of cheap runs, or a function of rows like X")
        encoder = Encoder.fit(_stacked(X, cheap[0]))
        features, responses, linked = self._prepare(X, y, groups, encoder)
        values = checked_responses(cheap[1])
        if values.size != len(cheap[0]) * responses.shape[1]:
            raise InputError(
                f"the cheap results have the shape {values.shape}, but there are {len(cheap[0])} cheap designs "
                f"and {responses.shape[1]} responses"
            )
        values, rough = values.reshape(len(cheap[0]), -1), encoder(cheap[0])
        form = Form(np.append(encoder.log_ratios, 0.0), trend="linear", drift=True)
        self.predictors_, self.features_ = [], np.vstack([features, rough])
        with blas_threads_for(len(rough)):
            models = AutoSurrogate().on(encoder)._fit_responses(rough, values, np.arange(len(rough)))
            for model, column in zip(models, responses.T, strict=True):
                known, everywhere = ~np.isnan(column), model.mean(self.features_[:2000])
                low, span = float(everywhere.min()), float(np.ptp(everywhere)) or 1.0
                extended = np.column_stack([features, (model.mean(features) - low) / span])
                expensive = fit_mixture(Sample(extended[known], column[known], linked[known]), form)
                self.predictors_.append(Fused(model, expensive, low, span))
        return self

    def _fit_response(self, features: Floats, y: Floats, groups: Any) -> Predictor:
        return fit_mixture(Sample(features, y, groups), Form(self.encoder_.log_ratios))

    def _designs(self, X: Any) -> Any:
        """X, and a Latin hypercube over its ranges. A choice or a whole number stays one."""
        rng, columns = np.random.default_rng(self.seed), []
        for column in input_columns(X):
            unit = (rng.permutation(self.samples) + 0.5) / self.samples
            if isinstance(column, pd.Categorical):
                columns.append(column.categories[(unit * len(column.categories)).astype(int)])
            else:
                columns.append(column.min() + unit * np.ptp(column))
        if not isinstance(X, pd.DataFrame):
            return np.vstack([X, np.column_stack(columns)])
        more = pd.DataFrame(dict(zip(X.columns, columns, strict=True)))
        whole = {name: kind for name, kind in X.dtypes.items() if kind.kind in "iub"}
        return pd.concat([X, more.round(dict.fromkeys(whole, 0)).astype(whole)], ignore_index=True)


def _stacked(expensive: Any, cheap: Any) -> Any:
    """Both levels' inputs as one table, so that they share their scaling and their choices."""
    names = list(expensive.columns) if isinstance(expensive, pd.DataFrame) else None
    first, second = input_columns(expensive), input_columns(cheap, names)
    if len(first) != len(second):
        raise InputError(f"the cheap runs have {len(second)} inputs, and the expensive ones {len(first)}")
    columns = [np.concatenate([np.asarray(a), np.asarray(b)]) for a, b in zip(first, second, strict=True)]
    return pd.DataFrame(dict(zip(names or range(len(columns)), columns, strict=True)))
