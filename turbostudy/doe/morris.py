"""Elementary effects (Morris 1991; mu* from Campolongo, Cariboni and Saltelli 2007)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Seed
from turbostudy.doe.design import Design, numbered
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError


def salib_problem(space: Space) -> dict[str, Any]:
    return {"num_vars": len(space), "names": space.names, "bounds": [[0.0, 1.0]] * len(space)}


def morris_design(space: Space, trajectories: int = 10, *, levels: int = 4, seed: Seed = None) -> Design:
    """Trajectories of len(space) + 1 runs, each step of which moves one variable."""
    from SALib.sample import morris

    if levels < 2 or levels % 2:
        raise InputError(f"levels = {levels} must be even, or the steps do not visit the levels equally often")
    unit = morris.sample(salib_problem(space), trajectories, levels, seed=np.random.default_rng(seed))
    return Design("morris", space, numbered(space.decode(unit)), {"levels": levels})


def morris_effects(design: Design, values: Any) -> pd.DataFrame:
    """A row a variable: mu, mu_star and sigma of its effects, and the steps used and dropped.

    An effect is the change in the response per full range of the variable, from the step really taken;
    for a choice, it is the change on switching. A large mu_star means that the variable matters, and a
    large sigma that it acts non-linearly or with others. A failed run (NaN) drops its two steps only.
    SALib's analysis is not used, since it assumes unrounded steps and no failures.
    """
    length = len(design.space) + 1
    changes = np.diff(design.match(values).reshape(-1, length), axis=1)
    rows = {}
    for variable in design.space:
        column = design.points[variable.name]
        if isinstance(variable, Choice):
            steps = np.sign(np.diff(pd.Categorical(column).codes.astype(int).reshape(-1, length), axis=1))
        else:
            steps = np.diff(column.to_numpy(float).reshape(-1, length), axis=1) / (variable.high - variable.low or 1)
        effects = pd.Series(changes[steps != 0] / steps[steps != 0] if steps.any() else [0.0])
        rows[variable.name] = {
            "mu": effects.mean(),
            "mu_star": effects.abs().mean(),
            "sigma": effects.std(),
            "steps": effects.count(),
            "dropped": effects.isna().sum(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def morris_indices(
    function: Callable[[pd.DataFrame], Any], space: Space, trajectories: int = 100, *, seed: Seed = None
) -> pd.DataFrame:
    """`morris_effects` of a cheap function from a frame of designs to a value a row."""
    design = morris_design(space, trajectories, seed=seed)
    return morris_effects(design, np.asarray(function(design.points)))
