"""Intervals on sensitivity indices that are read from a model and not from the function itself.

Write the function as model + error, the error holding a share u of the variance. A share S found on the
model is then wrong in two ways:

- The error happens to correlate with the model's effect. Over n runs that moves arcsin(sqrt(S)) by about
  sqrt(u / n), as it would a regression coefficient.
- The error has effects of its own, so the truth is (1 - u) S + u w, where w is the variable's share of the
  error. Errors lie mostly in interactions, and mostly among the variables that matter.

u comes from held-out runs, so the rule serves every kind of model and does not take the model's word for
its own accuracy. The constants were set on test functions other than those that coverage is reported on.
"""

from dataclasses import dataclass

import numpy as np

from turbostudy.arrays import Floats

_SCATTER = 1.2  # multiples of sqrt(u / n) that hold 95 %: under 2, since folds train on fewer runs than the model
_FLOOR = 0.3  # the share of the error that even a variable with no effect on the model may hold
_MAIN_EFFECT_RUNS = 8  # a main effect left in the error is about as large as this many runs can hide


@dataclass(frozen=True)
class ModelError:
    """A model's mean squared error where it is asked to predict, and the independent runs behind it."""

    variance: float
    runs: int

    @property
    def margin(self) -> float:
        """The 95 % error of an average of the model over much of the space, in the response's units."""
        return 2 * float(np.sqrt(self.variance / self.runs))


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
        angle, turn = np.arcsin(np.sqrt(shares)), _SCATTER * np.sqrt(unexplained / error.runs)
        held = min(_MAIN_EFFECT_RUNS / error.runs, 1) if alone else np.minimum(_FLOOR + np.sqrt(shares), 1)
        below = np.hypot(shares - np.sin(np.maximum(angle - turn, 0)) ** 2, unexplained * shares)
        above = np.hypot(np.sin(np.minimum(angle + turn, np.pi / 2)) ** 2 - shares, unexplained * held * (1 - shares))
    return np.maximum(shares - np.hypot(below, margins), 0), np.minimum(shares + np.hypot(above, margins), 1)


def batch_ratio(numerators: Floats, denominators: Floats) -> tuple[Floats, Floats]:
    """The ratio of the sums over the first axis, and its 95 % sampling error from the scatter of the batches."""
    from scipy.special import stdtrit

    count = len(numerators)
    ratio = numerators.sum(axis=0) / denominators.sum(axis=0)
    scatter = ((numerators - ratio * denominators) / denominators.mean(axis=0)).std(axis=0, ddof=1)
    return ratio, stdtrit(count - 1, 0.975) * scatter / np.sqrt(count)
