"""The optimiser, under its defaults, beside its peers.

python benchmarks/optimizer/run.py fronts [--cases zdt1,osy] [--seeds 10] [--peers optuna_gp,nsga2] [--peer-seeds 1]
python benchmarks/optimizer/run.py evolution | batches | fidelities | scale
"""

import argparse
import tempfile
import time
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import peers
from cases import CASES, OPTIMA, Formula, best_front, costs_of, gap
from engineering import Simulation

from turbostudy import Study
from turbostudy.doe import latin_hypercube
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Continuous
from turbostudy.optimize import Goal, History, SurrogateProposer
from turbostudy.studies.driver import drive
from turbostudy.studies.session import running
from turbostudy.studies.setup import Setup

BUDGET = 60
PHYSICS = {"converter": 2000, "compressor": 0}  # evaluations to spend on the best front; the others get 400,000
STANDARD = "zdt1,zdt3,dtlz2,osy,welded_beam,car_side"


def ours(problem, budget, seed, coarse=None, **optimize):
    """A study's designs, the cost paid by the end of each, and the CPU seconds that it took."""
    variables = {
        f"x{index + 1}": {"low": low, "high": high} | ({"step": 1} if index in getattr(problem, "whole", []) else {})
        for index, (low, high) in enumerate(zip(problem.xl.tolist(), problem.xu.tolist(), strict=True))
    }
    study = Study(
        variables=variables, evaluator=problem, seed=seed, coarse=coarse, optimize={"budget": budget, **optimize}
    )
    with tempfile.TemporaryDirectory() as folder:
        start, spent = time.process_time(), {}
        with running(Setup(study), Path(folder)) as planner:
            propose = planner.propose

            def noting(count):
                runs = propose(count)
                spent.update((run.id, planner.coarse.spent if coarse else 0) for run in runs)
                return runs

            planner.propose = noting
            drive(planner)
        runs = planner.journal.runs.values()
    seconds = time.process_time() - start
    paid = [number + spent.get(run.id, 0) for number, run in enumerate(runs, 1)]
    return np.array([list(run.design.values()) for run in runs]), np.array(paid), seconds


