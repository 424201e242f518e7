"""Bayesian optimisation: the proposer for runs that are dear."""

from dataclasses import replace

import numpy as np
import pandas as pd

from turbostudy.doe.hypercube import hypercube_design
from turbostudy.optimize.acquisition import Acquisition
from turbostudy.optimize.belief import Features
from turbostudy.optimize.outlook import FEWEST_RUNS, Beliefs
from turbostudy.optimize.proposer import History
from turbostudy.optimize.robust import RobustOutlook
from turbostudy.surrogates.divergence import diverged_values
from turbostudy.threads import blas_threads_for

_ABSURD = 100  # times the range of the middle values
_PROBING_SHARE = 0.85  # of the budget; the last runs of a robust study go to the designs themselves


class SurrogateProposer:
    """Models each objective and limit, and the failures, by a Gaussian process."""

    def propose(self, history: History, count: int, rng: np.random.Generator) -> pd.DataFrame:
        history = _without_absurd_values(history)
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

    def propose_coarse(self, history: History, cost: float, count: int, rng: np.random.Generator) -> pd.DataFrame:
        """Up to `count` promising designs at which a coarse run removes enough doubt to be worth its `cost`."""
        history, picks = _without_absurd_values(history), [history.runs[history.space.names][:0]]
        if count < 1 or history.coarse is None or not _can_model(history):
            return picks[0]
        with blas_threads_for(0):
            acquisition = Acquisition(history, outlook := _outlook(history))
            beliefs = outlook.beliefs if isinstance(outlook, RobustOutlook) else outlook
            while len(picks) <= count:
                pick = acquisition.best(rng)
                if not len(history.space.fresh(pick, history.coarse.designs)):
                    break
                if beliefs.coarse_share(pick, acquisition.deciding(pick) if beliefs is outlook else None) <= cost:
                    break
                picks.append(pick)
                acquisition.expect(pick)
        return pd.concat(picks[1:] or picks, ignore_index=True)


def _without_absurd_values(history: History) -> History:
    """A run that diverged counts as failed. A value that is only surprising stays, since it may be the discovery."""
    values = history.values[known := np.isfinite(history.values).all(axis=1)]
    if len(values) < FEWEST_RUNS:
        return history
    low, high = np.quantile(values, [0.2, 0.8], axis=0)
    far = np.maximum(values - high, low - values) > _ABSURD * (high - low)
    if not (doubted := far.any(axis=0) & (high > low)).any():
        return history
    diverged = (
        diverged_values(Features(history.space)(history.rows(np.asarray(known))), values[:, doubted]) & far[:, doubted]
    )
    runs, rows = history.runs.copy(), np.flatnonzero(known)[diverged.any(axis=1)]
    runs.loc[runs.index[rows], runs.columns.difference([*history.space.names, "run", "status", "cause"])] = np.nan
    runs.loc[runs.index[rows], "status"] = "failed"
    return replace(history, runs=runs)


def _can_model(history: History) -> bool:
    return int(np.isfinite(history.values).all(axis=1).sum()) >= FEWEST_RUNS


def _outlook(history: History) -> Beliefs | RobustOutlook:
    if history.robust is None:
        return Beliefs.fit(history, lambda each: each.values)
    return RobustOutlook.fit(history, history.robust)
