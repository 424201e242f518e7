import numpy as np
import pandas as pd
import pytest
from SALib.analyze import morris as salib_morris
from scipy import stats

from turbostudy import doe
from turbostudy.doe import (
    Choice,
    Continuous,
    Levels,
    Space,
    morris_design,
    morris_effects,
    morris_indices,
    sobol_indices,
)
from turbostudy.doe.distributions import STDS_IN_TOLERANCE, toleranced
from turbostudy.errors import InputError

SQUARE = Space([Continuous("a", 0, 1), Continuous("b", 0, 1)])
ISHIGAMI = Space([Continuous(name, -np.pi, np.pi) for name in "xyz"])


def ishigami(p):
    return np.sin(p["x"]) * (1 + 0.1 * p["z"] ** 4) + 7 * np.sin(p["y"]) ** 2


def test_morris_agrees_with_salib():
    design = morris_design(ISHIGAMI, 20, seed=1)
    y = ishigami(design.points).to_numpy()
    problem = {"num_vars": 3, "names": list("xyz"), "bounds": [[0, 1]] * 3}
    theirs = salib_morris.analyze(problem, ISHIGAMI.encode(design.points), y, seed=1)
    for key in ("mu", "mu_star", "sigma"):
        np.testing.assert_allclose(morris_effects(design, y)[key], theirs[key], atol=1e-9)


def test_a_failed_run_drops_only_its_steps_and_results_match_by_run_id():
    design = morris_design(SQUARE, 10, seed=0)
    y = (2 * design.points["a"] + design.points["b"]).drop(2).sample(frac=1, random_state=0)
    effects = morris_effects(design, y)
    np.testing.assert_allclose(effects["mu_star"], [2, 1])
    assert effects["dropped"].tolist() == [1, 1]


@pytest.mark.parametrize("levels", [6, 8])
def test_the_morris_step_comes_from_the_design(levels):
    design = morris_design(SQUARE, 5, levels=levels, seed=0)
    np.testing.assert_allclose(morris_effects(design, design.points["a"])["mu_star"], [1, 0])


def test_odd_morris_levels_are_refused():
    with pytest.raises(InputError, match="must be even"):
        morris_design(SQUARE, levels=5)


def test_effects_of_a_count_use_the_step_taken():
    space = Space([Levels.stepped("blades", 17, 19, 1), Continuous("a", 0, 1)])
    assert morris_indices(lambda p: p["blades"] / 2, space, seed=0).loc["blades", "mu_star"] == pytest.approx(1)


def test_sobol_indices_of_ishigami():
    assert not sobol_indices(ishigami, ISHIGAMI, 32, seed=0).converged
    result = sobol_indices(ishigami, ISHIGAMI, 8192, seed=0)
    found = result.indices
    assert result.converged
    assert result.pairs.loc[0, ["a", "b"]].tolist() == ["x", "z"]
    np.testing.assert_allclose(result.pairs["second"], [0.244, 0, 0], atol=0.02)
    np.testing.assert_allclose(found["first"], [0.314, 0.442, 0], atol=0.02)
    np.testing.assert_allclose(found["total"], [0.558, 0.442, 0.244], atol=0.02)


def test_a_constant_response_is_called_constant():
    with pytest.raises(InputError, match="constant"):
        sobol_indices(lambda p: np.ones(len(p)), SQUARE)


@pytest.mark.parametrize("method", [sobol_indices, morris_indices])
def test_seed_zero_repeats_and_leaves_the_global_generator_alone(method):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    assert repr(method(ishigami, ISHIGAMI, 64, seed=0)) == repr(method(ishigami, ISHIGAMI, 64, seed=0))
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_spread_trajectories_are_farther_apart():
    def spread(**options):
        designs = (morris_design(ISHIGAMI, 5, seed=seed, **options) for seed in range(5))
        return sum(each.points.var().sum() for each in designs)

    assert spread() > 1.1 * spread(spread=False)


def test_a_group_moves_in_one_step():
    design = morris_design(ISHIGAMI, 8, groups={"ends": ["x", "z"]}, seed=0)
    effects = morris_effects(design, design.points["x"] + 3 * design.points["y"])
    assert len(design) == 8 * 3
    assert effects["mu_star"].to_dict() == pytest.approx({"y": 6 * np.pi, "ends": 2 * np.pi})


def test_morris_visits_every_choice():
    space = Space([Choice("c", list("pqrstu")), Continuous("a", 0, 1)])
    assert morris_design(space, 10, spread=False, seed=0).points["c"].nunique() == 6


def test_sampling_intervals_hold_the_exact_indices():
    found = pd.concat([sobol_indices(ishigami, ISHIGAMI, 128, seed=seed).indices for seed in range(40)])
    for key, exact in (("first", [0.3139, 0.4424, 0]), ("total", [0.5576, 0.4424, 0.2437])):
        truth = np.tile(exact, 40)
        assert np.mean((found[f"{key}_low"] <= truth) & (truth <= found[f"{key}_high"])) > 0.92


