"""What every model in the catalog does."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from turbostudy.errors import InputError
from turbostudy.surrogates import GaussianProcess, cross_validate, load_model, save_model
from turbostudy.surrogates.catalog import MODELS, make_model
from turbostudy.surrogates.folds import linked_groups

RNG = np.random.default_rng(0)
X = pd.DataFrame({"rpm": RNG.uniform(8e3, 16e3, 30), "profile": RNG.choice(["c4", "dca"], 30)})
Y = np.column_stack([np.sin(X["rpm"] / 3000) + (X["profile"] == "dca"), X["rpm"] ** 2])
QUICK = {
    "svr": {"C": 30, "gamma": 0.3},
    "bpnn": {"steps": 150},
    "mtlnn": {"steps": 100, "layers": (12,), "learning_rate": 0.05},
    "multi_output_gp": {"steps": 10},
}
UNFITTED = {kind: make_model(kind, **QUICK.get(kind, {})) for kind in MODELS} | {
    "tuned": make_model("gaussian_process", search="tpe", trials=1).set_params(folds=2),
    "screened": make_model("gaussian_process", screen=0.999).set_params(trajectories=10),
}


@pytest.fixture(scope="module", params=UNFITTED)
def model(request):
    return clone(UNFITTED[request.param]).fit(X[:24], Y[:24])


def test_it_learns_from_raw_units_and_choices(model):
    assert model.score(X[24:], Y[24:]) > 0.95


@pytest.mark.parametrize("rows", [1, 2, 10])
def test_a_batch_equals_its_rows_one_at_a_time(model, rows):
    mean, std = model.predict(X[:rows], return_std=True)
    assert mean.shape == std.shape == (rows, 2)
    np.testing.assert_allclose(mean, np.vstack([model.predict(X[row : row + 1]) for row in range(rows)]), rtol=1e-6)


def test_columns_are_found_by_name(model):
    np.testing.assert_array_equal(model.predict(X[["profile", "rpm"]]), model.predict(X))
    with pytest.raises(InputError, match="has not seen the choice 'naca'"):
        model.predict(X.assign(profile="naca"))


def test_it_is_saved_without_pickle(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    np.testing.assert_allclose(loaded.predict(X, return_std=True), model.predict(X, return_std=True), rtol=1e-6)


def test_the_joint_covariance_agrees_with_the_variances(model):
    found = model.posterior(X[24:], response=1, covariance=True)
    rounding = 1e-7 * Y[:, 1].var()
    np.testing.assert_allclose(found.covariance.diagonal(), found.variance, rtol=1e-3, atol=rounding)
    assert np.linalg.eigvalsh(found.covariance).min() > -rounding


def test_the_gradient_is_in_raw_units(model):
    expected = (model.predict(X.assign(rpm=X["rpm"] + 10)) - model.predict(X.assign(rpm=X["rpm"] - 10)))[:, 1] / 20
    np.testing.assert_allclose(model.gradient(X, response=1), np.column_stack([expected, 0 * expected]), rtol=1e-2)


def test_extrapolations_are_marked_and_finite(model):
    new = pd.DataFrame({"rpm": [12e3, 30e3, -1e6], "profile": "c4"})
    assert model.outside(new).tolist() == [False, True, True]
    assert np.isfinite(model.predict(new, return_std=True)).all()


@pytest.mark.parametrize("kind", UNFITTED)
def test_awkward_data_give_a_sensible_fit_or_a_clear_error(kind):
    rng, fresh = np.random.default_rng(0), clone(UNFITTED[kind])
    x = np.column_stack([rng.random((6, 7)), np.full(6, 3.0)])  # more inputs than rows, and one never varies
    y = np.column_stack([np.full(6, 2.5), np.append(x[:5, 0], np.nan)])
    mean, std = fresh.fit(x, y).predict(x + 0.01, return_std=True)
    np.testing.assert_allclose(mean[:, 0], 2.5, atol=1e-4)
    assert np.abs(mean[:, 1] - 0.5).max() < 1
    assert np.isfinite(std).all()
    assert fresh.outside(x + np.eye(8)[7]).all()
    with pytest.raises(ValueError, match="NaN"):
        fresh.fit(np.where(x > 0.9, np.nan, x), y)
    if kind in ("svr", "bpnn", "mtlnn", "tuned"):
        with pytest.raises(InputError, match="1 sample"):
            fresh.fit(x[:1], [2.5])
    else:
        np.testing.assert_allclose(fresh.fit(x[:1], [2.5]).predict(x), 2.5, atol=1e-4)


@pytest.mark.parametrize("kind", UNFITTED)
def test_it_passes_scikit_learns_estimator_checks(kind):
    check_estimator(UNFITTED[kind], on_skip=None)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("kriging", {}, "unknown model 'kriging'"),
        ("gaussian_process", {"kernal": "x"}, "did you mean 'kernel'"),
        ("gaussian_process", {"warp": "yes"}, "must be true or false"),
        ("multi_output_gp", {"kernel": "ml-mosm"}, "did you mean 'ml_mosm'"),
        ("bpnn", {"layers": [8, 0]}, "a size in layers = 0"),
        ("auto", {"search": "tpe"}, "nothing left to tune"),
        ("polynomial", {"ranges": {"penalty": [1.0, 0.1]}}, "0 < low < high"),
        ("svr", {"screen": 90}, "at most 1"),
    ],
)
def test_a_bad_option_is_refused_before_any_fit(kind, options, message):
    with pytest.raises(InputError, match=message):
        make_model(kind, **options)


def test_repeated_designs_never_straddle_a_fold():
    x, noise = np.repeat(RNG.random((20, 3)), 5, axis=0), np.repeat(RNG.normal(size=20), 5)
    assert not cross_validate(GaussianProcess(), x, noise).scores.skilled


def test_groups_are_held_out_whole():
    groups = np.arange(30) % 3
    held = cross_validate(GaussianProcess(), X, Y[:, 0], groups=groups)
    assert pd.Series(held.folds).groupby(groups).nunique().tolist() == [1, 1, 1]


def test_leave_one_out_gives_one_pooled_score():
    x = np.linspace(0, 1, 10)[:, None]
    held = cross_validate(GaussianProcess(), x, np.sin(3 * x[:, 0]), folds=10)
    assert len(set(held.folds)) == 10
    assert held.scores.r2 == pytest.approx(1 - np.mean((held.mean - held.observed) ** 2) / held.observed.var())
    assert held.scores.r2 > 0.99


def test_repeats_whose_measured_inputs_scatter_never_straddle_a_fold():
    rng, designs = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    x = rng.random((20, 3))[designs] + [0, 0, 0.003] * rng.normal(size=(100, 3))
    held = cross_validate(GaussianProcess(), x, rng.normal(size=20)[designs])
    assert pd.Series(held.folds).groupby(designs).nunique().max() == 1


def test_a_dense_sweep_or_a_converging_search_is_not_one_design():
    rng = np.random.default_rng(0)
    sweep = np.column_stack([np.repeat(np.linspace(0, 1, 5), 60), np.tile(np.linspace(0, 1, 60), 5)])
    search = np.vstack([rng.random((15, 4)), 0.5 + 0.005 * rng.normal(size=(45, 4))])
    assert np.bincount(linked_groups(sweep)).max() == 1
    assert np.bincount(linked_groups(search)).max() <= 15


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.arange(5.0), np.arange(5.0), "X cannot be used: Expected 2D array"),
        (np.ones((5, 2)), np.arange(4.0), "X has 5 rows and y has 4"),
        (np.ones((0, 2)), [], "X cannot be used: Found array with 0 sample"),
        (np.eye(2), ["high", "low"], "y cannot be used: could not convert"),
        (np.eye(2), [1.0, np.inf], "y cannot be used: Input y contains infinity"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), [1, 2], "two columns are named 'a'"),
        (
            pd.DataFrame({"gap": [*map(str, range(29)), "n/a"]}),
            range(30),
            "'gap' holds numbers and text, such as 'n/a'",
        ),
        (np.ones((3, 501)), [1, 2, 3], "up to 500 inputs"),
    ],
)
def test_bad_data_are_refused_with_the_cause(x, y, message):
    with pytest.raises(InputError, match=message):
        GaussianProcess().fit(x, y)
