"""The contract between a study and whatever chooses its next runs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from turbostudy.arrays import Mask
from turbostudy.doe.space import Space
from turbostudy.optimize.goal import Goal


@dataclass(frozen=True, eq=False)
class History:
    """All that a proposal may depend on, so that a resumed study proposes what an unbroken one would."""

    space: Space
    goal: Goal
    runs: pd.DataFrame  # `status`, the variables and the responses, pending and failed runs included
    budget: int

    def having(self, status: str) -> Mask:
        return (self.runs["status"] == status).to_numpy()


class Proposer(Protocol):
    def propose(self, history: History, count: int, rng: np.random.Generator) -> pd.DataFrame:
        """Up to `count` allowed designs, none of them in the history; none once the space is used up."""
        ...
