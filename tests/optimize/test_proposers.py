import numpy as np
import pandas as pd
import pytest
from pymoo.problems import get_problem
from scipy.spatial.distance import pdist

from turbostudy.doe.hypercube import hypercube_design
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous, Levels
from turbostudy.expressions import parse_limits
from turbostudy.optimize import EvolutionProposer, Goal, History, SurrogateProposer, belief, hypervolume
from turbostudy.optimize.basins import other_basins

PROPOSERS = [SurrogateProposer(), EvolutionProposer("nsga2", 10), EvolutionProposer("nsga3", 10)]
MIXED = Space([Continuous("a", 0, 1), Levels("n", [1, 2, 5, 9]), Choice("c", ["x", "y"])], parse_limits("a * n <= 3"))
TRADE = Goal.parse(["f"], ["g"], ["h >= 0.1"])


def cube(width):
    return Space([Continuous(f"x{index}", 0, 1) for index in range(width)])


def evaluated(designs, function):
    runs = designs.assign(**function(designs)).reset_index(drop=True)
    return runs.assign(status=np.where(runs.notna().all(axis=1), "ok", "failed"))


def mixed_runs(count=12):
    designs = hypercube_design(MIXED, count, seed=0).points
    return evaluated(designs, lambda d: {"f": d.a + (d.c == "x"), "g": d.a**2 + 1 / d.n, "h": 1 - d.a})


def optimised(space, goal, function, budget, *, first=8, batch=1, proposer=PROPOSERS[0]):
    rng = np.random.default_rng(0)
    runs = evaluated(hypercube_design(space, first, seed=0).points, function)
    while len(runs) < budget and len(new := proposer.propose(History(space, goal, runs, budget), batch, rng)):
        runs = pd.concat([runs, evaluated(new, function)], ignore_index=True)
    return runs


@pytest.mark.parametrize("proposer", PROPOSERS)
def test_proposals_are_new_allowed_and_depend_on_the_history_alone(proposer):
    def propose(runs):
        return proposer.propose(History(MIXED, TRADE, runs, 40), 4, np.random.default_rng(1))

    runs = mixed_runs(14)
    belief._searched.cache_clear()
    belief._refined.cache_clear()
    cold = propose(runs)
    propose(runs[:13])
    assert len(MIXED.fresh(cold, runs)) == 4
    assert propose(runs).equals(cold)


@pytest.mark.parametrize("proposer", PROPOSERS)
def test_a_finite_space_is_used_up_exactly(proposer):
    space = Space([Levels("a", range(5)), Levels("b", range(4))], parse_limits("a + b <= 5"))
    runs = optimised(
        space, Goal(minimize=["f", "g"]), lambda d: {"f": d.a, "g": d.b - d.a}, 99, batch=4, proposer=proposer
    )
    assert len(runs) == len(runs.drop_duplicates(["a", "b"])) == 17


def test_a_run_in_flight_is_not_crowded():
    space, goal = cube(2), Goal(minimize=["f", "g"])
    runs = optimised(space, goal, lambda d: {"f": d.x0, "g": 1 - d.x0 + d.x1}, 10)
    first = SurrogateProposer().propose(History(space, goal, runs, 30), 1, np.random.default_rng(0))
    flying = pd.concat([runs, first.assign(status="pending")], ignore_index=True)
    second = SurrogateProposer().propose(History(space, goal, flying, 30), 1, np.random.default_rng(0))
    assert abs(first.x0.item() - second.x0.item()) > 0.05


def test_thirty_runs_in_batches_find_the_front_of_zdt1():
    def zdt1(designs):
        return dict(zip("fg", get_problem("zdt1", n_var=4).evaluate(designs.to_numpy()).T, strict=True))

    goal = Goal(minimize=["f", "g"])
    runs = optimised(cube(4), goal, zdt1, 30, batch=4)
    assert hypervolume(goal.costs(runs), np.array([1.1, 1.1])) > 0.93 * (0.21 + 2 / 3)


def test_late_proposals_fail_less_than_random_ones():
    def bowl(d):
        return {"f": ((d.x0 - 0.55) ** 2 + (d.x1 - 0.5) ** 2).where(d.x0 <= 0.6)}

    runs = optimised(cube(2), Goal(minimize=["f"]), bowl, 40)
    assert runs["f"].min() < 1e-5
    assert not runs.duplicated(["x0", "x1"]).any()
    assert (runs["status"][20:] == "failed").mean() < 0.2  # at random, 0.4


def test_noise_and_a_diverged_run_do_not_mislead():
    rng = np.random.default_rng(0)

    def noisy(d):
        return {"f": ((d.x0 - 0.3) ** 2 + (d.x1 - 0.6) ** 2 + rng.normal(0, 0.01, len(d))).where(d.index != 3, -1e9)}

    late = optimised(cube(2), Goal(minimize=["f"]), noisy, 30, first=12, batch=2)[-8:]
    assert np.median(np.hypot(late.x0 - 0.3, late.x1 - 0.6)) < 0.12


