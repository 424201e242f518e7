"""Robust design: how a response scatters when the variables stray within their tolerances, by surrogates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator
from scipy.stats import qmc

from turbostudy.arrays import Floats, Mask
from turbostudy.doe.distributions import toleranced
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Tolerance
from turbostudy.expressions import Columns, Expression, Statistic
from turbostudy.optimize.belief import Warp
from turbostudy.optimize.front import spans
from turbostudy.optimize.goal import Goal
from turbostudy.optimize.outlook import FEWEST_RUNS, Beliefs
from turbostudy.optimize.proposer import History
from turbostudy.surrogates.warps import ResponseScale

_DRAWS = 2048
_DOUBT_NODES = 8
_CHUNK = 256


@cache
def _scatter(distributions: tuple[str, ...]) -> tuple[Floats, Floats]:
    """A few deviations to predict at, in tolerances, and the matrix that interpolates many random ones from them."""

    def draw(count: int) -> Floats:
        half = qmc.Sobol(len(distributions), rng=0).random(count // 2)
        unit = np.stack([half, 1 - half], axis=1).reshape(count, -1)
        return np.column_stack([toleranced(each, 0, 1).ppf(unit[:, at]) for at, each in enumerate(distributions)])

    nodes = draw(2 ** int(np.ceil(np.log2(8 + 8 * len(distributions)))))
    return nodes, RBFInterpolator(nodes, np.eye(len(nodes)), kernel="cubic")(draw(_DRAWS)).T


@dataclass(frozen=True, eq=False)
class Robustness:
    """The tolerances by variable, the statistics that a study reads, and the formulas that depend on them."""

    tolerances: Mapping[str, Tolerance]
    statistics: Mapping[str, Statistic]
    derived: Mapping[str, Expression] = field(default_factory=dict)  # in the order that they are computed
    constants: Mapping[str, Any] = field(default_factory=dict)

    @property
    def _scatter(self) -> tuple[Floats, Floats]:
        return _scatter(tuple(each.distribution for each in self.tolerances.values()))

    def around(self, space: Space, designs: Columns, nodes: int | None = None) -> dict[str, Any]:
        """Each design with each of the first deviations in turn."""
        deviations = self._scatter[0][:nodes]
        strayed = {name: np.repeat(np.asarray(designs[name]), len(deviations)) for name in space.names}
        for (name, tolerance), deviation in zip(self.tolerances.items(), deviations.T, strict=True):
            strayed[name] = strayed[name] + tolerance.width * np.tile(deviation, len(designs[name]))
        return strayed

    def summarise(self, space: Space, designs: Columns, respond: Callable[[Columns], Columns]) -> dict[str, Floats]:
        """Each statistic at `designs`. `respond` gives the responses at any designs."""
        nodes, spread = self._scatter
        found: dict[str, list[Floats]] = {name: [] for name in self.statistics}
        for start in range(0, len(designs[space.names[0]]), _CHUNK):
            part = {name: np.asarray(designs[name])[start : start + _CHUNK] for name in space.names}
            strayed = self.around(space, part)
            responses = {**strayed, **respond(strayed)}
            for name, statistic in self.statistics.items():
                found[name].append(statistic(np.reshape(responses[statistic.of], (-1, len(nodes))) @ spread))
        return {name: np.concatenate(parts or [np.empty(0)]) for name, parts in found.items()}

    def predict(self, space: Space, runs: pd.DataFrame) -> dict[str, Floats]:
        """Each statistic for the successful rows of `runs`, from models of them all; NaN until there are enough."""
        history, found = History(space, Goal(), runs, len(runs)), {}
        ok = history.having("ok")
        if ok.sum() >= FEWEST_RUNS:
            names = list(dict.fromkeys(each.of for each in self.statistics.values() if each.of not in space.names))
            beliefs = _model(history, names)
            found = self.summarise(space, history.rows(ok), lambda designs: _expected(beliefs, names, designs))
        columns = {name: np.full(len(runs), np.nan) for name in self.statistics}
        for name, values in found.items():
            columns[name][ok] = values
        return columns


def _model(history: History, names: Sequence[str]) -> Beliefs:
    return Beliefs.fit(history, lambda each: each.runs[list(names)].to_numpy(dtype=float))


def _expected(beliefs: Beliefs, names: Sequence[str], designs: Columns) -> dict[str, Floats]:
    features = beliefs.features(designs)
    return {name: belief.expected(features) for name, belief in zip(names, beliefs.each, strict=True)}


@dataclass(frozen=True)
class RobustOutlook:
    """Models the responses themselves, and carries their means and doubts through the statistics to the goal."""

    history: History
    robust: Robustness
    names: Sequence[str]  # the responses modelled
    beliefs: Beliefs
    warps: Sequence[Warp]

    @classmethod
    def fit(cls, history: History, robust: Robustness) -> Self:
        read = [*history.goal.names, *(name for formula in robust.derived.values() for name in formula.names)]
        given = {*history.space.names, *robust.statistics, *robust.derived, *robust.constants}
        names = [
            name
            for name in dict.fromkeys([*read, *(each.of for each in robust.statistics.values())])
            if name not in given
        ]
        seen = history.values[np.isfinite(history.values).all(axis=1)]
        warps = [Warp(ResponseScale(*ends)) for ends in zip(seen.min(axis=0), spans(seen), strict=True)]
        return cls(history, robust, names, _model(history, names), warps)

    def _doubts(self, designs: Columns) -> Floats:
        """(responses, designs): standard deviations in the responses' own units."""
        pairs = zip(self.beliefs.warps, *self.beliefs(designs), strict=True)
        return np.array([warp.stretch(mean) * std for warp, mean, std in pairs]).reshape(len(self.names), -1)

    def __call__(self, designs: Columns, wanted: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        space, robust = self.history.space, self.robust
        means = _expected(self.beliefs, self.names, designs)
        means |= robust.summarise(space, designs, lambda strayed: _expected(self.beliefs, self.names, strayed))
        doubts = dict(zip(self.names, self._doubts(designs), strict=True))
        nearby = dict(zip(self.names, self._doubts(robust.around(space, designs, _DOUBT_NODES)), strict=True))
        for name, statistic in robust.statistics.items():
            if statistic.of in nearby:  # an error that neighbours share moves their mean, but not their spread
                doubts[name] = nearby[statistic.of].reshape(-1, _DOUBT_NODES).mean(axis=1) * (
                    0.3 if statistic.kind == "std" else 0.7
                )
        given = {name: np.asarray(designs[name]) for name in space.names} | means
        centre = self._quantities(given)
        moves = [self._quantities(given | {name: means[name] + doubt}) - centre for name, doubt in doubts.items()]
        rows = list(wanted or range(len(centre)))
        return np.nan_to_num(centre, nan=1e3)[rows], np.sqrt(np.nansum(np.square(moves), axis=0) + 1e-20)[rows]

    def _quantities(self, columns: dict[str, Any]) -> Floats:
        goal, columns = self.history.goal, {**self.robust.constants, **columns}
        for name, formula in self.robust.derived.items():
            columns[name] = formula(columns)
        values = [sign * columns[name] for sign, name in zip(goal.signs, goal.objectives, strict=True)]
        values += [1.0 * limit.quantity(columns) for limit in goal.limits]
        return np.array([warp(each) for warp, each in zip(self.warps, np.broadcast_arrays(*values), strict=True)])

    def expecting(self, designs: Columns) -> Self:
        return replace(self, beliefs=self.beliefs.expecting(designs))

    def most_telling(self, design: pd.DataFrame, is_open: Callable[[pd.DataFrame], Mask]) -> pd.DataFrame:
        """The design, unless its own result is all but known: then the least known design within its tolerances."""
        space = self.history.space
        if space.pool is not None:
            return design
        near = space.decode(np.clip(space.encode(self.robust.around(space, design)), 0, 1))
        doubt = np.linalg.norm(self.beliefs(near)[1], axis=0) * is_open(near)
        if np.linalg.norm(self.beliefs(design)[1]) > 0.15 * doubt.max():
            return design
        return near.iloc[[int(doubt.argmax())]].reset_index(drop=True)
