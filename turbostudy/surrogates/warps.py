"""Monotone changes of scale, for inputs and for a response (Box and Cox 1964)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored

_MARGIN = 0.25  # of an input's range: further from the data than this, its warp goes on as a straight line
_LARGEST_EXPONENT = 30.0


def off_zero(value: Any) -> Any:
    """The formulas here divide by their parameter, and tend to a straight line as it vanishes."""
    return np.where(np.abs(value) < 1e-6, 1e-6, value)


def warp_inputs(features: Floats, log_ratios: Floats, bends: Floats) -> tuple[Floats, Floats, Floats]:
    """Features in 0 to 1 as u, in about -½ to ½, with du/dfeature and du/dbend.

    t is the input's logarithm, scaled to ±½, where `log_ratios` is log(high/low); u = (exp(bend t) - 1)/bend.
    So a bend of 0 gives the logarithm, a bend of `log_ratios` the input itself, and others its powers.
    """
    log_ratios, bends = off_zero(log_ratios), off_zero(bends)
    growth = np.expm1(log_ratios)
    inside = np.clip(features, -np.minimum(_MARGIN, 0.5 / growth), 1 + _MARGIN)
    t = np.log1p(growth * inside) / log_ratios - 0.5
    u = np.expm1(bends * t) / bends
    rate = 1 + bends * u
    slope = rate * (growth / log_ratios) / (1 + growth * inside)
    return u + slope * (features - inside), slope, (t * rate - u) / bends


@stored("response_scale")
@dataclass(frozen=True)
class ResponseScale:
    """g = log(1 + c v)/c, where v is the response scaled to 0 to 1 and c = exp(bend) - 1.

    A bend of log(high/low) takes the logarithm; 0 changes nothing; below 0 draws in a tail of low values.
    If `tamed`, the way back is straight from one span beyond the values seen, where it would grow exponentially.
    """

    low: float
    span: float
    bend: float = 0.0
    tamed: bool = False

    @cached_property
    def _growth(self) -> float:
        return float(np.expm1(off_zero(self.bend)))

    @cached_property
    def _largest_exponent(self) -> float:
        return float(np.log1p(max(2 * self._growth, -self._growth))) if self.tamed else _LARGEST_EXPONENT

    def __call__(self, y: Floats) -> Floats:
        v = (y - self.low) / self.span
        return np.log1p(self._growth * v) / self._growth if self.bend else v

    def normalised(self, y: Floats) -> tuple[Floats, Floats, float]:
        """g times the factor that makes likelihoods comparable between bends; its derivative by bend; the factor."""
        c, v = self._growth, (y - self.low) / self.span
        distinct = np.unique(v)  # runs that tie at a bound would otherwise draw the logarithm's pole onto it
        g, factor = np.log1p(c * v) / c, float(np.exp(np.log1p(c * distinct).mean()))
        by_growth = (v / (1 + c * v) - g) / c + g * np.mean(distinct / (1 + c * distinct))
        return g * factor, (1 + c) * factor * by_growth, factor

    def slope(self, g: Floats) -> Floats:
        """dy/dg."""
        if not self.bend:
            return self.span + 0 * g
        return self.span * np.exp(np.minimum(self._growth * g, self._largest_exponent))

    def restore(self, g: Floats) -> Floats:
        if self.bend:
            exponent, largest = self._growth * g, self._largest_exponent
            straight = self.tamed * np.exp(largest) * np.maximum(exponent - largest, 0)
            g = (np.expm1(np.minimum(exponent, largest)) + straight) / self._growth
        return self.low + self.span * g

    def restore_posterior(self, found: Posterior) -> Posterior:
        """A belief about g as one about y: its median, with the spread to first order."""
        slope = self.slope(found.mean)
        joint = None if found.covariance is None else found.covariance * np.outer(slope, slope)
        return Posterior(self.restore(found.mean), found.variance * slope**2, found.noise * slope**2, joint)
