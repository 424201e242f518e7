"""A Gaussian process's prior covariance: its form, its hyper-parameters and what is believed of them beforehand.

n rows, d features
u   (n, d)  the features, centred and warped
z   (n, m)  u over its length scales, then the learned metric's directions, then u over any second length scales
B   (n, q)  the trend's curves of u, each times the standard deviation of its coefficient
k(x, x') = correlation(|z - z'|²) + B·B', in units of the signal variance
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.kernels import KERNELS, matern32, squared_distances, squared_exponential
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.warps import warp_inputs

KERNEL_NAMES = ("mixed", "two_scale", *KERNELS)
TREND_DEGREES = {"constant": 0, "linear": 1, "quadratic": 2, "additive": 5}
JITTER = 1e-14  # of the trace of a covariance matrix: what its rounding calls for on the diagonal


class Prior(NamedTuple):
    """A normal prior on a block of parameters, within bounds. They also move together, by `shared`."""

    size: int
    centre: float | Floats
    spread: float | Floats
    low: float
    high: float
    shared: float = 0.0


class Temperament(NamedTuple):
    """The priors that depend on what a model is for, on logarithms. The defaults suit prediction."""

    length: float = 1.2  # not a logarithm: a length scale over the root of the number of features
    length_spread: float = 1.1
    length_shared: float = 1.5
    trend: float = -0.5
    trend_spread: float = 1.1
    trend_shared: float = 3.0
    trend_decay: float = -1.0
    nugget: tuple[float, float] = (-9.0, 5.0)
    rough_share: tuple[float, float] = (-3.5, 4.0)


@stored("form")
@dataclass(frozen=True)
class Form:
    """Which parts a covariance has.

    The "mixed" kernel is a squared exponential plus a learned share of Matérn 3/2, whose length scales are a
    multiple of the first's. In "two_scale" they are free, so that one input can be rough and the others smooth.
    """

    log_ratios: Floats  # log(high/low) of each feature's input where it is positive, otherwise 0
    kernel: str = "mixed"
    trend: str = "constant"
    warp: bool = False
    metric: int = 0  # how many directions are learned
    warp_response: bool = False
    power: float = 1.0  # the power of the inputs that their warps start from; 0 is the logarithm
    bend: float = 0.0  # where the response's warp starts
    even: bool = False  # the inputs are expected to matter about equally
    drift: bool = False  # the last feature is a cheaper estimate of the response
    temperament: ClassVar[Temperament] = Temperament()

    @cached_property
    def priors(self) -> dict[str, Prior]:
        """Lengths, the nugget and the amplitudes are logarithms."""
        d, degree = len(self.log_ratios), TREND_DEGREES[self.trend]
        mixed, two_scale, usual = self.kernel == "mixed", self.kernel == "two_scale", self.temperament
        if self.even:
            usual = usual._replace(length_spread=0.5, trend_spread=0.5)
        drift, length = self.drift * (np.arange(d) == d - 1), np.log(usual.length * np.sqrt(d))
        trend = (usual.trend + 3 * drift)[: d * bool(degree)]
        return {
            "lengths": Prior(d, length + 2 * drift, usual.length_spread, -5, 8, usual.length_shared),
            "nugget": Prior(1, *usual.nugget, -25, 7),
            "rough_share": Prior(mixed or two_scale, *usual.rough_share, -20, 6),
            "rough_rate": Prior(mixed, 0.4, 0.7, -2, 4),
            "rough_lengths": Prior(d * two_scale, length - 1, 1.3, -7, 8, shared=1.0),
            "warps": Prior(d * self.warp, (self.power * self.log_ratios)[: d * self.warp], 0.8, -6, 6),
            "metric": Prior(d * self.metric, 0, 0.7 / np.sqrt(d), -30, 30),
            "trend": Prior(len(trend), trend, usual.trend_spread, -10, 6, usual.trend_shared),
            "trend_decay": Prior(degree > 1, usual.trend_decay, 1, -5, 0.5),
            "bend": Prior(self.warp_response, self.bend, 1.2, -5, 8),
        }

    @cached_property
    def slots(self) -> dict[str, slice]:
        ends = np.cumsum([each.size for each in self.priors.values()]).tolist()
        return {name: slice(end - each.size, end) for (name, each), end in zip(self.priors.items(), ends, strict=True)}

    @cached_property
    def prior(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The parameters' mean, precision matrix, and lower and upper bounds."""
        count = self.slots["bend"].stop
        (centre, spread, low, high), shared = np.empty((4, count)), np.zeros((count, count))
        for name, each in self.priors.items():
            slot = self.slots[name]
            centre[slot], spread[slot], low[slot], high[slot] = each.centre, each.spread, each.low, each.high
            shared[slot, slot] = each.shared**2
        return centre, np.linalg.inv(shared + np.diag(spread**2)), low, high

    def starting_from(self, earlier: Covariance | None) -> Covariance:
        """Where a search starts: at `earlier`, as far as its form has the same parts."""
        parameters = self.prior[0].copy()
        parameters[self.slots["nugget"]] = -4.0
        if earlier is not None:
            for name, slot in self.slots.items():
                values = earlier[name][: slot.stop - slot.start]
                parameters[slot.start : slot.start + len(values)] = values
            if self.kernel == "two_scale" != earlier.form.kernel:
                parameters[self.slots["rough_lengths"]] = np.minimum(earlier["lengths"], 1) - 1.5
                parameters[self.slots["rough_share"]] = np.clip(parameters[self.slots["rough_share"]], -7, -3)
        return Covariance(self, parameters)


