import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from turbostudy.surrogates import (
    BPNN,
    MTLNN,
    GaussianProcess,
    ResponseSurface,
    Screened,
    SupportVector,
    Tuned,
    cross_validate,
)
from turbostudy.surrogates.base import record_of
from turbostudy.surrogates.networks import backward, forward
from turbostudy.surrogates.tuning import grid_search, tpe_search

RNG = np.random.default_rng(0)
X = RNG.random((60, 3))
Y = np.sin(4 * X[:, 0]) + X[:, 1] ** 2


def bowl(settings):
    return np.log2(settings["a"] / 2**1.5) ** 2 + (settings["n"] - 3) ** 2


def test_both_searches_find_the_bottom_of_a_bowl_and_keep_their_history():
    ranges = {"a": (2.0**-6, 2.0**6), "n": (1, 8)}
    grid, tpe = grid_search(bowl, ranges), tpe_search(bowl, ranges, 40, 0)
    assert grid.best == pytest.approx({"a": 2**1.5, "n": 3})
    assert set(grid.stages) == {"coarse", "fine"}
    assert len(tpe.errors) == 40
    assert tpe.errors.min() < 0.3
    np.testing.assert_array_equal(tpe.values, tpe_search(bowl, ranges, 40, 0).values)


@pytest.mark.parametrize(
    "model",
    [
        SupportVector(search="tpe", trials=25),
        Tuned(GaussianProcess(), trials=8),
        Tuned(ResponseSurface(), search="grid"),
    ],
)
def test_a_tuned_model_records_its_trials(model):
    model.fit(X[:40], Y[:40])
    assert model.score(X[40:], Y[40:]) > 0.9
    assert record_of(model.predictors_[0], "tuning").errors.min() < 0.3 * Y.std()


def test_screening_keeps_the_inputs_that_make_nine_tenths_of_the_effect():
    x = pd.DataFrame(RNG.random((60, 4)), columns=list("abcd")).assign(kind=RNG.choice(["p", "q"], 60))
    y = 5 * x["a"] + 0.3 * x["b"] + 3 * x["c"] + 2 * (x["kind"] == "q")
    model = Screened(ResponseSurface()).fit(x, y)
    found = record_of(model.predictors_[0], "screening")
    np.testing.assert_allclose(found.mu_star, [5, 0.3, 3, 0, 2], atol=0.25)
    assert found.kept == [True, False, True, False, True]
    np.testing.assert_array_equal(model.predict(x.assign(b=0.0)), model.predict(x))


def test_screening_inside_the_folds_finds_no_skill_in_noise():
    rng, model = np.random.default_rng(0), Screened(ResponseSurface(degree=1), share=0.5, trajectories=10)
    assert not cross_validate(model, rng.random((30, 40)), rng.normal(size=30)).scores.skilled


def test_an_unpenalised_quadratic_is_least_squares():
    expected = make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(X, Y).predict(X + 0.1)
    np.testing.assert_allclose(ResponseSurface(degree=2, penalty=0).fit(X, Y).predict(X + 0.1), expected, atol=1e-7)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_polynomials_degree_is_found(degree):
    assert ResponseSurface().fit(X, (X[:, 0] - X[:, 1]) ** degree + X[:, 2]).predictors_[0].degree == degree


def test_back_propagation_matches_finite_differences():
    at = [RNG.normal(size=shape) for shape in [(3, 4), (4, 2), (1, 4), (1, 2)]]
    layers = forward(X, at[:2], at[2:])
    for index, gradient in enumerate(backward(layers, at[:2], layers[-1])):
        step = 1e-7 * RNG.normal(size=gradient.shape)
        moved = [each + step if place == index else each for place, each in enumerate(at)]
        change = 0.5 * ((forward(X, moved[:2], moved[2:])[-1] ** 2).sum() - (layers[-1] ** 2).sum())
        assert np.vdot(gradient, step) == pytest.approx(change, rel=1e-3)


def test_the_absolute_loss_shrugs_off_outliers():
    spoilt = Y + 8 * (np.arange(60) % 10 == 0)
    squared, absolute = (BPNN(loss=loss, steps=400).fit(X, spoilt).score(X, Y) for loss in ("mse", "mae"))
    assert absolute > 0.8 > squared


def test_each_task_has_layers_of_its_own():
    first, second = MTLNN(steps=20).fit(X, np.column_stack([Y, -Y])).predictors_
    assert np.flatnonzero(first.weights[-1]).tolist() == list(range(8))
    assert np.flatnonzero(second.weights[-1]).tolist() == list(range(8, 16))
