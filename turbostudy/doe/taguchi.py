"""Level means, range analysis, signal-to-noise ratios and the confirmation run (Phadke 1989)."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from turbostudy.doe.variance_analysis import Anova, additive_means, is_balanced, levels_of, results_for
from turbostudy.errors import InputError, hint

Aim = Literal["larger", "smaller", "nominal"]


@dataclass(frozen=True, eq=False)
class LevelMeans:
    """The mean response at each level of each factor."""

    means: dict[str, pd.Series]

    @property
    def ranges(self) -> pd.Series:
        """Each factor's highest mean less its lowest, the most influential factor first."""
        return pd.Series({name: np.ptp(means) for name, means in self.means.items()}).sort_values(
            ascending=False, kind="stable"
        )


def level_means(factors: pd.DataFrame, values: Any) -> LevelMeans:
    """Plain means on a balanced design; otherwise, as when runs have failed (NaN), least-squares means."""
    y, levels = results_for(factors, values), levels_of(factors)
    if np.isfinite(y).all() and is_balanced(factors):
        found = {name: [y[(factors[name] == level).to_numpy()].mean() for level in levels[name]] for name in levels}
        return LevelMeans({name: pd.Series(found[name], index=levels[name]) for name in levels})
    return LevelMeans(
        {name: pd.Series(means, index=levels[name]) for name, means in additive_means(factors, y).items()}
    )


def signal_to_noise(values: Any, aim: Aim) -> Any:
    """In decibels, over the last axis, which holds the repeats or the outer array. More is always better.

    larger: -10 log(mean(1 / y²)); smaller: -10 log(mean(y²)); nominal: 10 log(mean² / variance).
    """
    y = np.asarray(values, dtype=float)
    if aim not in get_args(Aim):
        raise InputError(f"aim = {aim!r} is not known; {hint(aim, get_args(Aim))}")
    if aim == "nominal":
        if y.shape[-1] < 2 or (np.ptp(y, axis=-1) == 0).any() or (y.mean(axis=-1) == 0).any():
            raise InputError("the nominal-is-best ratio needs repeats that differ, and a mean other than zero")
        return 10 * np.log10(y.mean(axis=-1) ** 2 / y.var(axis=-1, ddof=1))
    if (y < 0).any() or ((y == 0).any() if aim == "larger" else (y == 0).all(axis=-1).any()):
        raise InputError(f"the {aim}-is-better ratio needs values above zero")
    return -10 * np.log10((y ** (-2 if aim == "larger" else 2)).mean(axis=-1))


@dataclass(frozen=True)
class Confirmation:
    """The best levels and what is predicted there. A result outside `low` to `high` means missed interactions."""

    levels: dict[str, Any]
    predicted: float
    low: float
    high: float


def confirmation_run(means: LevelMeans, fit: Anova, *, maximize: bool = True) -> Confirmation:
    """Each factor at its best level mean, unless the interactions that the ANOVA kept make other levels better."""
    sign = 1 if maximize else -1
    best = {name: each.index.tolist()[int(np.argmax(sign * each))] for name, each in means.means.items()}
    together = [term for term in fit.terms if len(term) > 1]
    while True:
        options = [best]
        for term in together:
            grid = pd.MultiIndex.from_product([means.means[name].index for name in term]).tolist()
            options += [best | dict(zip(term, levels, strict=True)) for levels in grid]
        predicted = fit.predict(pd.DataFrame(options))
        gains = sign * (predicted["mean"] - predicted["mean"].iloc[0])
        if gains.max() <= 1e-9 * means.ranges.iloc[0] + 1e-12 * predicted["mean"].abs().max():
            return Confirmation(best, *predicted.iloc[0].tolist())
        best = options[gains.argmax()]
