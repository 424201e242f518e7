"""A planned set of runs, with what its analysis needs to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.doe.space import Space
from turbostudy.errors import InputError


@dataclass(frozen=True, eq=False)
class Design:
    """`points` has a column a variable and is indexed by run id; a point visited twice repeats its id."""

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


def numbered(points: pd.DataFrame) -> pd.DataFrame:
    """The points with run ids 1, 2, ..."""
    return points.set_axis(pd.RangeIndex(1, len(points) + 1, name="run"))
