"""Choosing each run for the hypervolume that it is expected to add, times its chance of being feasible."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.doe.variables import Continuous
from turbostudy.expressions import Columns, Limit
from turbostudy.optimize.basins import Basin, other_basins
from turbostudy.optimize.belief import Features, Warp
from turbostudy.optimize.front import non_dominated, spans, spread_out
from turbostudy.optimize.improvement import Improvement
from turbostudy.optimize.outlook import Outlook, log_chance_within
from turbostudy.optimize.proposer import History
from turbostudy.optimize.search import climb, polish, vary
from turbostudy.optimize.survival import Survival
from turbostudy.surrogates.kernels import squared_distances

_MOST_ON_FRONT = {3: 200, 4: 70, 5: 40}  # by the number of objectives: the boxes multiply with both
_DARING = (1.8, 1.5, 0.6)  # the factor on standard deviations at the start, middle and end of the budget
# Until the last of the budget, a near miss of a limit is worth its lesson.
_PATIENT_UNTIL = (0.5, 0.8)  # the shares of the budget between which this fades
_LENIENCE = 0.7  # the share of a limit's log probability, down to -3, that is forgiven
_SURELY_MET = -0.01  # the log probability from which a limit is no concern
_ALIKE = 0.01  # the rms distance, in ranges, within which two designs teach the same
_SLIGHT_GAIN = 1e-3  # of the step from the best run to a poor one
_POLISH_FROM = 0.9  # of the budget
_LISTED = 2000  # a space with no more designs than this is scored whole


class _Forecast(NamedTuple):
    means: Floats  # (objectives, designs), on their warped scales
    stds: Floats
    chances: Floats  # the log probability of a feasible result
    by_limit: Floats  # (limits, designs), the same for each limit alone


_Merit = Callable[[Columns, _Forecast], Floats]


def _warped_bounds(limit: Limit, warp: Warp) -> list[float]:
    ends = (limit.low, limit.high) if limit.smooth else (0.5, np.inf)
    return [float(warp(end)) if np.isfinite(end) else end for end in ends]


class Acquisition:
    """Picks designs one after another, each allowing for those in flight and those picked before it."""

    def __init__(self, history: History, outlook: Outlook) -> None:
        self.history, self.space, self.outlook = history, history.space, outlook
        self._objectives = len(history.goal.objectives)
        self._features = Features(self.space)
        self._taken = set(self.space.keys(history.designs))
        pairs = zip(history.goal.limits, outlook.warps[self._objectives :], strict=True)
        self._bounds = [_warped_bounds(limit, warp) for limit, warp in pairs]
        known = np.asarray(np.isfinite(history.values).all(axis=1))
        seen = history.values[known, : self._objectives]
        self._spans, self._worst = spans(seen), seen.max(axis=0)
        # A zero that several runs share, and none beats, is a physical floor. Other ties may come from rounding.
        zeros = np.abs(seen) <= 1e-9 * self._spans
        floored = (zeros.sum(axis=0) > 1) & (zeros | (seen > 0)).all(axis=0) & (self._objectives > 1)
        self._floors = np.where(floored, seen.min(axis=0), -np.inf)

        self._tried = self._features(history.designs)
        self._in_flight = self._tried[:0]
        finished, failed = ~history.having("pending"), history.having("failed")
        self._survival = Survival(self._tried[finished], failed[finished]) if failed.any() else None
        self._unit = np.clip(np.nan_to_num(self.space.encode(history.designs)[known]), 0, 1)
        smoothed = self._foresee(history.rows(known))  # a run that was lucky with its noise is not the one to beat
        self._costs, self._chances = self._restored(smoothed.means), smoothed.chances
        self._held = (history.goal.feasible(history.runs) & self.space.holds(history.designs))[known]
        if failed.any():
            self.outlook = self.outlook.expecting(history.rows(failed))
        if (pending := history.having("pending")).any():
            self.expect(history.rows(pending))

    def expect(self, designs: Columns) -> None:
        """Carry on as if these designs had been run, with the results expected of them."""
        means, _, chances, _ = self._foresee(designs)
        self._unit = np.vstack([self._unit, np.clip(np.nan_to_num(self.space.encode(designs)), 0, 1)])
        self._costs = np.vstack([self._costs, self._restored(means)])
        self._chances = np.append(self._chances, chances)
        self._held = np.append(self._held, chances > np.log(0.3))
        self._tried = np.vstack([self._tried, self._features(designs)])
        self._in_flight = np.vstack([self._in_flight, self._features(designs)])
        self._taken.update(self.space.keys(designs))
        self.outlook = self.outlook.expecting(designs)

    def best(self, rng: np.random.Generator) -> pd.DataFrame:
        """The best untried design, as one row; no row if the space is used up."""
        space = self.space
        if space.pool is None and space.size > _LISTED and self.is_open(found := self._worth_running(rng))[0]:
            return found
        listed = self._untried(_LISTED, rng)
        if not len(listed):
            return listed
        forecast = self._foresee(listed)
        return listed.iloc[[self._merit(listed, forecast)(listed, forecast).argmax()]].reset_index(drop=True)

    def _worth_running(self, rng: np.random.Generator) -> pd.DataFrame:
        """With one objective, a search that has settled turns to other basins, and then to the emptiest places."""
        found = self._search(rng)
        if self._objectives > 1 or self._spent >= _POLISH_FROM or not self._held.any() or self.history.robust:
            return found
        unit, costs = self._unit[self._held], self._costs[self._held, 0]
        if not self._settles(found, float(costs.min())):
            return found
        for basin in islice(other_basins(unit, costs, lambda new: self._cost(self.space.columns(new))), 3):
            if not self._settles(other := self._search(rng, basin), basin.cost) and self.is_open(other)[0]:
                return other
        spare = self._untried(200, rng)
        room = squared_distances(self._features(spare), self._tried).min(axis=1, initial=np.inf)
        return spare.iloc[[(np.log(room + 1e-300) + self._foresee(spare).chances).argmax()]] if len(spare) else found

    def _cost(self, designs: Columns) -> Floats:
        return self._restored(self._foresee(designs, []).means)[:, 0]

    def _settles(self, design: pd.DataFrame, best: float) -> bool:
        """Whether it all but repeats a run, for next to no gain on `best`."""
        means, stds, _, _ = self._foresee(design, [])
        step = np.quantile(self._costs[:, 0], 0.75) - best
        slight = best - self._restored(means - stds).item() < _SLIGHT_GAIN * step
        return bool(slight and self._alike(self._features(design), self._tried, 1.2 * _ALIKE)[0])

    def _alike(self, features: Floats, others: Floats, reach: float = _ALIKE) -> Mask:
        return squared_distances(features, others).min(axis=1, initial=np.inf) < reach**2 * len(self.space)

    def _search(self, rng: np.random.Generator, basin: Basin | None = None) -> pd.DataFrame:
        space = self.space
        anywhere = np.clip(1.2 * rng.random((150, len(space))) - 0.1, 0, 1)
        leaders = self._unit[self._leaders(rng)] if basin is None else basin.centre[None]
        unit = np.vstack([anywhere, vary(leaders, 250, (0.03, 1.0), rng)])
        forecast = self._foresee(designs := space.columns(unit))
        merit = self._merit(designs, forecast, basin)
        scores = merit(designs, forecast)
        # Limits that no contender comes near are left out of the search, and checked at its end.
        near = np.flatnonzero(forecast.by_limit[:, np.argsort(-scores)[:60]].min(axis=1) < _SURELY_MET).tolist()

        def climbed(limits: list[int] | None) -> Floats:
            def score(unit: Floats) -> Floats:
                return merit(new := space.columns(unit), self._foresee(new, limits))

            free = np.array([isinstance(each, Continuous) for each in space])
            return polish(score, climb(score, unit, scores, rng), free)

        best = climbed(near)
        if len(near) < len(self._bounds):
            missed = np.flatnonzero(self._foresee(space.columns(best)).by_limit[:, 0] < -0.1).tolist()
            if set(missed) - set(near):
                best = climbed(None)
        return space.decode(best)

    def _merit(self, designs: Columns, forecast: _Forecast, basin: Basin | None = None) -> _Merit:
        """The log of the expected gain, against a reference point that these designs help to place."""
        front = self._costs[self._held] if basin is None else np.array([[basin.cost]])
        front = front[non_dominated(front)]
        front = front[spread_out(front, _MOST_ON_FRONT.get(self._objectives, 1000 // self._objectives**2))]
        promising = (forecast.chances > np.log(0.5)) & (self.space.shortfall(designs) == 0)
        reference = self._reference(np.vstack([front, self._restored(forecast.means)[promising]]))
        improvement = Improvement(front, reference, self.outlook.warps[: self._objectives], self._floors)
        daring = np.interp(self._spent, (0, 0.5, 1), _DARING)
        forgiven = _LENIENCE * np.interp(self._spent, _PATIENT_UNTIL, (1, 0))

        def merit(designs: Columns, forecast: _Forecast) -> Floats:
            gain = np.log(improvement(forecast.means, daring * forecast.stds) + 1e-300) + forecast.chances
            gain -= forgiven * np.maximum(forecast.by_limit, -3).sum(axis=0)
            features = self._features(designs)
            repeat = squared_distances(features, self._tried).min(axis=1) < 1e-9
            if len(self._in_flight):
                repeat |= self._alike(features, self._in_flight)
            breach = self.space.shortfall(designs) + (0 if basin is None else basin.beyond(self.space.encode(designs)))
            return np.where((breach > 0) | repeat, -1e12 * (1 + breach), np.maximum(gain, -1e11))

        return merit

    @property
    def _spent(self) -> float:
        return len(self._tried) / self.history.budget

    def _untried(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        designs = self.space.candidates(count, rng)
        return designs[self.is_open(designs)]

    def is_open(self, designs: pd.DataFrame) -> Mask:
        """Which designs are untried and within the limits on the variables."""
        untried = np.array([key not in self._taken for key in self.space.keys(designs)], dtype=bool)
        return untried & (self.space.shortfall(designs) == 0)

    def deciding(self, design: Columns) -> list[int]:
        """The quantities on which a design's worth hangs: the objectives, and the limits that it may miss."""
        doubtful = np.flatnonzero(self._foresee(design).by_limit[:, 0] < _SURELY_MET) + self._objectives
        return [*range(self._objectives), *doubtful.tolist()]

    def _foresee(self, designs: Columns, limits: Sequence[int] | None = None) -> _Forecast:
        count, limits = self._objectives, range(len(self._bounds)) if limits is None else limits
        means, stds = self.outlook(designs, [*range(count), *(count + index for index in limits)])
        by_limit = np.zeros((len(limits), means.shape[1]))
        for row, index in enumerate(limits):
            low, high = self._bounds[index]
            by_limit[row] = log_chance_within(low, high, means[count + row], stds[count + row])
        runs = 0.0 if self._survival is None else self._survival(self._features(designs))
        return _Forecast(means[:count], stds[:count], by_limit.sum(axis=0) + runs, by_limit)

    def _restored(self, means: Floats) -> Floats:
        costs = np.column_stack([warp.restore(mean) for warp, mean in zip(self.outlook.warps, means, strict=False)])
        return np.maximum(costs, self._floors)

    def _leaders(self, rng: np.random.Generator) -> Ints:
        """The runs to breed from: the front, then the next best."""
        order = np.lexsort(((self._costs / self._spans).sum(axis=1), np.where(self._held, -np.inf, -self._chances)))
        held = np.flatnonzero(self._held)
        front = rng.permutation(held[non_dominated(self._costs[held])])
        return np.append(front, order[~np.isin(order, front)][: max(6 - len(front), 0)])

    def _reference(self, costs: Floats) -> Floats:
        """A little beyond the worst of the front that `costs`, run and foreseen, make; further while runs remain."""
        if not len(costs) or self._objectives == 1:
            return self._worst + 0.1 * self._spans
        costs = costs[non_dominated(costs)]
        for _ in range(2):  # a design that gives up much for next to nothing must not stretch the front
            scaled = (costs - costs.min(axis=0)) / spans(costs)
            costs = costs[non_dominated(scaled + 0.01 * scaled.sum(axis=1, keepdims=True))]
        # A tight reference too soon collapses the front. With three objectives, a wide one draws runs to its rim.
        width = np.interp(self._spent, (0, 0.7), (1.0 if self._objectives == 2 else 0.1, 0))
        margin = 0.1 * np.maximum(np.ptp(costs, axis=0), 0.02 * self._spans)
        return costs.max(axis=0) + margin + width * self._spans
