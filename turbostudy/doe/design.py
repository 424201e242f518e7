"""A planned set of runs, with what its analysis needs to know about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Ints
from turbostudy.doe.sizes import check_size
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous
from turbostudy.errors import InputError

Function = Callable[[pd.DataFrame], Any]  # from a frame of designs to a value a row


@dataclass(frozen=True, eq=False)
class Design:
    """`points` has a column a variable and is indexed by run id.

    A run that the design passes through twice repeats its id. A replicate is a run of its own.
    """

    kind: str
    space: Space
    points: pd.DataFrame
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.points)

    def match(self, values: Any) -> Floats:
        """Results in the design's order: a Series is matched by run id, anything else by position."""
        if isinstance(values, pd.Series):
            return values[~values.index.duplicated()].reindex(self.points.index).to_numpy(dtype=float)
        if len(values) != len(self):
            raise InputError(f"the design has {len(self)} runs but {len(values)} results were given")
        return np.asarray(values, dtype=float)

    def replicated(self, times: int) -> Design:
        """The whole design `times` over."""
        check_size(max(len(self), 1) * times, len(self.space))
        return replace(self, points=numbered(pd.concat([self.points] * times)))

    def crossed(self, outer: Design) -> Design:
        """Each of these runs at every run of a design over noise variables: Taguchi's outer array."""
        space = Space([*self.space, *outer.space])
        check_size(len(self) * len(outer), len(space), "use fewer levels or fewer noise variables")
        points = numbered(self.points.merge(outer.points, how="cross"))
        return Design(self.kind, space, points, {**self.settings, "noise": outer.space.names})


def numbered(points: pd.DataFrame) -> pd.DataFrame:
    """The points with run ids 1, 2, ..."""
    return points.set_axis(pd.RangeIndex(1, len(points) + 1, name="run"))


def level_counts(space: Space, levels: int | None = None) -> list[int]:
    """How many values of each variable a design on `levels` levels takes.

    By default a number takes 3, or all of its own if it has up to 5. A choice always takes all of its own.
    """
    counts = []
    for variable in space:
        own = np.inf if isinstance(variable, Continuous) else len(variable.values)
        counts.append(int(own) if isinstance(variable, Choice) or own <= (levels or 5) else levels or 3)
    return counts


def on_levels(kind: str, space: Space, array: Ints) -> Design:
    """A design from evenly spaced levels, bound to bound. `array` has no column for a variable with one value."""
    unit = np.zeros((len(array), len(space)))
    unit[:, np.greater(level_counts(space), 1)] = (array - array.min(axis=0)) / np.ptp(array, axis=0)
    return Design(kind, space, numbered(space.decode(unit)))
