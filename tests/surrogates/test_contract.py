"""What every model in the catalog does."""

import numpy as np
import pandas as pd
import pytest

from turbostudy.errors import InputError
from turbostudy.surrogates import GaussianProcess, cross_validate, load_model, save_model
from turbostudy.surrogates.catalog import MODELS, make_model

RNG = np.random.default_rng(0)
X = pd.DataFrame({"rpm": RNG.uniform(8e3, 16e3, 30), "profile": RNG.choice(["c4", "dca"], 30)})
Y = np.column_stack([np.sin(X["rpm"] / 3000) + (X["profile"] == "dca"), X["rpm"] ** 2])


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return make_model(request.param).fit(X[:24], Y[:24])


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


def test_repeated_designs_never_straddle_a_fold():
    x, noise = np.repeat(RNG.random((20, 3)), 5, axis=0), np.repeat(RNG.normal(size=20), 5)
    assert not cross_validate(GaussianProcess(), x, noise).scores.skilled


def test_groups_are_held_out_whole():
    groups = np.arange(30) % 3
    held = cross_validate(GaussianProcess(), X, Y[:, 0], groups=groups)
    assert pd.Series(held.folds).groupby(groups).nunique().tolist() == [1, 1, 1]
