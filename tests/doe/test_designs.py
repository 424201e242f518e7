from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from turbostudy import doe
from turbostudy.doe import Continuous, Levels, Space, design_quality, latin_hypercube, sequence_design
from turbostudy.doe.hypercube import hypercube_design
from turbostudy.errors import InputError
from turbostudy.expressions import parse_limits


@pytest.mark.parametrize(("runs", "factors"), [(1, 1), (2, 3), (30, 6), (100, 10), (2100, 3)])
def test_a_hypercube_uses_each_cell_once(runs, factors):
    cells = np.floor(latin_hypercube(runs, factors, seed=0) * runs)
    assert (np.sort(cells, axis=0) == np.arange(runs)[:, None]).all()


def test_a_hypercube_is_better_spread_than_scipys_optimised_one():
    theirs = qmc.LatinHypercube(6, optimization="random-cd", seed=0).random(30)
    assert pdist(latin_hypercube(30, 6, seed=0)).min() > 1.15 * pdist(theirs).min()


def test_blade_counts_get_equal_shares_of_a_hypercube():
    space = Space([Levels.stepped("blades", 17, 19, 1), Continuous("a", 0, 1)])
    assert Counter(hypercube_design(space, 30, seed=0).points["blades"]) == {17: 10, 18: 10, 19: 10}


def test_a_hypercube_keeps_to_limits_between_variables():
    space = Space([Continuous("a", 0, 1), Continuous("b", 0, 1)], parse_limits("a + b <= 0.4"))
    points = hypercube_design(space, 12, seed=0).points
    assert len(points.drop_duplicates()) == 12
    assert (points["a"] + points["b"] <= 0.4).all()


def test_it_is_the_correlation_between_factors_that_is_low():
    def largest(x):
        return np.abs(np.corrcoef(x.T) - np.eye(3)).max()

    ours = [largest(latin_hypercube(20, 3, seed=seed)) for seed in range(20)]
    plain = [largest(qmc.LatinHypercube(3, seed=seed).random(20)) for seed in range(20)]
    assert np.mean(ours) < 0.3 * np.mean(plain)


def test_added_runs_keep_away_from_those_already_made():
    first = latin_hypercube(15, 3, seed=0)
    aware, blind = (pdist(np.vstack([first, latin_hypercube(15, 3, seed=1, avoid=x)])).min() for x in (first, None))
    assert aware > max(1.5 * blind, 0.25)


@pytest.mark.parametrize("kind", ["sobol", "halton"])
def test_a_longer_sequence_begins_with_the_shorter_and_keeps_to_limits(kind):
    space = Space([Continuous("a", 0, 1), Continuous("b", 0, 1)], parse_limits("a + b <= 0.4"))
    short, long = (sequence_design(space, runs, kind, seed=3).points for runs in (10, 50))
    assert short.equals(long[:10])
    assert len(long) == 50
    assert space.holds(long).all()


def test_quality_is_measured_in_the_unit_cube():
    space = Space([Continuous("a", 100, 300), Continuous("b", 0, 1e-3)])
    design = hypercube_design(space, 10, seed=0)
    unit, found = space.encode(design.points), design_quality(design.replicated(2))
    assert (found.runs, found.distinct, found.orthogonal) == (20, 10, False)
    assert found.minimum_distance == pytest.approx(pdist(unit).min())
    assert found.largest_correlation == pytest.approx(abs(np.corrcoef(unit.T)[0, 1]))


WIDE = doe.Space([doe.Continuous(f"x{index}", 0, 1) for index in range(200)])


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: doe.full_factorial([2] * 30), "limit with 30 factors is 1,000,000"),
        (lambda: doe.latin_hypercube(10**7, 10), "1,000,000"),
        (lambda: doe.latin_hypercube(10**6, 200), "150,000"),
        (lambda: doe.latin_hypercube(10, 5000), "1,000 factors"),
        (lambda: doe.latin_hypercube(10.5, 2), "whole numbers"),
        (lambda: doe.sobol_sequence(10**9, 10), "1,000,000"),
        (lambda: doe.halton_sequence(0, 10), "at least 1"),
        (lambda: doe.orthogonal_array([2] * 2000), "255 factors"),
        (lambda: doe.fractional_factorial(2000), "255 factors"),
        (lambda: doe.box_behnken(1000), "30,000"),
        (lambda: doe.morris_design(WIDE, 10_000), "fewer trajectories"),
        (lambda: doe.saltelli_design(WIDE, 2**20), "fewer samples"),
        (lambda: doe.anova(doe.sequence_design(WIDE, 64, "sobol").points, range(64)), "1,000 levels"),
    ],
)
def test_a_size_past_the_limits_is_refused(make, limit):
    with pytest.raises(InputError, match=limit):
        make()
