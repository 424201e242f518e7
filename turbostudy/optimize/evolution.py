"""pymoo, through ask and tell."""

from collections.abc import Callable

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem

from turbostudy.arrays import Floats

Config.warnings["not_compiled"] = False


def evolve(
    assess: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    generations: int,
    rng: np.random.Generator,
) -> Floats:
    """The last population of NSGA-II on the unit cube. `assess` gives costs and a breach, 0 if feasible."""
    objectives = assess(start[:1])[0].shape[1]
    problem = Problem(n_var=start.shape[1], n_obj=objectives, n_ieq_constr=1, xl=0.0, xu=1.0)
    search = NSGA2(pop_size=len(start), sampling=start, eliminate_duplicates=False)
    search.setup(problem, termination=("n_gen", generations), seed=int(rng.integers(2**31)))
    for _ in range(generations):
        population = search.ask()
        costs, breach = assess(population.get("X"))
        population.set("F", costs, "G", breach[:, None])
        search.tell(infills=population)
    return search.pop.get("X")
