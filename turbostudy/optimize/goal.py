"""What is wanted: the one place that decides feasibility, the front and the best run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError
from turbostudy.expressions import Limit, parse_limits
lazy from turbostudy.optimize.front import hypervolume, non_dominated, spans, spread_out

if TYPE_CHECKING:
    import pandas as pd

_MOST_STEPS = 300
_MOST_MEASURED = {4: 1000, 5: 300}  # by the number of objectives: a larger front is thinned for its history


@dataclass(frozen=True)
class Goal:
    """Objectives name columns of a table of runs. Methods give positions in that table, not run ids.

    A row that lacks a value the goal needs, as a failed run does, is never feasible.
    """

    maximize: Sequence[str] = ()
    minimize: Sequence[str] = ()
    limits: Sequence[Limit] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)  # other names in limits: baseline.flow

    def __post_init__(self) -> None:
        for name in self.objectives:
            if self.objectives.count(name) > 1:
                raise InputError(f"'{name}' is an objective twice; list it once, under maximize or minimize")

    @classmethod
    def parse(cls, maximize: Sequence[str] = (), minimize: Sequence[str] = (), subject_to: Sequence[str] = ()) -> Self:
        return cls(maximize, minimize, [limit for text in subject_to for limit in parse_limits(text)])

    @property
    def objectives(self) -> list[str]:
        return [*self.maximize, *self.minimize]

    @property
    def names(self) -> list[str]:
        """Every name that the goal reads."""
        return list(dict.fromkeys([*self.objectives, *(name for each in self.limits for name in each.quantity.names)]))

    @property
    def signs(self) -> Floats:
        """What turns each objective into a cost."""
        return np.array([-1.0] * len(self.maximize) + [1.0] * len(self.minimize))

    def costs(self, runs: pd.DataFrame) -> Floats:
        """(runs, objectives), smaller being better."""
        return runs[self.objectives].to_numpy(dtype=float) * self.signs

    def quantities(self, runs: pd.DataFrame) -> Floats:
        """(runs, limits): the quantity that each limit bounds."""
        columns = {name: self.constants[name] if name in self.constants else runs[name] for name in self.names}
        found = np.empty((len(runs), len(self.limits)))
        for index, limit in enumerate(self.limits):
            found[:, index] = limit.quantity(columns)
        return found

    def shortfalls(self, runs: pd.DataFrame) -> Floats:
        """(runs, limits): how far each limit is missed, in its own units."""
        found = self.quantities(runs)
        for index, limit in enumerate(self.limits):
            found[:, index] = limit.shortfall(found[:, index])
        return found

    def feasible(self, runs: pd.DataFrame) -> Mask:
        return np.isfinite(self.costs(runs)).all(axis=1) & (self.shortfalls(runs) == 0).all(axis=1)

    def front(self, runs: pd.DataFrame) -> Ints:
        """The feasible runs that no other beats, best first in the first objective."""

        feasible = np.flatnonzero(self.feasible(runs))
        if not self.objectives:
            return feasible
        costs = self.costs(runs)
        front = feasible[non_dominated(costs[feasible])]
        return front[np.argsort(costs[front, 0], kind="stable")]

    def recommended(self, runs: pd.DataFrame, baseline: Floats | None = None) -> int | None:
        """The run of the front nearest its ideal corner, of those no worse than the baseline's costs if any are."""

        front = self.front(runs)
        if not len(front) or not self.objectives:
            return None
        costs = self.costs(runs)[front]
        distance = np.linalg.norm((costs - costs.min(axis=0)) / spans(costs), axis=1)
        if baseline is not None and (no_worse := (costs <= baseline).all(axis=1)).any():
            distance[~no_worse] = np.inf
        return int(front[distance.argmin()])

    def closest(self, runs: pd.DataFrame) -> int | None:
        """The run that misses the limits by least, each measured against its worst miss."""
        shortfalls = self.shortfalls(runs)
        known = np.flatnonzero(np.isfinite(shortfalls).all(axis=1) & np.isfinite(self.costs(runs)).all(axis=1))
        if not len(known):
            return None
        worst = shortfalls[known].max(axis=0)
        return int(known[(shortfalls[known] / np.where(worst > 0, worst, 1)).sum(axis=1).argmin()])

    def reference(self, runs: pd.DataFrame) -> Floats:
        """The costs that hypervolumes are measured from: a tenth beyond the worst feasible run."""

        costs = self.costs(runs)[self.feasible(runs)]
        return costs.max(axis=0) + 0.1 * spans(costs)

    def progress(self, runs: pd.DataFrame) -> list[tuple[int, float]]:
        """(position, value) at each run that improved on all before it; in a long study, at each stretch of runs.

        The value is the objective itself if there is one. Otherwise it is the hypervolume as a share of
        the final one, all against one `reference`.
        """

        feasible = np.flatnonzero(self.feasible(runs))
        if not len(feasible) or not self.objectives:
            return []
        costs = self.costs(runs)[feasible]
        if len(self.objectives) == 1:
            better = np.flatnonzero(np.diff(np.minimum.accumulate(costs[:, 0]), prepend=np.inf) < 0)
            return list(zip(feasible[better].tolist(), costs[better, 0] * self.signs[0], strict=True))
        reference, front = self.reference(runs), costs[:0]
        steps: list[tuple[int, float]] = []
        for rows in np.array_split(np.arange(len(costs)), min(len(costs), _MOST_STEPS)):
            both = np.vstack([front, costs[rows]])
            kept = non_dominated(both)
            if kept[len(front) :].any():
                front = both[kept]
                front = front[spread_out(front, _MOST_MEASURED.get(len(reference), len(front)))]
                volume = max(hypervolume(front, reference), steps[-1][1] if steps else 0.0)
                steps.append((int(feasible[rows[-1]]), volume))
        return [(position, value / steps[-1][1]) for position, value in steps]
