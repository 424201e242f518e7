"""Choosing each run for the hypervolume that it is expected to add, times its chance of being feasible."""

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.expressions import Columns
from turbostudy.optimize.belief import Features
from turbostudy.optimize.front import non_dominated, spans, spread_out
from turbostudy.optimize.improvement import Improvement
from turbostudy.optimize.outlook import Outlook, Survival, log_chance_within
from turbostudy.optimize.proposer import History
from turbostudy.optimize.search import climb, vary
from turbostudy.surrogates.kernels import squared_distances

_MOST_ON_FRONT = {3: 200, 4: 70, 5: 40}  # by the number of objectives: the boxes multiply with both
_LISTED = 2000  # a space with no more designs than this is scored whole


class Acquisition:
    """Picks designs one after another, each allowing for those in flight and those picked before it."""

    def __init__(self, history: History, outlook: Outlook) -> None:
        self.history, self.space, self.outlook = history, history.space, outlook
        self._objectives = len(history.goal.objectives)
        self._features = Features(self.space)
        self._survival = Survival(self._features, history)
        self._taken = set(self.space.keys(history.designs))
        self._bounds = [
            [
                float(warp(end)) if np.isfinite(end) else end
                for end in ((limit.low, limit.high) if limit.smooth else (0.5, np.inf))
            ]
            for limit, warp in zip(history.goal.limits, outlook.warps[self._objectives :], strict=True)
        ]
        known = np.isfinite(history.values).all(axis=1)
        seen = history.values[known, : self._objectives]
        self._spans, self._worst = spans(seen), seen.max(axis=0)
        # A least value that several runs share is a physical floor, such as zero, and not one to beat.
        shared = (seen - seen.min(axis=0) <= 1e-9 * self._spans).sum(axis=0) > 1
        self._floors = np.where(shared & (self._objectives > 1), seen.min(axis=0), -np.inf)

        self._tried = self._features(history.designs)
        self._unit = np.clip(np.nan_to_num(self.space.encode(history.designs)[known]), 0, 1)
        means, _, self._chances = self._foresee(history.rows(known))
        # With noise, a run's expected cost is a better guide than the luck of its result.
        self._costs = self._restored(means)
        self._held = (history.goal.feasible(history.runs) & self.space.holds(history.designs))[known]
        if (failed := history.having("failed")).any():
            self.outlook = self.outlook.expecting(history.rows(failed))
        if (pending := history.having("pending")).any():
            self.expect(history.rows(pending))

    def expect(self, designs: Columns) -> None:
        """Carry on as if these designs had been run, with the results expected of them."""
        means, _, chances = self._foresee(designs)
        self._unit = np.vstack([self._unit, np.clip(np.nan_to_num(self.space.encode(designs)), 0, 1)])
        self._costs = np.vstack([self._costs, self._restored(means)])
        self._chances = np.append(self._chances, chances)
        self._held = np.append(self._held, chances > np.log(0.3))
        self._tried = np.vstack([self._tried, self._features(designs)])
        self._taken.update(self.space.keys(designs))
        self.outlook = self.outlook.expecting(designs)

    def best(self, rng: np.random.Generator) -> pd.DataFrame:
        """The best untried design, as one row; no row if the space is used up."""
        space, leaders = self.space, self._leaders(rng)
        listed = self._untried(_LISTED, rng) if space.pool is not None or space.size <= _LISTED else None
        if listed is not None and not len(listed):
            return listed
        if listed is None:
            anywhere = np.clip(1.2 * rng.random((150, len(space))) - 0.1, 0, 1)
            unit = np.vstack([anywhere, vary(self._unit[leaders], 250, (0.03, 1.0), rng)])
        designs = space.columns(unit) if listed is None else listed
        means, stds, chances = self._foresee(designs)
        promising = (chances > np.log(0.5)) & (space.shortfall(designs) == 0)
        front = self._costs[self._held]
        front = front[non_dominated(front)]
        front = front[spread_out(front, _MOST_ON_FRONT.get(self._objectives, 1000 // self._objectives**2))]
        reference = self._reference(np.vstack([front, self._restored(means)[promising]]))
        improvement = Improvement(front, reference, self.outlook.warps[: self._objectives], self._floors)
        spent = len(self._tried) / self.history.budget
        daring = 1.0 + (1.0 - 1.0) * min(spent, 1)

        def merit(designs: Columns, means: Floats, stds: Floats, chances: Floats) -> Floats:
            gain = np.log(improvement(means, daring * stds) + 1e-300) + chances
            nearest = squared_distances(self._features(designs), self._tried).min(axis=1)
            breach = space.shortfall(designs)
            return np.where((breach > 0) | (nearest < 1e-10), -1e12 * (1 + breach), np.maximum(gain, -1e11))

        scores = merit(designs, means, stds, chances)
        if listed is None:
            ranked = climb(lambda unit: merit(new := space.columns(unit), *self._foresee(new)), unit, scores, rng)
            if self.is_open(top := space.decode(ranked[:1]))[0]:
                return top
            listed = self._untried(_LISTED // 4, rng)
            scores = merit(listed, *self._foresee(listed)) if len(listed) else scores[:0]
        return listed.iloc[np.argsort(-scores, kind="stable")[:1]].reset_index(drop=True)

    def _untried(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        designs = self.space.candidates(count, rng)
        return designs[self.is_open(designs)]

    def is_open(self, designs: pd.DataFrame) -> Mask:
        """Which designs are untried and within the limits on the variables."""
        untried = np.array([key not in self._taken for key in self.space.keys(designs)], dtype=bool)
        return untried & (self.space.shortfall(designs) == 0)

    def _foresee(self, designs: Columns) -> tuple[Floats, Floats, Floats]:
        """The objectives' means and standard deviations, and the log probability of a feasible result."""
        means, stds = self.outlook(designs)
        count = self._objectives
        chances = np.zeros(means.shape[1]) + self._survival(designs)
        for (low, high), mean, std in zip(self._bounds, means[count:], stds[count:], strict=True):
            chances += log_chance_within(low, high, mean, std)
        return means[:count], stds[:count], chances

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
        if not len(costs):
            return self._worst + 0.1 * self._spans
        if self._objectives == 1:
            return self._worst + 0.1 * self._spans
        costs = costs[non_dominated(costs)]
        for _ in range(2):  # a design that gives up much for next to nothing must not stretch the front
            scaled = (costs - costs.min(axis=0)) / spans(costs)
            costs = costs[non_dominated(scaled + 0.01 * scaled.sum(axis=1, keepdims=True))]
        early = max(1 - len(self._tried) / (0.6 * self.history.budget), 0)
        margin = 0.1 * np.maximum(np.ptp(costs, axis=0), 0.02 * self._spans)
        return costs.max(axis=0) + margin + 0.2 * early * self._spans
