from collections import Counter
from itertools import combinations

import numpy as np
import pydoe
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy import doe
from turbostudy.doe import Choice, Continuous, Levels, Space
from turbostudy.doe.quality import resolution
from turbostudy.errors import InputError
from turbostudy.expressions import parse_limits


def cube(names):
    return Space([Continuous(name, -1, 1) for name in names])


def assert_pairs_are_even(array, levels):
    for a, b in combinations(range(len(levels)), 2):
        pairs = Counter(zip(array[:, a], array[:, b], strict=True))
        assert len(pairs) == levels[a] * levels[b]
        assert len(set(pairs.values())) == 1


def words(array, length):
    return sum(
        abs(array[:, list(each)].prod(axis=1).mean()) == 1 for each in combinations(range(array.shape[1]), length)
    )


@pytest.mark.parametrize(
    ("factors", "runs"),  # factors by their number of levels; each size is the least that Rao's bound or a proof allows
    [
        ({2: 3}, 4),
        ({2: 7}, 8),
        ({2: 4, 4: 1}, 8),
        ({3: 4}, 9),
        ({2: 11}, 12),
        ({3: 1, 2: 4}, 12),
        ({4: 5}, 16),
        ({2: 6, 4: 3}, 16),
        ({2: 1, 3: 7}, 18),
        ({3: 6, 6: 1}, 18),
        ({5: 1, 2: 8}, 20),
        ({2: 6, 3: 1, 4: 1}, 24),
        ({5: 6}, 25),
        ({3: 13}, 27),
        ({9: 1, 3: 9}, 27),
        ({2: 1, 4: 9}, 32),
        ({2: 11, 3: 12}, 36),
        ({4: 12, 3: 1, 2: 2}, 48),
        ({7: 8}, 49),
        ({5: 11, 2: 1}, 50),
        ({3: 25}, 54),
        ({8: 9}, 64),
        ({3: 40}, 81),
        ({7: 15}, 98),
        ({5: 31}, 125),
    ],
)
def test_the_smallest_array_shows_every_pair_of_levels_equally(factors, runs):
    levels = [count for count, times in factors.items() for _ in range(times)]
    array = doe.orthogonal_array(levels)
    assert array.shape == (runs, len(levels))
    assert_pairs_are_even(array, levels)


@given(st.lists(st.sampled_from([2, 3, 4, 5, 6]), min_size=1, max_size=6))
def test_any_mixture_of_levels_gets_an_orthogonal_array(levels):
    array = doe.orthogonal_array(levels)
    assert len(array) <= np.prod(levels)
    assert_pairs_are_even(array, levels)


def test_taguchis_l25_comes_in_his_order():
    np.testing.assert_array_equal(doe.orthogonal_array([5] * 6), pydoe.get_orthogonal_array("L25(5^6)"))


def test_five_factors_on_l9_are_refused_with_an_array_that_fits():
    with pytest.raises(InputError, match="L18"):
        doe.orthogonal_array([3] * 5, runs=9)


def test_spare_columns_are_used_to_confound_less():
    assert resolution(doe.orthogonal_array([2] * 4)) == 4
    assert len(np.unique(doe.orthogonal_array([3] * 4, runs=27)[:, :3], axis=0)) == 27


@pytest.mark.parametrize(("factors", "wanted", "runs"), [(7, 3, 8), (9, 5, 128), (8, 4, 16), (8, 5, 64), (17, 5, 256)])
def test_a_fraction_is_the_smallest_of_its_resolution(factors, wanted, runs):
    array = doe.fractional_factorial(factors, resolution=wanted)
    assert array.shape == (runs, factors)
    shortest = next(length for length in range(1, factors + 1) if words(array, length))
    assert resolution(array) == shortest >= wanted


@pytest.mark.parametrize(
    ("factors", "runs", "pattern"),  # words of length 3, 4 and 5 in Chen, Sun and Wu's catalogue
    [(7, 32, [0, 1, 2]), (9, 16, [4, 14, 8]), (9, 32, [0, 6, 8]), (11, 32, [0, 25, 0]), (10, 64, [0, 2, 8])],
)
def test_a_fraction_has_minimum_aberration(factors, runs, pattern):
    assert [words(doe.fractional_factorial(factors, runs=runs), length) for length in (3, 4, 5)] == pattern


def test_too_few_runs_for_a_resolution_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match="take 128 runs"):
        doe.fractional_factorial(9, resolution=5, runs=64)


def test_the_alias_table_of_a_half_fraction():
    table = doe.alias_table(doe.fractional_factorial_design(cube("abcd")))
    found = dict(zip(table["effect"], table["alias"], strict=True))
    assert (found["a"], found["a × b"], found["a × d"], len(found)) == ("b × c × d", "c × d", "b × c", 7)
    assert (table["correlation"] == 1).all()


def test_plackett_burman_confounds_by_thirds():
    design = doe.plackett_burman_design(cube("abcdefghijk"))
    table = doe.alias_table(design)
    assert len(design) == 12
    assert table.loc[table["effect"] == "a", "correlation"].abs().tolist() == [0.333] * 45
    assert doe.design_quality(design).d_efficiency == {"linear": pytest.approx(1)}


def test_a_rotatable_composite_has_the_moments_that_make_it_so_and_stays_in_bounds():
    x = doe.central_composite(5, star="rotatable")
    assert x.shape == (27, 5)
    assert np.abs(x).max() == 1
    assert (x[:, 0] ** 4).sum() == pytest.approx(3 * (x[:, 0] ** 2 * x[:, 4] ** 2).sum())


@pytest.mark.parametrize("make", [doe.central_composite_design, doe.box_behnken_design, doe.d_optimal_design])
def test_a_response_surface_design_fits_a_quadratic_with_choices_and_counts(make):
    space = Space([*cube("ab"), Levels("n", [10, 11, 12, 20, 30]), Choice("c", ["p", "q", "r"]), Levels("k", [4])])
    design = make(space)
    assert space.holds(design.points).all()
    assert "quadratic" in doe.design_quality(design).d_efficiency


@pytest.mark.parametrize("factors", [4, 6, 7, 10])
def test_definitive_screening_keeps_main_effects_clear_of_second_order_terms(factors):
    x = doe.definitive_screening(factors)
    assert len(x) <= 2 * factors + 3
    assert not np.einsum("ri,rj,rk->ijk", x, x, x).any()
    assert not np.triu(x.T @ x, 1).any()


def test_three_choices_are_refused_by_a_two_level_design():
    with pytest.raises(InputError, match="'c' has 3 choices"):
        doe.plackett_burman_design(Space([*cube("ab"), Choice("c", [1, 2, 3])]))


def test_the_d_optimal_design_for_main_effects_is_orthogonal():
    assert doe.design_quality(doe.d_optimal_design(cube("abcdef"), 8, model="linear", seed=0)).orthogonal


def test_a_d_optimal_design_goes_to_the_corners_that_a_limit_makes():
    space = Space(cube("ab").variables, parse_limits("a + b <= 0"))
    points = doe.d_optimal_design(space, 3, model="linear", seed=0).points
    assert sorted(points.itertuples(index=False)) == [(-1, -1), (-1, 1), (1, -1)]
