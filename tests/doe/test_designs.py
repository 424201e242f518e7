from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from turbostudy.doe import Continuous, Levels, Space, latin_hypercube, orthogonal_array
from turbostudy.doe.hypercube import hypercube_design
from turbostudy.errors import InputError
from turbostudy.expressions import parse_limits


@pytest.mark.parametrize(("runs", "factors"), [(1, 1), (2, 3), (30, 6), (100, 10)])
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


@pytest.mark.parametrize(
    ("levels", "runs"),
    [([2] * 3, 4), ([2] * 7, 8), ([2] * 11, 12), ([3] * 4, 9), ([2] + [3] * 7, 18), ([4] * 5, 16), ([5] * 6, 25)],
)
def test_the_smallest_array_shows_every_pair_of_levels_equally(levels, runs):
    array = orthogonal_array(levels)
    assert array.shape == (runs, len(levels))
    for a, b in combinations(range(len(levels)), 2):
        pairs = Counter(zip(array[:, a], array[:, b], strict=True))
        assert len(pairs) == levels[a] * levels[b]
        assert len(set(pairs.values())) == 1


def test_five_factors_on_l9_are_refused_with_an_array_that_fits():
    with pytest.raises(InputError, match="L18"):
        orthogonal_array([3] * 5, runs=9)
