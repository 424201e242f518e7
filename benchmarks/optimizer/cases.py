"""The optimiser's benchmark problems, each a pymoo Problem, and the best front known for each."""

from pathlib import Path

import moocore
import numpy as np
from engineering import DEVELOPMENT, UNSEEN, Simulation
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.optimize import differential_evolution
from scipy.optimize import minimize as slsqp

import turbostudy
from turbostudy.doe.variables import Levels
from turbostudy.studies import examples


class Formula(Problem):
    def __init__(self, function, low, high, objectives=1):
        super().__init__(n_var=len(low), n_obj=objectives, xl=np.array(low, float), xu=np.array(high, float))
        self.function = function

    def _evaluate(self, x, out):
        out["F"] = self.function(x)


def branin(x):
    a, b = x.T
    return (b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def hartmann6(x):
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return -np.exp(-(widths * (x[:, None] - 1e-4 * np.array(centres)) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def branin_currin(x):
    a, b = x.T
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (100 * a**3 + 500 * a**2 + 4 * a + 20)
    return np.column_stack([branin(15 * x - [5, 0]), (1 - np.exp(-0.5 / np.maximum(b, 1e-12))) * ratio])


def example(name):
    """A shipped example's variables, physics and goal."""
    problem = turbostudy.as_problem(Path(examples.__file__).parent / name / "study.toml")
    problem.whole = [index for index, each in enumerate(problem.space) if isinstance(each, Levels)]
    return problem


CASES = {
    "zdt1": lambda: get_problem("zdt1", n_var=6),
    "zdt3": lambda: get_problem("zdt3", n_var=6),
    "dtlz2": lambda: get_problem("dtlz2", n_var=6, n_obj=3),
    "osy": lambda: get_problem("osy"),
    "welded_beam": lambda: get_problem("welded_beam"),
    "car_side": lambda: get_problem("carside"),
    "branin": lambda: Formula(branin, [-5, 0], [10, 15]),
    "hartmann6": lambda: Formula(hartmann6, [0] * 6, [1] * 6),
    "g4": lambda: get_problem("g4"),
    "converter": lambda: example("torque-converter"),
    "compressor": lambda: example("compressor-redesign"),
    **DEVELOPMENT,
    # These were first run after the optimiser's settings were fixed.
    **UNSEEN,
    "truss": lambda: get_problem("truss2d"),
    "branin_currin": lambda: Formula(branin_currin, [0, 0], [1, 1], objectives=2),
    "dtlz7": lambda: get_problem("dtlz7", n_var=6, n_obj=3),
}
OPTIMA = {"branin": 0.39788735772973816, "hartmann6": -3.3223680114155147, "g4": -30665.538671783317}
# Where the pieces of OSY's front meet. They are corners of the feasible region, which searches are slow to reach.
OSY_CORNERS = [
    [5, 1, 5, 0, 5, 0],
    [5, 1, 1, 0, 5, 0],
    [5, 1, 5, 0, 1, 0],
    [5, 1, 1, 0, 1, 0],
    [0, 2, 1, 0, 1, 0],
    [0, 2, 3.7, 0, 1, 0],
    [1, 1, 1, 0, 1, 0],
]


def costs_of(problem, x):
    """The objectives of each design; infinite where it fails or breaks a limit."""
    options = {"exact": True} if isinstance(problem, Simulation) else {}
    costs, limits = problem.evaluate(np.atleast_2d(x), return_values_of=["F", "G"], **options)
    allowed = (limits <= 1e-12).all(axis=1) & np.isfinite(costs).all(axis=1)
    return np.where(allowed[:, None], costs, np.inf)


def _along_limits(problem, costs, rng):
    """SLSQP's least first objective under caps on the second, for parts of a front that evolution misses."""
    first, second = costs[np.isfinite(costs[:, 1])].T
    span, size = problem.xu - problem.xl, np.ptp(first)

    def evaluate(unit):
        return np.hstack(problem.evaluate(problem.xl + unit * span, return_values_of=["F", "G"]))

    for cap in np.geomspace(second.min(), 2 * second.max(), 150):
        limits = {"type": "ineq", "fun": lambda u, cap=cap: np.append(-1e-5 - (y := evaluate(u))[2:], 1 - y[1] / cap)}
        start, bounds = rng.random(problem.n_var), [(0, 1)] * problem.n_var
        found = slsqp(
            lambda u: evaluate(u)[0] / size, start, bounds=bounds, constraints=limits, options={"maxiter": 40}
        )
        yield problem.xl + found.x * span


def _best_value(problem):
    """The least cost that a long differential evolution finds."""
    bounds = np.column_stack(problem.bounds())
    found = differential_evolution(
        lambda x: np.minimum(costs_of(problem, x.T)[:, 0], 1e9),
        bounds,
        strategy="randtobest1bin",
        maxiter=1500,
        tol=0,
        recombination=0.9,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    )
    return costs_of(problem, found.x)


def best_front(problem, evaluations):
    """Four runs of NSGA-II, then differential evolution of everything that they left undominated."""
    if problem.n_obj == 1:
        return _best_value(problem)
    searches = [
        minimize(problem, NSGA2(100), ("n_eval", min(evaluations // 8, 10_000)), seed=seed) for seed in range(4)
    ]
    x = np.vstack([each.pop.get("X") for each in searches])
    costs, rng = costs_of(problem, x), np.random.default_rng(0)
    if problem.n_ieq_constr and problem.n_obj == 2 and evaluations > 100_000 and not isinstance(problem, Simulation):
        x = np.vstack([x, *_along_limits(problem, costs, rng)])
        x = np.vstack([x, OSY_CORNERS]) if problem.name() == "OSY" else x
        costs = costs_of(problem, x)
    for _ in range(evaluations // 1000):
        kept = np.flatnonzero(moocore.is_nondominated(costs) & np.isfinite(costs).all(axis=1))
        if len(kept) > 3000:  # one to a cell, so that crowded parts of the front cannot drive out sparse ones
            cells = (costs[kept] / np.ptp(costs[kept], axis=0) * (1500 if problem.n_obj == 2 else 60)).round()
            kept = kept[np.union1d(np.unique(cells, axis=0, return_index=True)[1], costs[kept].argmin(axis=0))]
        x, costs = x[kept], costs[kept]
        base, a, b = x[rng.integers(len(x), size=(3, 500))]
        base[:50] = x[rng.choice(costs.argmin(axis=0), 50)]
        step = (a - b) + 0.3 * rng.normal(size=a.shape) * (problem.xu - problem.xl) * (rng.random(a.shape) < 0.2)
        new = np.clip(base + step * 10 ** rng.uniform(-2.5, 0, (500, 1)), problem.xl, problem.xu)
        x, costs = np.vstack([x, new]), np.vstack([costs, costs_of(problem, new)])
    return moocore.filter_dominated(costs[np.isfinite(costs).all(axis=1)])


def gap(costs, front):
    """1 - HV / HV(front), with objectives scaled to the front and reference 1.1; for one objective, the regret."""
    if front.shape[1] == 1:
        return max(float(costs.min() - front.min()), 0.0)
    low, span = front.min(axis=0), np.ptp(front, axis=0)
    scaled, reference = (costs - low) / span, np.full(front.shape[1], 1.1)
    scaled = scaled[(scaled < 1.1).all(axis=1)]
    held = moocore.hypervolume(scaled, ref=reference) if len(scaled) else 0.0
    return 1 - held / moocore.hypervolume((front - low) / span, ref=reference)
