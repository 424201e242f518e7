"""What the runs so far say about one quantity: a Gaussian process that is cheap to keep up to date."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice
from turbostudy.expressions import Columns
from turbostudy.surrogates.covariance import Covariance, Form, Temperament
from turbostudy.surrogates.kriging import Kriging, fit_kriging
from turbostudy.surrogates.warps import ResponseScale

_MOST_SEARCHED_ROWS = 200
_MOST_ROWS = 1000


class Features:
    """A number becomes one feature, 0 to 1 over its range; a choice, one feature an option."""

    def __init__(self, space: Space) -> None:
        self._space = space
        ratios: list[float] = []
        for each in space:
            if isinstance(each, Choice):
                ratios += [0.0] * len(each.values)
            else:
                ratios.append(min(math.log(each.high / each.low), 3.0) if each.low > 0 else 0.0)
        self.log_ratios = tuple(ratios)

    def __call__(self, designs: Columns) -> Floats:
        columns: list[Any] = []
        for each in self._space:
            if isinstance(each, Choice):
                columns.extend(each.encode(designs[each.name]) == each.centre(np.arange(len(each.values)))[:, None])
            else:
                columns.append((np.asarray(designs[each.name], dtype=float) - each.low) / (each.high - each.low or 1))
        return np.array(columns, dtype=float).T


@dataclass(frozen=True)
class Warp:
    """A response's scale, carried on along its tangents beyond the values seen, so that it has no pole."""

    scale: ResponseScale

    def __call__(self, values: Any) -> Floats:
        inside = np.clip(values, self.scale.low, self.scale.low + self.scale.span)
        warped = self.scale(inside)
        return warped + (values - inside) / self.scale.slope(warped)

    def _inside(self, warped: Any) -> Floats:
        return np.clip(warped, 0, self.scale(np.array(self.scale.low + self.scale.span)))

    def stretch(self, warped: Any) -> Floats:
        """The change in value for a unit change on the warped scale."""
        return self.scale.slope(self._inside(warped))

    def restore(self, warped: Any) -> Floats:
        inside = self._inside(warped)
        return self.scale.restore(inside) + (warped - inside) * self.scale.slope(inside)