class Results:
    """Each optimiser's costs run by run, computed once and kept in a folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True, parents=True)

    def front(self, case):
        """The best known: that of a long search, with whatever any optimiser has added to it."""
        if case in OPTIMA:
            return np.array([[OPTIMA[case]]])
        if not (path := self.folder / f"{case}-front.npy").exists():
            problem, evaluations = CASES[case](), PHYSICS.get(case, 400_000)
            np.save(path, best_front(problem, evaluations) if evaluations else np.empty((0, problem.n_obj)))
        costs = np.vstack([np.load(path), *(np.load(each)["costs"] for each in self.folder.glob(f"{case}-*.npz"))])
        front = moocore.filter_dominated(costs[np.isfinite(costs).all(axis=1)])
        if case in PHYSICS:
            return front
        low, high = np.load(path).min(axis=0), np.load(path).max(axis=0)
        return front[(front <= high + 0.01 * (high - low)).all(axis=1)]  # not those that merely tie in one objective

    def get(self, case, method, seed, budget=BUDGET, **options):
        if not (path := self.folder / f"{case}-{method}-{budget}-{seed}.npz").exists():
            problem, paid = CASES[case](), np.arange(budget) + 1
            if method.startswith("ours"):
                designs, paid, seconds = ours(problem, budget, seed, **options)
            else:
                front, start = self.front(case) if method == "botorch_nehvi" else None, time.process_time()
                designs = getattr(peers, method)(problem, budget, seed, front)
                seconds = time.process_time() - start
            failed = isinstance(problem, Simulation) and np.isinf(
                problem.evaluate(designs, return_values_of=["F"])[:, 0]
            )
            costs = costs_of(problem, designs)
            np.savez(path, costs=costs, paid=paid, seconds=seconds, failed=np.broadcast_to(failed, len(costs)))
        return dict(np.load(path))


def cost_to_reach(target, found, front):
    """What had been paid when the gap first fell to `target`; infinite if it never did."""
    costs, low, high = found["costs"], 0, len(found["costs"])
    if gap(costs, front) > target:
        return np.inf
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if gap(costs[:middle], front) <= target else (middle, high)
    return np.append(found.get("paid", np.arange(len(costs)) + 1), np.inf)[high - 1]


def median_gap(studies, front, runs=None):
    return np.median([gap(each["costs"][:runs], front) for each in studies])


def fronts(results, case, options):
    seeds = {"ours": options.seeds} | {peer: options.peer_seeds for peer in options.peers.split(",") if peer}
    found = {method: [results.get(case, method, seed) for seed in range(count)] for method, count in seeds.items()}
    front, row = results.front(case), {}
    for method, studies in found.items():
        row |= {method: median_gap(studies, front), f"{method}, s": np.median([each["seconds"] for each in studies])}
    row["ours, late failures"] = np.mean([each["failed"][BUDGET // 2 :] for each in found["ours"]])
    return row | {"ours, worst": max(gap(each["costs"], front) for each in found["ours"])}


def evolution(results, case, options):
    """The runs that NSGA-II needs for our gap at 60; and the gaps at 1,500 runs, where `auto` is pymoo too."""
    own = [results.get(case, "ours", seed) for seed in range(options.seeds)]
    long = [results.get(case, "nsga2", seed, 1500 if case in PHYSICS else 6000) for seed in range(options.peer_seeds)]
    direct = [results.get(case, "ours", seed, 1500) for seed in range(options.peer_seeds)]
    front = results.front(case)
    needed = np.median([cost_to_reach(median_gap(own, front), each, front) for each in long])
    return {
        "times our runs": needed / BUDGET,
        "nsga2 at 1500": median_gap(long, front, 1500),
        "ours at 1500": median_gap(direct, front),
    }


def batches(results, case, options):
    """The runs that batches of 4 need for the gap that single runs have after 48, over 48."""
    single = [results.get(case, "ours", seed) for seed in range(options.seeds)]
    fours = [results.get(case, "ours_in_fours", seed, batch=4) for seed in range(options.seeds)]
    front = results.front(case)
    needed = np.median([cost_to_reach(median_gap(single, front, 48), each, front) for each in fours])
    return {
        "gap, single": median_gap(single, front),
        "gap, fours": median_gap(fours, front),
        "ratio": np.ceil(needed / 4) / 12,
    }


def fidelities(results, case, options):
    """The cost of the gap that one fidelity has after 40 runs, with a coarse evaluator at a tenth of the price."""
    problem = CASES[case]()
    span, count = problem.xu - problem.xl, problem.n_obj
    scales = problem.evaluate(
        problem.xl + span * latin_hypercube(50, problem.n_var, seed=0), return_values_of=["F"]
    ).std(axis=0)

    def informative(x):  # scaled, tilted, and seen from a little to one side
        unit = (x - problem.xl) / span
        moved = problem.evaluate(problem.xl + span * (0.01 + 0.97 * unit), return_values_of=["F"])
        return 0.8 * moved + 0.3 * scales * (1 + unit.mean(axis=1, keepdims=True))

    def useless(x):
        return scales * np.sin((x - problem.xl) / span @ np.random.default_rng(0).normal(0, 3, (problem.n_var, count)))

    single, row = [results.get(case, "ours", seed) for seed in range(options.seeds)], {}
    for function in (informative, useless):
        coarse = {"evaluator": Formula(function, problem.xl, problem.xu, count), "cost": 0.1}
        found = [results.get(case, f"ours_{function.__name__}", seed, coarse=coarse) for seed in range(options.seeds)]
        front = results.front(case)
        target = median_gap(single, front, 40)
        paid = [np.median([cost_to_reach(target, each, front) for each in studies]) for studies in (found, single)]
        row |= {function.__name__: paid[0] / paid[1], f"{function.__name__}, gap": median_gap(found, front)}
    return row | {"single, gap": median_gap(single, front)}


def scale():
    """CPU seconds for a first proposal with nothing remembered, and for the next."""
    for runs, width in ((500, 20), (1000, 40)):
        space, rng = Space([Continuous(f"x{index}", 0, 1) for index in range(width)]), np.random.default_rng(0)
        x = rng.random((runs + 1, width))
        table = space.decode(x).assign(
            status="ok", f=((x - 0.3) ** 2).sum(axis=1), g=np.sin(3 * x).cumsum(axis=1).std(axis=1)
        )
        for rows in (runs, runs + 1):
            proposer, start = SurrogateProposer(), time.process_time()
            proposer.propose(History(space, Goal(minimize=["f", "g"]), table[:rows], 2 * runs), 1, rng)
            print(f"{rows} runs, {width} variables, 2 objectives: {time.process_time() - start:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["fronts", "evolution", "batches", "fidelities", "scale"])
    parser.add_argument("--cases", default=STANDARD, help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peers", default="optuna_gp,nsga2", help="optuna_gp, botorch_nehvi, egobox_ego, nsga2")
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--keep", help="a folder in which results are kept, and found again")
    options = parser.parse_args()
    if options.measure == "scale":
        return scale()
    with tempfile.TemporaryDirectory() as scratch:
        results, measure = Results(options.keep or scratch), globals()[options.measure]
        table = pd.DataFrame({case: measure(results, case, options) for case in options.cases.split(",")}).T
    table.loc["geometric mean"] = np.exp(np.log(table.clip(lower=1e-12)).mean())
    return print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
