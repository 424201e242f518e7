"""Gaussian-process regression (Kriging) with a length scale an input, a trend and learned noise."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Fitter, Predictor, Surrogate
from turbostudy.surrogates.calibration import calibrate
from turbostudy.surrogates.covariance import KERNEL_NAMES, TREND_DEGREES, Covariance, Form
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.likelihood import Likelihood
from turbostudy.surrogates.options import (
    require_count,
    require_flags,
    require_not_negative,
    require_option,
    require_positive,
)
from turbostudy.surrogates.sparse import INDUCING_POINTS, MOST_EXACT_ROWS, sparsify
from turbostudy.surrogates.tuning import Ranges

_MOST_INDUCING_POINTS = 6000


class GaussianProcess(Surrogate):
    """One Gaussian process a response.

    kernel: "mixed" (smooth plus a learned share of rough), "two_scale", "squared_exponential",
        "matern52" or "matern32".
    trend: "constant", "linear", "quadratic" or "additive" (a curve an input); the data shrink its terms.
    warp, warp_response: learn a monotone change of scale of each input, and of the response.
    metric: how many oblique directions to learn, beside the inputs' own.
    noise: a run's standard deviation in the response's units, where it is known; 0 interpolates.
    inducing: how many points the sparse form has. Without it, that form takes over past 3,000 rows.
    length_factor, nugget_factor: multiply what the likelihood finds; `Tuned` searches them.
    warm_start: start each fit from the hyper-parameters of the last.
    """

    def __init__(
        self,
        *,
        kernel: str = "mixed",
        trend: str = "constant",
        warp: bool = False,
        warp_response: bool = False,
        metric: int = 0,
        noise: float | None = None,
        inducing: int | None = None,
        length_factor: float = 1.0,
        nugget_factor: float = 1.0,
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.trend = trend
        self.warp = warp
        self.warp_response = warp_response
        self.metric = metric
        self.noise = noise
        self.inducing = inducing
        self.length_factor = length_factor
        self.nugget_factor = nugget_factor
        self.warm_start = warm_start

    def check_options(self) -> None:
        require_option("kernel", self.kernel, KERNEL_NAMES)
        require_option("trend", self.trend, TREND_DEGREES)
        require_flags(warp=self.warp, warp_response=self.warp_response, warm_start=self.warm_start)
        require_count("metric", self.metric, 0, 20)
        if self.inducing is not None:
            require_count("inducing", self.inducing, 2, _MOST_INDUCING_POINTS)
        require_not_negative(noise=self.noise)
        require_positive(length_factor=self.length_factor, nugget_factor=self.nugget_factor)
        if self.noise is not None and self.warp_response:
            raise InputError("a known noise cannot be kept with warp_response; remove one of the two")

    def search_ranges(self) -> Ranges:
        return {"length_factor": (0.25, 4.0)} | ({"nugget_factor": (2.0**-6, 2.0**6)} if self.noise is None else {})

    @property
    def _form(self) -> Form:
        return Form(self.encoder_.log_ratios, self.kernel, self.trend, self.warp, self.metric, self.warp_response)

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        earlier: list[Any] = getattr(self, "predictors_", []) if self.warm_start else []
        if len(earlier) != y.shape[1] or len(earlier[0].covariance.length_scales) != features.shape[1]:
            earlier = []
        predictors = []
        for index, known in enumerate(~np.isnan(y.T)):
            sample = Sample(features[known], y[known, index], groups[known])
            start = earlier[index].covariance if earlier else None
            found = sample.search(self._form, start, staged=start is None, noise=self.noise)
            if (self.length_factor, self.nugget_factor) != (1, 1):
                found = found.at(_scaled(found, self.length_factor, self.nugget_factor).parameters)
            predictors.append(self._finish(sample, found))
        return predictors

    def _finish(self, sample: Sample, found: Likelihood) -> Predictor:
        exact = sample.kriging(found)
        if len(sample) > (self.inducing or MOST_EXACT_ROWS):
            return sparsify(exact, self.inducing or INDUCING_POINTS)
        return exact if self.noise is not None else replace(exact, inflation=calibrate(sample, [found], np.ones(1)))

    def _fitter(self, features: Floats, y: Floats, groups: Ints, varied: Iterable[str]) -> Fitter:
        if not set(varied) <= {"length_factor", "nugget_factor"} or len(y) > MOST_EXACT_ROWS:
            return super()._fitter(features, y, groups, varied)
        sample = Sample(features, y[:, 0])
        fitted = sample.kriging(sample.search(self._form, noise=self.noise))

        def fit(options: dict[str, Any]) -> list[Predictor]:
            factors = (options.get(name, getattr(self, name)) for name in ("length_factor", "nugget_factor"))
            return [replace(fitted, covariance=_scaled(fitted, *factors))]

        return fit


def _scaled(fit: Any, length_factor: float, nugget_factor: float) -> Covariance:
    parameters, slots = fit.covariance.parameters.copy(), fit.covariance.form.slots
    parameters[slots["lengths"]] += np.log(length_factor)
    parameters[slots["metric"]] /= length_factor
    parameters[slots["nugget"]] += np.log(nugget_factor)
    return replace(fit.covariance, parameters=parameters)
