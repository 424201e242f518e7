import numpy as np
import pandas as pd
import pytest

from turbostudy.errors import InputError
from turbostudy.surrogates import AutoSurrogate, MultiFidelity, load_model, save_model

LINE = np.linspace(0, 1, 101)[:, None]


def forrester(x):
    return (6 * x[:, 0] - 2) ** 2 * np.sin(12 * x[:, 0] - 4)


def coarse(x):
    return 0.5 * forrester(x) + 10 * (x[:, 0] - 0.5) - 5


def test_five_expensive_runs_and_a_cheap_design_that_is_not_nested_give_forresters_function(tmp_path):
    x, cheap = np.array([[0.02], [0.3], [0.47], [0.66], [0.97]]), np.linspace(0, 1, 16)[:, None]
    save_model(MultiFidelity().fit(x, forrester(x), cheap=(cheap, coarse(cheap))), tmp_path / "model.npz")
    mean, std = load_model(tmp_path / "model.npz").predict(LINE, return_std=True)
    assert np.std(mean - forrester(LINE)) < 0.05 * forrester(LINE).std()
    assert np.mean(np.abs(mean - forrester(LINE)) < 1.96 * std) > 0.9


def test_a_non_linear_link_between_the_levels_is_learned():
    x = np.random.default_rng(0).random((18, 1))
    x[:2, 0] = 0, 1

    def wave(rows):
        return np.sin(8 * np.pi * rows[:, 0])

    model = MultiFidelity(samples=60).fit(x, (x[:, 0] - 2**0.5) * wave(x) ** 2, cheap=wave)
    assert model.score(LINE, (LINE[:, 0] - 2**0.5) * wave(LINE) ** 2) > 0.9


def test_useless_cheap_runs_do_little_harm():
    rng = np.random.default_rng(0)
    x = rng.random((300, 3))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2]
    helped = MultiFidelity().fit(x[:30], y[:30], cheap=(x[30:100], np.cos(7 * x[30:100, 2])))
    assert helped.score(x[100:], y[100:]) > AutoSurrogate().fit(x[:30], y[:30]).score(x[100:], y[100:]) - 0.01


def test_a_cheap_function_gets_whole_numbers_and_choices_and_may_fail():
    x = pd.DataFrame({"blades": np.arange(20, 30), "profile": ["c4", "dca"] * 5})

    def physics(rows):
        assert rows["blades"].dtype.kind == "i"
        return np.where(rows["blades"] == 25, np.nan, rows["blades"] ** 2 + 50 * (rows["profile"] == "dca"))

    y = 2.0 * x["blades"] ** 2 + 100 * (x["profile"] == "dca")
    model = MultiFidelity(samples=30).fit(x, y, cheap=physics)
    assert model.predict(pd.DataFrame({"blades": [22], "profile": ["dca"]})) == pytest.approx(1068, rel=0.01)


def test_cheap_results_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="101 cheap designs and 1 responses"):
        MultiFidelity().fit(LINE[:5], forrester(LINE[:5]), cheap=(LINE, np.zeros(7)))
