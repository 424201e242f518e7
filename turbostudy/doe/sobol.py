"""Variance-based sensitivity (Sobol' 2001), with SALib's estimators (Saltelli et al. 2010)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Seed
from turbostudy.doe.morris import salib_problem
from turbostudy.doe.space import Space
from turbostudy.errors import InputError


def sobol_indices(
    function: Callable[[pd.DataFrame], Any], space: Space, samples: int = 2048, *, seed: Seed = None
) -> pd.DataFrame:
    """A row a variable: `first` and `total` shares of the variance, and their 95 % half-widths.

    `first` is what the variable explains alone, and `total` adds its interactions. Variables are taken
    as independent and uniform. `function` gets samples * (len(space) + 2) designs in one frame.
    """
    from SALib.analyze import sobol as analysis
    from SALib.sample import sobol as sampling

    rng = np.random.default_rng(seed)
    problem = salib_problem(space)
    unit = sampling.sample(problem, samples, calc_second_order=False, seed=rng)
    values = np.asarray(function(space.decode(unit)), dtype=float)
    if not np.isfinite(values).all():
        raise InputError("the response has no value in part of the space, so its variance is undefined")
    if np.ptp(values) == 0:
        raise InputError("the response is constant, so there is no variance to share out")
    # SALib takes seed 0 to mean numpy's global generator.
    found = analysis.analyze(problem, values, calc_second_order=False, seed=int(rng.integers(1, 2**31)))
    names = {"first": "S1", "total": "ST", "first_margin": "S1_conf", "total_margin": "ST_conf"}
    return pd.DataFrame({ours: found[theirs] for ours, theirs in names.items()}, index=space.names)
