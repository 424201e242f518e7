"""Bayesian optimisation: the proposer for runs that are dear."""

import numpy as np
import pandas as pd

from turbostudy.doe.hypercube import hypercube_design
from turbostudy.optimize.acquisition import Acquisition
from turbostudy.optimize.belief import Corrected
from turbostudy.optimize.outlook import FEWEST_RUNS, Beliefs
from turbostudy.optimize.proposer import History
from turbostudy.optimize.robust import RobustOutlook
from turbostudy.threads import blas_threads_for

_PROBING_SHARE = 0.85  # of the budget; the last runs of a robust study go to the designs themselves


class SurrogateProposer:
    """Models each objective and limit, and the failures, by a Gaussian process."""

    def propose(self, history: History, count: int, rng: np.random.Generator) -> pd.DataFrame:
        if not _can_model(history):
            return hypercube_design(history.space, count, seed=rng, taken=history.runs).points
        picks: list[pd.DataFrame] = []
        with blas_threads_for(0):
            acquisition = Acquisition(history, _outlook(history))
            while len(picks) < count:
                if picks:
                    acquisition.expect(picks[-1])
                pick, outlook = acquisition.best(rng), acquisition.outlook
                if not len(pick):
                    break
                if isinstance(outlook, RobustOutlook) and len(history.runs) < _PROBING_SHARE * history.budget:
                    pick = outlook.most_telling(pick, acquisition.is_open)
                picks.append(pick)
        return picks[0] if len(picks) == 1 else pd.concat(picks or [pick], ignore_index=True)

    def propose_coarse(self, history: History, cost: float, rng: np.random.Generator) -> pd.DataFrame:
        """The most promising design, if a coarse run there removes enough doubt to be worth its `cost`; or none."""
        if history.coarse is None or not _can_model(history):
            return history.runs[history.space.names][:0]
        with blas_threads_for(0):
            acquisition = Acquisition(history, _outlook(history))
            pick, outlook = acquisition.best(rng), acquisition.outlook
            pick = pick.iloc[history.space.fresh(pick, history.coarse.designs)]
            beliefs = outlook.beliefs if isinstance(outlook, RobustOutlook) else outlook
            assert isinstance(beliefs, Beliefs)
            shares = [
                (parts[1] ** 2 / (parts[1] ** 2 + parts[2] ** 2)).item()
                for parts in (
                    each.parts(beliefs.features(pick))
                    for each in beliefs.each
                    if isinstance(each, Corrected) and len(pick)
                )
            ]
        return pick if shares and max(shares) > 1.0 * cost else pick[:0]


def _can_model(history: History) -> bool:
    return np.isfinite(history.values).all(axis=1).sum() >= FEWEST_RUNS


def _outlook(history: History) -> Beliefs | RobustOutlook:
    if history.robust is None:
        return Beliefs.fit(history, lambda each: each.values)
    return RobustOutlook.fit(history, history.robust)
