"""pymoo's algorithms through ask and tell: on surrogates, and directly on runs that are cheap."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Any

import moocore
import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.config import Config
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.util.ref_dirs import get_reference_directions

from turbostudy.arrays import Floats, Ints
from turbostudy.doe.hypercube import hypercube_design
from turbostudy.optimize.front import spread_out
from turbostudy.optimize.proposer import History

Config.warnings["not_compiled"] = False

_FEWEST_PARENTS = 8
_MOST_BROODS = 20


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


@dataclass(frozen=True)
class EvolutionProposer:
    """A generation of "nsga2", "nsga3" or "de" (differential evolution) at a time, bred from the best runs so far."""

    method: str
    population: int

    def propose(self, history: History, count: int, rng: np.random.Generator) -> pd.DataFrame:
        space, objectives = history.space, len(history.goal.objectives)
        unit = np.nan_to_num(space.encode(history.designs))
        known = np.flatnonzero(np.isfinite(history.values).all(axis=1) & space.holds(history.designs))
        if len(known) < _FEWEST_PARENTS:
            return hypercube_design(space, count, seed=rng, taken=history.runs).points
        shortfalls = history.goal.shortfalls(history.runs)[known]
        breach = (shortfalls / (shortfalls.mean(axis=0) + 1e-300)).sum(axis=1)
        costs = history.values[known, :objectives]
        best = _fittest(costs, breach, self.population)
        parents = Population.new(X=unit[known[best]], F=costs[best], G=breach[best, None], H=np.empty((len(best), 0)))
        search = self._algorithm(parents, objectives)
        problem = Problem(n_var=len(space), n_obj=objectives, n_ieq_constr=1, xl=0.0, xu=1.0)
        search.setup(problem, termination=("n_gen", 2), seed=int(rng.integers(2**31)))
        search.tell(infills=search.ask())

        # One number stands for each design, since a long history is too slow to compare row by row.
        weights = 1 + rng.random(len(space))
        seen, offspring = (unit @ weights).round(11), unit[:0]
        for _ in range(_MOST_BROODS):
            brood = space.snap(search.ask().get("X"))
            marks, first = np.unique((brood @ weights).round(11), return_index=True)
            brood = brood[np.sort(first[~np.isin(marks, seen)])]
            offspring = np.vstack([offspring, brood[space.shortfall(space.columns(brood)) == 0]])
            seen = np.append(seen, marks)
            if len(offspring) >= count:
                break
        return space.decode(offspring[:count]) if len(offspring) else space.candidates(count, rng, history.runs)[:count]

    def _algorithm(self, parents: Population, objectives: int) -> Any:
        size = len(parents)
        if self.method == "de":
            return DE(pop_size=size, sampling=parents, variant="DE/rand/1/bin", F=0.7, CR=0.7)
        if self.method == "nsga2":
            return NSGA2(pop_size=size, sampling=parents, eliminate_duplicates=False)
        parts = max(each for each in range(1, size + 1) if each == 1 or comb(each + objectives - 1, each) <= size)
        directions = get_reference_directions("das-dennis", objectives, n_partitions=parts)
        return NSGA3(directions, pop_size=max(size, len(directions)), sampling=parents, eliminate_duplicates=False)


def _fittest(costs: Floats, breach: Floats, count: int) -> Ints:
    """The feasible rows front by front, the last front thinned evenly; then those that miss the limits by least."""
    feasible = np.flatnonzero(breach == 0)
    if len(feasible) <= count or costs.shape[1] == 1:
        return np.lexsort((costs[:, 0], breach))[:count]
    ranks = moocore.pareto_rank(costs[feasible])
    last = np.sort(ranks)[count - 1]
    whole, cut = feasible[ranks < last], feasible[ranks == last]
    return np.append(whole, cut[spread_out(costs[cut], count - len(whole))])