class Embedding(NamedTuple):
    u: Floats
    u_by_feature: Floats
    u_by_warp: Floats
    z: Floats
    basis: Floats  # B, a degree at a time


@stored("covariance")
@dataclass(frozen=True)
class Covariance:
    form: Form
    parameters: Floats

    def __getitem__(self, name: str) -> Floats:
        return self.parameters[self.form.slots[name]]

    @property
    def nugget(self) -> float:
        """The noise variance over the signal variance."""
        return float(np.exp(self["nugget"][0]))

    @property
    def length_scales(self) -> Floats:
        return np.exp(self["lengths"])

    @property
    def directions(self) -> Floats:
        """(d, metric)."""
        return self["metric"].reshape(self.form.metric, len(self.form.log_ratios)).T

    @cached_property
    def amplitudes(self) -> list[Floats]:
        """The standard deviations of the trend's coefficients, a degree at a time."""
        degrees = range(TREND_DEGREES[self.form.trend])
        return [np.exp(self["trend"] + degree * self["trend_decay"].sum()) / 2 for degree in degrees]

    @cached_property
    def rough(self) -> tuple[float, float]:
        """The Matérn part's share of the variance, and the factor on its squared distances."""
        return float(1 / (1 + np.exp(-self["rough_share"][0]))), float(np.exp(2 * self["rough_rate"].sum()))

    def embed(self, features: Floats) -> Embedding:
        form = self.form
        if form.warp or form.power != 1:
            bends = self["warps"] if form.warp else form.power * form.log_ratios
            u, by_feature, by_warp = warp_inputs(features, form.log_ratios, bends)
        else:
            u, by_feature, by_warp = features - 0.5, np.ones(1), np.zeros(1)
        z = u / self.length_scales
        if form.metric:
            z = np.hstack([z, u @ self.directions])
        if form.kernel == "two_scale":
            z = np.hstack([z, u * np.exp(-self["rough_lengths"])])
        terms = [each * size for each, size in zip(self._curves(u)[0], self.amplitudes, strict=True)]
        return Embedding(u, by_feature, by_warp, z, np.hstack(terms) if terms else np.zeros((len(u), 0)))

    def _curves(self, u: Floats) -> tuple[list[Floats], list[Floats]]:
        """A line, then sines and cosines that rise in frequency: like powers, but bounded. And their slopes."""
        values, slopes = [2 * u], [np.full(u.shape, 2.0)]
        for degree in range(2, len(self.amplitudes) + 1):
            rate = 1.25 * degree
            angle = rate * u + degree % 2 * np.pi / 2
            values.append(np.cos(angle))
            slopes.append(-rate * np.sin(angle))
        return values[: len(self.amplitudes)], slopes[: len(self.amplitudes)]

    def basis_by_u(self, u: Floats) -> Floats:
        return np.hstack([each * size for each, size in zip(self._curves(u)[1], self.amplitudes, strict=True)])

    @cached_property
    def columns(self) -> list[slice]:
        """Those of z that the kernel reads, or that each of its two parts does."""
        first = len(self.form.log_ratios) + self.form.metric
        return [slice(first), slice(first, None)] if self.form.kernel == "two_scale" else [slice(first)]

    def _distances(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """Squared, for the smooth part and for the rough one."""
        s, *second = (squared_distances(a[:, columns], b[:, columns]) for columns in self.columns)
        return s, second[0] if second else s * self.rough[1]

    def correlation(self, a: Floats, b: Floats) -> Floats:
        """Between rows of z."""
        if self.form.kernel in KERNELS:
            return KERNELS[self.form.kernel](squared_distances(a, b))[0]
        s, rough_s = self._distances(a, b)
        smooth, rough = squared_exponential(s)[0], matern32(rough_s)[0]
        rough -= smooth
        rough *= self.rough[0]
        rough += smooth
        return rough

    def correlation_parts(self, a: Floats, b: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
        """The correlation, and its derivatives.

        First by the squared distance in each of `columns`, times -2; then by any rough_share and rough_rate.
        """
        if self.form.kernel in KERNELS:
            correlation, slope = KERNELS[self.form.kernel](squared_distances(a, b))
            return correlation.copy() if correlation is slope else correlation, [slope], []
        (share, rate), (s, rough_s) = self.rough, self._distances(a, b)
        by_share, slope = matern32(rough_s)
        slope *= share * rate
        by_rate = [np.negative(product := slope * s, out=product)] if self.form.kernel == "mixed" else []
        smooth = squared_exponential(s)[0]
        by_share -= smooth
        by_share *= share
        correlation = smooth + by_share
        by_share *= 1 - share
        smooth *= 1 - share
        return correlation, [np.add(slope, smooth, out=slope)] if by_rate else [smooth, slope], [by_share, *by_rate]

    def __call__(self, a: Embedding, b: Embedding) -> Floats:
        correlation = self.correlation(a.z, b.z)
        return correlation + a.basis @ b.basis.T if self.amplitudes else correlation

    def times(self, a: Embedding, b: Embedding, weights: Floats) -> Floats:
        """k(a, b) @ weights."""
        product = self.correlation(a.z, b.z) @ weights
        return product + a.basis @ (weights @ b.basis) if self.amplitudes else product

    def noise_floor(self, rows: Embedding) -> float:
        """The nugget, with the jitter that factorising these rows adds to it."""
        return self.nugget + JITTER * float(self.diagonal(rows).sum())

    def diagonal(self, a: Embedding) -> Floats:
        return 1 + (a.basis * a.basis).sum(axis=1) if self.amplitudes else np.ones(len(a.z))

    def gradient(self, a: Embedding, b: Embedding, weights: Floats) -> Floats:
        """Of k(a, b) @ weights, by the features of a: (len(a), d)."""
        d = a.u.shape[1]
        pulls = [slope * weights for slope in self.correlation_parts(a.z, b.z)[1]]
        by_z, *second = (
            pull @ b.z[:, columns] - a.z[:, columns] * pull.sum(axis=1)[:, None]
            for pull, columns in zip(pulls, self.columns, strict=True)
        )
        by_u = by_z[:, :d] / self.length_scales + by_z[:, d:] @ self.directions.T
        if second:
            by_u += second[0] * np.exp(-self["rough_lengths"])
        if self.amplitudes:
            by_u += (self.basis_by_u(a.u) * (weights @ b.basis)).reshape(len(by_u), -1, d).sum(axis=1)
        return by_u * a.u_by_feature
