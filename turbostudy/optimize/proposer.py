"""The contract between a study and whatever chooses its next runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Mask
from turbostudy.doe.space import Space
from turbostudy.optimize.goal import Goal

if TYPE_CHECKING:
    from turbostudy.optimize.robust import Robustness


@dataclass(frozen=True, eq=False)
class History:
    """All that a proposal may depend on, so that a resumed study proposes what an unbroken one would."""

    space: Space
    goal: Goal
    runs: pd.DataFrame  # `status`, the variables and the responses, pending and failed runs included
    budget: int  # the number of rows that `runs` will have at the end
    robust: Robustness | None = None
    coarse: History | None = None  # the runs of a cheaper evaluator, with the same goal

    def having(self, status: str) -> Mask:
        return (self.runs["status"] == status).to_numpy()

    @cached_property
    def designs(self) -> dict[str, Any]:
        """The variables' columns, as arrays."""
        return {name: self.runs[name].to_numpy() for name in self.space.names}

    def rows(self, which: Mask) -> dict[str, Any]:
        return {name: column[which] for name, column in self.designs.items()}

    @cached_property
    def values(self) -> Floats:
        """(runs, objectives + limits): the costs, then the limits' quantities; NaN without a result."""
        values = np.hstack([self.goal.costs(self.runs), self.goal.quantities(self.runs)])
        return np.where(self.having("ok")[:, None] & np.isfinite(values), values, np.nan)


class Proposer(Protocol):
    """Whatever chooses the next runs from a `History`."""

    def propose(self, history: History, count: int, rng: np.random.Generator) -> pd.DataFrame:
        """Up to `count` allowed designs, none of them in the history; none once the space is used up."""
        ...