def test_five_objectives_each_reach_their_best():
    space, names = cube(3), list("fghij")
    centres = np.random.default_rng(0).random((5, 3))
    runs = optimised(
        space,
        Goal(minimize=names),
        lambda d: {name: ((d - centre) ** 2).sum(axis=1) for name, centre in zip(names, centres, strict=True)},
        28,
        first=12,
        batch=4,
    )
    assert len(Goal(minimize=names).front(runs)) >= 16


def test_differential_evolution_reaches_an_optimum_on_a_limit():
    goal, method = Goal.parse([], ["f"], ["g >= 1"]), EvolutionProposer("de", 20)
    runs = optimised(
        cube(3), goal, lambda d: {"f": (d**2).sum(axis=1), "g": d.sum(axis=1)}, 600, first=20, batch=20, proposer=method
    )
    assert runs["f"].iloc[goal.recommended(runs)] == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("limit", [" < ".join(f"x{index}" for index in range(10)), "x0 + x1 + x2 == 1 +- 0.00001"])
def test_a_design_fills_a_sliver_of_the_cube(limit):
    space = Space(cube(10).variables, parse_limits(limit))
    points = hypercube_design(space, 20, seed=0).points
    assert len(space.fresh(points)) == 20
    assert np.ptp(points["x2"]) > 0.3


def test_a_variable_that_late_runs_held_still_is_not_credited_with_their_gain():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.random((12, 8)), 0.3 + 0.06 * rng.normal(size=(24, 8))])
    x[12:, 0] = 0.6
    fitted = belief.Belief.fit(x, np.log(0.05 + ((x - 0.3) ** 2)[:, 1:].sum(axis=1)), (0.0,) * 8)
    lengths = fitted.kriging.covariance.length_scales
    assert lengths[0] >= 0.9 * np.median(lengths)


def test_most_runs_succeed_where_the_best_design_is_on_the_edge_of_failure():
    def slope(d):
        return {"f": (-d.sum(axis=1) + ((d - 0.5) ** 2).sum(axis=1)).where((d.x0 + d.x1 < 1.3) & (d.x2 + d.x3 < 1.3))}

    runs = optimised(cube(6), Goal(minimize=["f"]), slope, 40, first=10)
    assert (runs["status"][20:] == "failed").mean() < 0.5
    assert runs["f"].min() < -3.6  # the best is -4.01, and the first ten runs reach -3.2


def test_a_tie_from_rounding_is_not_taken_for_a_floor():
    x = np.array([[0.5, 0.2], [0.5, 0.8], [0.6, 0.5], [0.7, 0.1], [0.8, 0.9], [0.9, 0.4], [1.0, 0.6]])
    runs = evaluated(cube(2).decode(x), lambda d: {"f": (1 + d.x0).round(1), "g": d.x1})
    history = History(cube(2), Goal(minimize=["f", "g"]), runs, 20)
    assert SurrogateProposer().propose(history, 1, np.random.default_rng(0)).x0.item() < 0.2


def test_a_settled_search_spends_its_runs_elsewhere_and_a_batch_is_spread():
    def bowl(designs):
        return {"f": (designs.x0 - 0.3) ** 2 + (designs.x1 - 0.6) ** 2}

    runs = optimised(cube(2), Goal(minimize=["f"]), bowl, 40, batch=4)
    points = runs[["x0", "x1"]].to_numpy()
    assert runs["f"].min() < 1e-4
    assert (np.hypot(*(points[:36] - [0.3, 0.6]).T) < 0.02).sum() < 8  # the last tenth polishes
    assert min(pdist(batch).min() for batch in points[8:].reshape(-1, 4, 2)) > 0.01


def test_only_a_run_behind_a_ridge_marks_another_basin():
    def cost(unit):
        return np.minimum((unit[:, 0] - 0.2) ** 2, 0.01 + (unit[:, 0] - 0.8) ** 2)

    unit = np.array([[0.2], [0.0], [0.38], [0.85], [1.0]])
    assert [basin.centre.item() for basin in other_basins(unit, cost(unit), cost)] == [0.85]


def test_no_coarse_run_is_bought_while_the_doubt_lies_in_a_limit_that_it_lacks():
    def fine(d):
        return {"f": d.x0 + d.x1 + 0.2 * d.x2**2, "h": np.sin(9 * d.x0) * np.cos(7 * d.x1) + d.x2 - 0.8}

    def bought(goal):
        space = cube(3)
        rough = evaluated(hypercube_design(space, 6, seed=1).points, lambda d: {"f": fine(d)["f"]}).assign(h=np.nan)
        runs = evaluated(hypercube_design(space, 7, seed=0).points, fine)
        history = History(space, goal, runs, 40, coarse=History(space, goal, rough, 6))
        return len(PROPOSERS[0].propose_coarse(history, 0.1, 1, np.random.default_rng(0)))

    assert bought(Goal.parse([], ["f"], [])) == 1
    assert bought(Goal.parse([], ["f"], ["h >= 0"])) == 0
