"""Gaussian-process regression (Kriging) with a length scale an input, a trend and learned noise."""

from dataclasses import replace
from typing import Any

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Predictor, Surrogate, require_count, require_flags, require_option
from turbostudy.surrogates.calibration import inflation, left_out
from turbostudy.surrogates.covariance import KERNEL_NAMES, TREND_DEGREES, Form
from turbostudy.surrogates.kriging import Sample
from turbostudy.surrogates.sparse import sparsify

MOST_EXACT_ROWS = 3000
INDUCING_POINTS = 1500
_MOST_INDUCING_POINTS = 6000


class GaussianProcess(Surrogate):
    """One Gaussian process a response.

    kernel: "mixed" (smooth plus a learned share of rough), "squared_exponential", "matern52" or "matern32".
    trend: "constant", "linear", "quadratic" or "additive" (a curve an input); the data shrink its terms.
    warp, warp_response: learn a monotone change of scale of each input, and of the response.
    metric: how many oblique directions to learn, beside the inputs' own.
    noise: a run's standard deviation in the response's units, where it is known; 0 interpolates.
    inducing: how many points the sparse form has. Without it, that form takes over past 3,000 rows.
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
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.trend = trend
        self.warp = warp
        self.warp_response = warp_response
        self.metric = metric
        self.noise = noise
        self.inducing = inducing
        self.warm_start = warm_start

    def check_options(self) -> None:
        require_option("kernel", self.kernel, KERNEL_NAMES)
        require_option("trend", self.trend, TREND_DEGREES)
        require_flags(warp=self.warp, warp_response=self.warp_response, warm_start=self.warm_start)
        require_count("metric", self.metric, 0, 20)
        if self.inducing is not None:
            require_count("inducing", self.inducing, 2, _MOST_INDUCING_POINTS)
        if self.noise is not None and not (isinstance(self.noise, int | float) and self.noise >= 0):
            raise InputError(f"noise = {self.noise!r} must be a standard deviation, 0 or more")
        if self.noise is not None and self.warp_response:
            raise InputError("a known noise cannot be kept with warp_response; remove one of the two")

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        earlier = getattr(self, "predictors_", []) if self.warm_start else []
        starts = earlier if len(earlier) == y.shape[1] else [None] * y.shape[1]
        return [self._fit(Sample(features, column, groups), start) for column, start in zip(y.T, starts, strict=True)]

    def _fit(self, sample: Sample, earlier: Any) -> Predictor:
        form = Form(self.encoder_.log_ratios, self.kernel, self.trend, self.warp, self.metric, self.warp_response)
        if earlier is not None and len(earlier.covariance.form.log_ratios) == len(form.log_ratios):
            found = sample.search(form, earlier.covariance, searched=len(sample), noise=self.noise)
        else:
            found = sample.search(form, noise=self.noise)
        exact = sample.kriging(found, found.evidence)
        if len(sample) > (self.inducing or MOST_EXACT_ROWS):
            return sparsify(exact, self.inducing or INDUCING_POINTS)
        if self.noise is not None:
            return exact
        mean, variance = left_out(found, sample.groups)
        return replace(exact, inflation=inflation(mean - found.y, variance))
