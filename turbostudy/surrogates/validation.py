"""Honest scores: every prediction scored here comes from a model that never saw the row or its twins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from turbostudy import progress
from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Surrogate, check_rows, checked_responses
from turbostudy.surrogates.encoding import Encoder, input_columns
from turbostudy.surrogates.folds import assign_folds, linked_groups
from turbostudy.surrogates.options import require_count
from turbostudy.surrogates.posterior import Z_95

SKILLED_R2 = 0.3  # below this, a model explains too little to rank variables or designs


@dataclass(frozen=True)
class Scores:
    """Errors in the response's units; r is Pearson's; coverage is the share inside the 95 % intervals."""

    rmse: float
    mae: float
    r: float
    r2: float
    coverage: float
    rows: int

    @classmethod
    def of(cls, observed: Floats, mean: Floats, std: Floats) -> Self:
        errors = np.abs(observed - mean)
        mse = float(np.mean(errors**2))
        varies = np.ptp(observed) > 0
        return cls(
            rmse=mse**0.5,
            mae=float(errors.mean()),
            r=float(np.corrcoef(observed, mean)[0, 1]) if varies and np.ptp(mean) > 0 else np.nan,
            r2=1 - mse / float(observed.var()) if varies else np.nan,
            coverage=float(np.mean(errors <= Z_95 * std)),
            rows=len(observed),
        )

    @property
    def skilled(self) -> bool:
        return self.r2 >= SKILLED_R2


@dataclass(frozen=True)
class HeldOut:
    """A prediction for each row, made with its fold left out."""

    observed: Floats
    mean: Floats
    std: Floats
    folds: Ints

    @property
    def scores(self) -> Scores:
        if self.observed.size > len(self.observed):
            raise InputError("scores are for one response; choose it with only(index)")
        known = ~np.isnan(self.observed)
        return Scores.of(self.observed[known], self.mean[known], self.std[known])

    def only(self, response: int) -> HeldOut:
        """One of several responses, on the rows where it is known."""
        rows = ~np.isnan(self.observed[:, response])
        observed, mean, std = (each[rows, response] for each in (self.observed, self.mean, self.std))
        return HeldOut(observed, mean, std, self.folds[rows])


def cross_validate(
    model: Surrogate, x: Any, y: Any, *, groups: Any = None, folds: int = 5, seed: int = 0, **fit_options: Any
) -> HeldOut:
    """Refit `model`, with its scaling, screening and tuning, once a fold. Groups and repeated designs stay together."""
    frame = pd.DataFrame(dict(enumerate(input_columns(x))))  # every fold then knows every choice
    if isinstance(x, pd.DataFrame):
        frame.columns = x.columns
    rows = frame if isinstance(x, pd.DataFrame) else frame.to_numpy()
    observed = checked_responses(y)
    check_rows(len(frame), observed, groups)
    require_count("folds", folds, 2, 1_000_000)
    linked = linked_groups(Encoder.fit(frame)(frame), groups)
    assigned = assign_folds(linked, folds, seed)
    if not assigned.any():
        raise InputError("nothing can be held out: all rows are one design or one group")
    mean, std = np.empty_like(observed), np.empty_like(observed)
    with progress.task("Scoring on held-out runs", assigned.max() + 1) as advance:
        for fold, fitted in enumerate(model.without_each_fold(rows, observed, linked, assigned, **fit_options)):
            held = assigned == fold
            mean[held], std[held] = fitted.predict(rows[held], return_std=True)
            advance(1)
    return HeldOut(observed, mean, std, assigned)


def choose(candidates: Sequence[HeldOut]) -> tuple[int, HeldOut]:
    """The candidate with the least held-out error, and the held-out predictions of choosing that way.

    Each fold is predicted by the candidate that did best on the other folds, so that picking a winner
    does not flatter its score.
    """
    first = candidates[0]
    squared = np.array([(each.mean - each.observed) ** 2 for each in candidates])
    mean, std = first.mean.copy(), first.std.copy()
    for fold in np.unique(first.folds):
        held = first.folds == fold
        winner = candidates[int(squared[:, ~held].sum(axis=1).argmin())]
        mean[held], std[held] = winner.mean[held], winner.std[held]
    return int(squared.sum(axis=1).argmin()), HeldOut(first.observed, mean, std, first.folds)
