"""What a model believes about a set of points."""

from dataclasses import dataclass

import numpy as np

from turbostudy.arrays import Floats

Z_95 = 1.959964  # standard deviations either side of the mean that hold 95 %


@dataclass(frozen=True)
class Posterior:
    """One response at some points, in its own units.

    `variance` is the doubt about the true function, which more runs would remove: acquisition uses it.
    `noise` is the variance that a new run would add on top.
    """

    mean: Floats  # (points,)
    variance: Floats  # (points,)
    noise: Floats  # (points,)
    covariance: Floats | None = None  # (points, points), of the true function, where asked for

    @property
    def std(self) -> Floats:
        """The standard deviation of a new observation."""
        return np.sqrt(self.variance + self.noise)


def uniform_posterior(mean: Floats, variance: float, covariance: bool) -> Posterior:
    """For a model with no doubt of its own: its held-out error stands for the doubt everywhere."""
    variances = np.full(len(mean), variance)
    return Posterior(mean, variances, np.zeros(len(mean)), np.diag(variances) if covariance else None)
