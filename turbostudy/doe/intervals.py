"""Intervals on sensitivity indices that are read from a model and not from the function itself.

Write the function as model + error, the error holding a share u of the variance. A share S found on the
model is then wrong in two ways:

- The error correlates with the model's effect, which moves arcsin(sqrt(S)) by some part of sqrt(u). By
  chance alone that part would be 1 / sqrt(n) over n runs. But models also smooth weak and kinked effects
  away, so it falls more slowly, about as the fourth root.
- The error has effects of its own, so the truth is (1 - u) S + u w, where w is the variable's share of the
  error. Errors lie mostly in interactions, and mostly among the variables that matter.

u comes from held-out runs, so the rule serves every kind of model and does not take the model's word for
its own accuracy. The constants are empirical: benchmarks/sensitivity.py measures the coverage that they give.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtrit

from turbostudy.arrays import Floats

_TURN = 0.65  # multiples of sqrt(u) / n^(1/4) that hold 95 %
_FLOOR = 0.3  # the share of the error that even a variable with no effect on the model may hold
_MAIN_EFFECT_RUNS = 8  # a main effect left in the error is about as large as this many runs can hide


@dataclass(frozen=True)
class ModelError:
    """A model's mean squared error where it is asked to predict, and the independent runs behind it.

    `beyond` is how much more it doubts itself at the bounds, as a variance, than at its own runs.
    """

    variance: float
    runs: int
    beyond: float = 0.0

    @property
    def lasting(self) -> float:
        """The scale of the error that is left in an average over the other variables, in the response's units."""
        return self.variance**0.5 / self.runs**0.25


def share_interval(
    shares: Floats, margins: Floats, variance: float, error: ModelError | None, *, alone: bool = False
) -> tuple[Floats, Floats]:
    """95 % limits on shares of a model's `variance` that have sampling errors of `margins`.

    `alone` marks first-order shares, which take in no interaction.
    """
    shares = np.clip(shares, 0, 1)
    below = above = np.zeros_like(shares)
    if error is not None:
        unexplained = error.variance / (variance + error.variance)
        angle, turn = np.arcsin(np.sqrt(shares)), _TURN * error.lasting / np.sqrt(variance + error.variance)
        held = min(_MAIN_EFFECT_RUNS / error.runs, 1) if alone else np.minimum(_FLOOR + np.sqrt(shares), 1)
        below = np.hypot(shares - np.sin(np.maximum(angle - turn, 0)) ** 2, unexplained * shares)
        above = np.hypot(np.sin(np.minimum(angle + turn, np.pi / 2)) ** 2 - shares, unexplained * held * (1 - shares))
    return np.maximum(shares - np.hypot(below, margins), 0), np.minimum(shares + np.hypot(above, margins), 1)


def batch_ratio(numerators: Floats, denominators: Floats) -> tuple[Floats, Floats]:
    """The ratio of the sums over the first axis, and its 95 % sampling error from the scatter of the batches."""

    count = len(numerators)
    ratio = numerators.sum(axis=0) / denominators.sum(axis=0)
    scatter = ((numerators - ratio * denominators) / denominators.mean(axis=0)).std(axis=0, ddof=1)
    return ratio, stdtrit(count - 1, 0.975) * scatter / np.sqrt(count)
