import numpy as np
import pytest
from SALib.analyze import morris as salib_morris

from turbostudy.doe import Continuous, Levels, Space, morris_design, morris_effects, morris_indices, sobol_indices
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
    found = sobol_indices(ishigami, ISHIGAMI, 8192, seed=0).indices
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