def test_a_models_error_widens_the_interval_to_hold_what_it_missed():
    def model(p):
        return ishigami(p.assign(z=np.pi / 5**0.25))  # z at its mean effect, which loses 24 % of the variance

    found = sobol_indices(model, ISHIGAMI, error=doe.ModelError(3.37, 40), seed=0).indices
    assert found.loc["z", "total"] == 0
    assert (found["total_low"][:2] < [0.558, 0.442]).all()
    assert (found["total_high"][:2] > [0.558, 0.442]).all()
    assert found.loc["z", "total_high"] > 0.07


def test_saltelli_results_match_by_run_id_and_survive_a_failure():
    design = doe.saltelli_design(SQUARE, 256, seed=0)
    y = (2 * design.points["a"] + design.points["b"]).drop(5).sample(frac=1, random_state=0)
    found = doe.sobol_effects(design, y)
    assert found.dropped == 1
    np.testing.assert_allclose(found.indices["first"], [0.8, 0.2], atol=0.01)


def test_sobol_indices_are_never_read_straight_from_a_hypercube():
    design = doe.hypercube_design(SQUARE, 80, seed=0)
    with pytest.raises(InputError, match="fit a surrogate"):
        doe.sobol_effects(design, design.points["a"])


def test_main_effect_curves_of_ishigami():
    curves = doe.main_effects(ishigami, ISHIGAMI, 512, seed=0)
    np.testing.assert_allclose(curves["y"]["mean"], 7 * np.sin(curves["y"]["value"]) ** 2, atol=0.1)
    np.testing.assert_allclose(curves["z"]["mean"], 3.5, atol=0.1)


def gaussian_table(correlation, rows=4000):
    covariance = [[1, 0, 0], [0, 1, correlation], [0, correlation, 1]]
    return pd.DataFrame(np.random.default_rng(0).multivariate_normal([0, 0, 0], covariance, rows), columns=list("abc"))


def test_shapley_effects_of_a_linear_function_of_correlated_normals():
    # Of a + 2b with corr(b, c) = r: b gets 4 (1 - r² / 2), and c, which only follows b, 4 r² / 2.
    found = doe.shapley_effects(lambda p: p["a"] + 2 * p["b"], gaussian_table(0.8), seed=0)
    np.testing.assert_allclose(found["effect"], np.array([1, 2.72, 1.28]) / 5, atol=0.025)


def test_curves_of_correlated_inputs_stay_among_the_data():
    table = gaussian_table(0.99)
    space = Space([Continuous(name, -5, 5) for name in "abc"])

    def model(p):
        return 2 * p["b"] + 100 * (abs(p["b"] - p["c"]) > 2.5)  # wild where there are no data

    curve = doe.main_effects(model, space, names=["b"], inputs=table, seed=0)["b"]
    np.testing.assert_allclose(curve["mean"], 2 * curve["value"], atol=0.1)


def test_dependence_is_found_where_it_is_and_only_there():
    rng = np.random.default_rng(0)
    assert {"b", "c"} == {(found := doe.dependence(gaussian_table(0.6, 100))).variable, found.partner}
    assert doe.dependence(gaussian_table(0).eval("c = b**2")).curved
    assert doe.dependence(pd.DataFrame(rng.dirichlet(np.ones(12), 200))).correlation > 0.5
    assert not any(doe.dependence(pd.DataFrame(rng.random(shape))) for shape in [(12, 4), (30, 20), (500, 36)] * 10)


def test_scatter_through_a_linear_function():
    scatter = doe.Scatter({"a": stats.norm(1, 0.3), "b": stats.norm(5, 0.2)}, fixed={"c": 10})

    def function(p):
        return p["a"] + 2 * p["b"] + p["c"]

    spread = doe.propagate(function, scatter, seed=0)
    assert (spread.mean, spread.std, spread.high) == pytest.approx((21, 0.5, 21.98), abs=0.01)
    np.testing.assert_allclose(sobol_indices(function, scatter, seed=0).indices["total"], [0.36, 0.64], atol=0.01)


@pytest.mark.parametrize("distribution", STDS_IN_TOLERANCE)
def test_a_toleranced_distribution_has_its_stated_mean_and_width(distribution):
    found = toleranced(distribution, 4, 1.5)
    assert (found.mean(), found.std() * STDS_IN_TOLERANCE[distribution]) == pytest.approx((4, 1.5))


def test_doubt_at_the_bounds_widens_mu_star_however_many_the_runs():
    def model(p):  # of y = a, and 0.05 too high on one bound
        return p["a"] + 0.05 * (p["a"] == 1)

    for beyond, holds in ((0, False), (0.02**2, True)):
        found = morris_indices(model, SQUARE, 500, error=doe.ModelError(0.002**2, 1000, beyond), seed=0).loc["a"]
        assert (found["mu_star_low"] < 1) == holds
