"""A Gaussian process's prior covariance: its form, its hyper-parameters and what is believed of them beforehand.

n rows, d features
u   (n, d)  the features, centred and warped
z   (n, m)  u over its length scales, then the directions of the learned metric
B   (n, q)  the trend's polynomials of u, each times the standard deviation of its coefficient
k(x, x') = correlation(|z - z'|²) + B·B', in units of the signal variance
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.kernels import KERNELS, matern32, squared_distances, squared_exponential
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.warps import warp_inputs

KERNEL_NAMES = ("mixed", *KERNELS)
TREND_DEGREES = {"constant": 0, "linear": 1, "quadratic": 2, "additive": 5}
JITTER = 1e-14  # of the trace of a covariance matrix: what its rounding calls for on the diagonal
T = {
    "l0": 1.2,
    "ls": 1.1,
    "lsh": 1.5,
    "n0": -9.0,
    "ns": 5.0,
    "r0": -3.5,
    "rs": 4.0,
    "f0": 0.4,
    "fs": 0.7,
    "ws": 0.8,
    "ms": 0.7,
    "t0": -0.5,
    "ts": 1.0,
    "tsh": 3.0,
    "d0": -1.0,
    "bs": 1.2,
}


class Belief(NamedTuple):
    """A normal prior on a block of parameters, within bounds. They also move together, by `shared`."""

    size: int
    centre: float | Floats
    spread: float | Floats
    low: float
    high: float
    shared: float = 0.0


@stored("form")
@dataclass(frozen=True)
class Form:
    """Which parts a covariance has. The "mixed" kernel is a squared exponential plus a learned share of Matérn 3/2."""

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

    @cached_property
    def beliefs(self) -> dict[str, Belief]:
        """Lengths, the nugget and the amplitudes are logarithms."""
        d, degree, mixed = len(self.log_ratios), TREND_DEGREES[self.trend], self.kernel == "mixed"
        drift = self.drift * (np.arange(d) == d - 1)
        return {
            "lengths": Belief(
                d, np.log(T["l0"] * np.sqrt(d)) + 2 * drift, 0.5 if self.even else T["ls"], -5, 8, T["lsh"]
            ),
            "nugget": Belief(1, T["n0"], T["ns"], -25, 7),
            "rough_share": Belief(mixed, T["r0"], T["rs"], -20, 6),
            "rough_rate": Belief(mixed, T["f0"], T["fs"], -2, 4),
            "warps": Belief(d * self.warp, (self.power * self.log_ratios)[: d * self.warp], T["ws"], -6, 6),
            "metric": Belief(d * self.metric, 0, T["ms"] / np.sqrt(d), -30, 30),
            "trend": Belief(
                d * bool(degree),
                (T["t0"] + 3 * drift)[: d * bool(degree)],
                0.5 if self.even else T["ts"],
                -10,
                6,
                T["tsh"],
            ),
            "trend_decay": Belief(degree > 1, T["d0"], 1.0, -5, 0.5),
            "bend": Belief(self.warp_response, self.bend, T["bs"], -5, 8),
        }

    @cached_property
    def slots(self) -> dict[str, slice]:
        ends = np.cumsum([each.size for each in self.beliefs.values()]).tolist()
        return {name: slice(end - each.size, end) for (name, each), end in zip(self.beliefs.items(), ends, strict=True)}

    @cached_property
    def prior(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The parameters' mean, precision matrix, and lower and upper bounds."""
        count = self.slots["bend"].stop
        (centre, spread, low, high), shared = np.empty((4, count)), np.zeros((count, count))
        for name, each in self.beliefs.items():
            slot = self.slots[name]
            centre[slot], spread[slot], low[slot], high[slot] = each.centre, each.spread, each.low, each.high
            shared[slot, slot] = each.shared**2
        return centre, np.linalg.inv(shared + np.diag(spread**2)), low, high

    def starting_from(self, earlier: "Covariance | None") -> "Covariance":
        """Where a search starts: at `earlier`, as far as its form has the same parts."""
        parameters = self.prior[0].copy()
        parameters[self.slots["nugget"]] = -4.0
        if earlier is not None:
            for name, slot in self.slots.items():
                values = earlier[name][: slot.stop - slot.start]
                parameters[slot.start : slot.start + len(values)] = values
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
        return float(1 / (1 + np.exp(-self["rough_share"][0]))), float(np.exp(2 * self["rough_rate"][0]))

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
        terms = [each * size for each, size in zip(self._polynomials(u)[0], self.amplitudes, strict=True)]
        return Embedding(u, by_feature, by_warp, z, np.hstack(terms) if terms else np.zeros((len(u), 0)))

    def _polynomials(self, u: Floats) -> tuple[list[Floats], list[Floats]]:
        """A line, then sines and cosines that rise in frequency: like polynomials, but bounded. And their slopes."""
        values, slopes = [2 * u], [np.full(u.shape, 2.0)]
        for degree in range(2, len(self.amplitudes) + 1):
            rate = 1.25 * degree
            angle = rate * u + degree % 2 * np.pi / 2
            values.append(np.cos(angle))
            slopes.append(-rate * np.sin(angle))
        return values[: len(self.amplitudes)], slopes[: len(self.amplitudes)]

    def basis_by_u(self, u: Floats) -> Floats:
        return np.hstack([each * size for each, size in zip(self._polynomials(u)[1], self.amplitudes, strict=True)])

    def correlation(self, a: Floats, b: Floats) -> Floats:
        """Between rows of z."""
        s = squared_distances(a, b)
        if self.form.kernel != "mixed":
            return KERNELS[self.form.kernel](s)[0]
        share, rate = self.rough
        rough = matern32(s * rate)[0]
        rough *= share
        smooth = squared_exponential(s)[0]
        smooth *= 1 - share
        smooth += rough
        return smooth

    def correlation_parts(self, a: Floats, b: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """The correlation, -2 times its derivative by s, and its derivatives by rough_share and rough_rate."""
        s = squared_distances(a, b)
        if self.form.kernel != "mixed":
            correlation, slope = KERNELS[self.form.kernel](s)
            return correlation.copy() if correlation is slope else correlation, slope, []
        share, rate = self.rough
        by_share, slope = matern32(s * rate)
        slope *= share * rate
        by_rate = slope * s
        by_rate *= -1
        smooth = squared_exponential(s)[0]
        by_share -= smooth
        by_share *= share
        correlation = smooth + by_share
        by_share *= 1 - share
        smooth *= 1 - share
        slope += smooth
        return correlation, slope, [by_share, by_rate]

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
        pull = self.correlation_parts(a.z, b.z)[1] * weights
        by_z = pull @ b.z - a.z * pull.sum(axis=1)[:, None]
        by_u = by_z[:, :d] / self.length_scales + by_z[:, d:] @ self.directions.T
        if self.amplitudes:
            by_u += (self.basis_by_u(a.u) * (weights @ b.basis)).reshape(len(by_u), -1, d).sum(axis=1)
        return by_u * a.u_by_feature
