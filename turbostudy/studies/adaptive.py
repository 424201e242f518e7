"""Adaptive sampling: more runs where the models are least sure, until they are good enough."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from turbostudy import doe
from turbostudy.doe.adaptive import most_informative
from turbostudy.errors import InputError
from turbostudy.studies.run_table import RunTable
from turbostudy.studies.sections.design import Adaptive
from turbostudy.studies.setup import Setup
from turbostudy.surrogates import GaussianProcess
from turbostudy.surrogates.validation import cross_validate

_CANDIDATES = 800
_FEWEST_RESULTS = 8
_MOST_RISK = 0.2  # of failure, for a candidate
_SURE_R2 = 0.5  # below this, a model's doubts are no guide to where it is wrong


def batch_size(setup: Setup, section: Adaptive, have: int, planned: int) -> int:
    """How many runs to add to the design's `have`, of `planned` in the study.

    By default a tenth more each time. Without `max_runs`, half of a stated budget is left for optimisation.
    """
    last, optimize = section.last_run(len(setup.space)), setup.study.optimize
    if optimize is not None and optimize.budget:
        last = min(last, have + optimize.budget - planned, section.max_runs or optimize.budget // 2)
    return min(section.batch or max(have // 10, 4), last - have)


def next_designs(setup: Setup, table: RunTable, target_r2: float, count: int) -> pd.DataFrame:
    """`count` designs for the models that are short of the target on held-out runs; none if no model is."""
    space, surrogate, runs = setup.space, setup.study.surrogate, table.frame
    rng = setup.rng("adapt", len(runs))
    candidates = _away_from_failures(space, space.candidates(max(_CANDIDATES, 4 * count), rng, runs), runs)
    covariances, noises, blind = [], [], not table.responses
    for name in table.responses if surrogate.responses is None else surrogate.responses:
        known = runs.dropna(subset=[name])
        x, y = known[space.names], known[name].to_numpy()
        if len(y) < _FEWEST_RESULTS:
            blind = True
        elif len(candidates) and np.ptp(y) > 1e-13 * np.abs(y).max():
            models = [section.build() for section in surrogate.model]
            scores = [
                cross_validate(each, x, y, folds=surrogate.folds, seed=setup.study.seed).scores for each in models
            ]
            best = int(np.argmax([each.r2 for each in scores]))
            blind |= scores[best].r2 < min(_SURE_R2, target_r2)
            if scores[best].r2 < target_r2 and not blind:
                try:
                    belief = models[best].fit(x, y).posterior(candidates, covariance=True)
                except InputError:  # a choice that no successful run has yet
                    blind = True
                    continue
                weight = (1 - scores[best].r2) / max(np.mean(belief.std**2), 1e-12 * y.var())
                covariances.append(weight * belief.covariance)
                noises.append(weight * belief.noise)
    if blind and len(candidates):
        return doe.hypercube_design(doe.Space(space.variables, pool=candidates), count, seed=rng, taken=runs).points
    return candidates.iloc[most_informative(covariances, noises, count) if covariances else []]


def _away_from_failures(space: doe.Space, candidates: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Those that are likely to succeed, if any are. A model is most unsure where runs fail, and stays so."""
    failed = (runs["status"] == "failed").to_numpy()
    if failed.all() or not failed.any() or not len(candidates):
        return candidates
    tried, untried = np.nan_to_num(space.encode(runs)), space.encode(candidates)
    risk = GaussianProcess().fit(tried, 1.0 * failed).predict(untried)
    safe = ~failed[KDTree(tried).query(untried)[1]] & (risk < max(_MOST_RISK, np.quantile(risk, 0.2)))
    return candidates[safe] if safe.any() else candidates