@dataclass(frozen=True)
class Belief:
    """Normal on the scale of `warp`."""

    kriging: Kriging  # of the warped values
    warp: Warp

    @classmethod
    def fit(cls, features: Floats, y: Floats, log_ratios: tuple[float, ...], drift: bool = False) -> Belief:
        """Rows come in the order of their runs. With `drift`, the last feature is a coarse estimate of y."""
        found = _hyperparameters(features, y, log_ratios, drift)
        found = replace(found, covariance=_thawed(found.covariance, features))
        span = float(np.ptp(y)) or 1e-6 * (abs(float(y[0])) or 1.0)
        warp = Warp(ResponseScale(float(y.min()), span, found.scale.bend))
        rows = slice(-_MOST_ROWS, None)
        return cls(replace(found, features=features[rows], y=warp(y[rows]), scale=ResponseScale(0.0, 1.0)), warp)

    def __call__(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true function, on the warped scale."""
        found = self.kriging.latent(features)
        return found.mean, np.sqrt(found.variance + 1e-20)

    def expected(self, features: Floats) -> Floats:
        """The median, in the quantity's own units."""
        return self.warp.restore(self.kriging.mean(features))

    def expecting(self, features: Floats) -> Belief:
        """As if runs at `features` had given just what is expected (Ginsbourger and others 2010)."""
        old = self.kriging
        both = np.vstack([old.features, features]), np.append(old.y, old.mean(features))
        return replace(self, kriging=replace(old, features=both[0], y=both[1]))


@dataclass(frozen=True)
class Corrected:
    """A belief that takes a coarse model's estimate as one more input, and so learns how far to rely on it."""

    coarse: Belief
    fine: Belief

    @classmethod
    def fit(cls, features: Floats, y: Floats, log_ratios: tuple[float, ...], coarse: Belief) -> Corrected:
        return cls(
            coarse,
            Belief.fit(_joined(features, coarse.kriging.mean(features), coarse), y, (*log_ratios, 0.0), drift=True),
        )

    @property
    def warp(self) -> Warp:
        return self.fine.warp

    def parts(self, features: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean, the doubt that coarse runs would remove, and the doubt that only fine runs can."""
        estimate, doubt = self.coarse(features)
        mean, std = self.fine(_joined(features, estimate, self.coarse))
        return mean, np.abs(self.fine.kriging.mean(_joined(features, estimate + doubt, self.coarse)) - mean), std

    def __call__(self, features: Floats) -> tuple[Floats, Floats]:
        mean, coarse, fine = self.parts(features)
        return mean, np.hypot(coarse, fine)

    def expected(self, features: Floats) -> Floats:
        return self.fine.expected(_joined(features, self.coarse.kriging.mean(features), self.coarse))

    def expecting(self, features: Floats) -> Corrected:
        joined = _joined(features, self.coarse.kriging.mean(features), self.coarse)
        return Corrected(self.coarse.expecting(features), self.fine.expecting(joined))


def _joined(features: Floats, estimate: Floats, coarse: Belief) -> Floats:
    return np.column_stack([features, estimate / coarse.kriging.y.max()])


class _Form(Form):
    """Rougher, and with a stronger trend, than prediction alone calls for: a search must expect optima and kinks."""

    temperament = Temperament(
        length=0.7,
        length_spread=1.4,
        length_shared=0.5,
        trend=0.0,
        trend_spread=0.2,
        trend_shared=1.5,
        trend_decay=-0.5,
        nugget=(-12.0, 4.0),
        rough_share=(1.5, 2.5),
    )


def _thawed(covariance: Covariance, features: Floats) -> Covariance:
    """No length scale is left shorter than the usual one along a feature that the latest runs have held still.

    Such a feature marks those runs out from the earlier, worse ones, so the likelihood gives it the credit. The
    model then sees a valley along the value held, and the search would never leave it.
    """
    latest = features[-max(8, len(features) // 3) :]
    usual = np.median(latest, axis=0)
    spread = np.quantile(np.abs(latest - usual), 0.7, axis=0)
    stillness = np.clip(1.5 - 2.5 * spread / (np.quantile(spread, 0.8) + 1e-12), 0, 1)
    stillness[np.abs(usual - 0.5) > 0.48] /= 2  # held at an end of its range, it may well have been pushed there
    lengths, parameters = covariance["lengths"], covariance.parameters.copy()
    parameters[covariance.form.slots["lengths"]] += stillness * np.maximum(np.median(lengths) - lengths, 0)
    return replace(covariance, parameters=parameters)


def _milestone(rows: int, growth: float) -> int:
    """The last count up to `rows` in a series that rises by the factor `growth`."""
    reached = 1
    while (following := math.ceil(reached * growth)) <= rows:
        reached = following
    return reached


def _hyperparameters(features: Floats, y: Floats, log_ratios: tuple[float, ...], drift: bool) -> Kriging:
    """Searched afresh at rare milestones and refined at frequent ones, on the rows that there were then.

    They depend on the rows alone, so remembering them saves time and cannot change a proposal.
    """
    table = np.column_stack([features, y])

    def first(rows: int) -> bytes:
        return table[:rows][-_MOST_SEARCHED_ROWS:].tobytes()

    rare = _milestone(len(y), 1.25) if len(y) > 8 else len(y)
    frequent = max(_milestone(len(y), 1.08), rare)
    if np.ptp(y[:frequent][-_MOST_SEARCHED_ROWS:]) == 0 or np.ptp(y[:rare][-_MOST_SEARCHED_ROWS:]) == 0:
        rare = frequent = len(y)
    if frequent == rare:
        return _searched(first(rare), log_ratios, drift)
    return _refined(first(frequent), first(rare), log_ratios, drift)


def _split(table: bytes, width: int) -> tuple[Floats, Floats]:
    rows = np.frombuffer(table).reshape(-1, width + 1)
    return rows[:, :-1], rows[:, -1]


def _tied_at_an_end(y: Floats) -> bool:
    """A warp would gain without limit by stretching such a tie."""
    ordered = np.sort(y)
    return len(y) < 4 or min(ordered[1] - ordered[0], ordered[-1] - ordered[-2]) <= 1e-9 * np.ptp(y)


@lru_cache(maxsize=128)
def _searched(table: bytes, log_ratios: tuple[float, ...], drift: bool) -> Kriging:
    features, y = _split(table, len(log_ratios))
    form = _Form(np.array(log_ratios), kernel="mixed", trend="quadratic", drift=drift)
    simple = fit_kriging(features, y, form, steps=10)
    form = replace(form, warp=True, warp_response=not _tied_at_an_end(y))
    warped = fit_kriging(features, y, form, simple.covariance, steps=10)
    return warped if warped.evidence > simple.evidence + 1.0 else simple


@lru_cache(maxsize=128)
def _refined(table: bytes, earlier: bytes, log_ratios: tuple[float, ...], drift: bool) -> Kriging:
    features, y = _split(table, len(log_ratios))
    start = _searched(earlier, log_ratios, drift).covariance
    form = replace(start.form, warp_response=False) if _tied_at_an_end(y) else start.form
    return fit_kriging(features, y, form, start, steps=3, searched=len(y) - 1)
