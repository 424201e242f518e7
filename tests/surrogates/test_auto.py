import numpy as np
import pandas as pd
import pytest

from turbostudy.surrogates import AutoSurrogate, GaussianProcess, cross_validate, find_diverged
from turbostudy.surrogates.batches import find_jump


def sample(rows, width=4, seed=0):
    return np.random.default_rng(seed).uniform(1, 3, (rows, width))


def test_a_product_of_powers_is_found_from_few_runs():
    x = sample(330)
    y = x[:, 0] ** 2 * np.sqrt(x[:, 1]) / x[:, 2] + 0.1 * x[:, 3]
    auto, plain = (np.std(each.fit(x[:30], y[:30]).predict(x) - y) for each in (AutoSurrogate(), GaussianProcess()))
    assert auto < 0.3 * plain


def test_noise_earns_no_skill_and_honest_intervals():
    scores = cross_validate(AutoSurrogate(), sample(60, 10), np.random.default_rng(1).normal(size=60), folds=3).scores
    assert -0.4 < scores.r2 < 0.1
    assert scores.coverage > 0.88


def test_the_fit_does_not_depend_on_units_or_row_order():
    x = sample(40)
    y = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + 0.05 * np.random.default_rng(1).normal(size=40)
    expected = AutoSurrogate().fit(x, y).predict(x + 0.1)
    scales = np.array([1e-4, 1, 1e5, 7])
    found = AutoSurrogate().fit((x * scales)[::-1], 1e6 * y[::-1]).predict((x + 0.1) * scales)
    np.testing.assert_allclose(found / 1e6, expected, atol=1e-3)


@pytest.mark.parametrize("junk", [1e9, -999.0, 0.0])
def test_a_diverged_value_is_set_aside_for_its_own_response_only(junk):
    x = sample(60)
    x[7] = 1.77
    y = np.column_stack([0.9 + 0.01 * np.sin(x[:, 0] * x[:, 1]), x[:, 2]])
    spoilt = y.copy()
    spoilt[7, 0] = junk
    model = AutoSurrogate().fit(x, spoilt)
    assert np.argwhere(model.set_aside_).tolist() == [[7, 0]]
    assert model.score(x, y) > 0.99


@pytest.mark.parametrize("stalled", [1, 2, 6])
@pytest.mark.parametrize("seed", range(3))
def test_stall_loss_is_kept(stalled, seed):
    x = sample(80, seed=seed)
    for loading in (x[:, 0], x[:, 0] + x[:, 1]):
        loss = 0.02 + 0.002 * x[:, 2] + 0.3 * (loading >= np.sort(loading)[-stalled])
        assert not find_diverged(x, loss).any()


@pytest.mark.parametrize("seed", range(3))
def test_a_response_that_spans_decades_or_is_mostly_zero_is_kept(seed):
    x = sample(20, seed=seed)
    assert not find_diverged(x, np.column_stack([np.exp(15 * x[:, 0]), x[:, 0] > 2.8, 1 / (3.001 - x[:, 1])])).any()


def test_the_hydro_turbines_unmarked_rows_are_found(shared_data):
    runs = pd.read_csv(shared_data / "tables/axial_hydro_turbine_cfd.csv").query("failed == 0")
    found = find_diverged(runs.iloc[:, 2:32], runs[["dH_vl", "dH_n", "eta_vl", "P_vl"]])
    every = [181, 317, 759, 770]
    assert [runs["id"][column].tolist() for column in found.T] == [every, [770], every, every]


def test_a_jump_between_batches_is_found_but_a_trend_that_the_inputs_explain_is_not():
    x = sample(90)
    x = x[np.argsort(x[:, 0])]
    y = x[:, 0] ** 2 + x[:, 1] + 0.05 * np.random.default_rng(1).normal(size=90)

    def jump(x, y, groups=None):
        return find_jump(x, y, y - cross_validate(GaussianProcess(), x, y, folds=3).mean, groups)

    assert jump(x, y) is None
    order = np.random.default_rng(2).permutation(90)
    found = jump(x[order], y[order] + 3 * (np.arange(90) < 30))
    assert found.batch.sum() == 30
    assert found.inside - found.outside == pytest.approx(3, abs=0.2)
    rigs = np.array(["a", "b", "c"] * 30)
    assert jump(x, y + 3 * (rigs == "b"), rigs).group == "b"


def test_a_small_departure_or_a_response_that_is_mostly_zero_is_not_divergence():
    x, y = sample(40), np.zeros((40, 2))
    x[7], y[:, 0] = 2.0, 0.5 - 1e-5 * x[:, 0]
    y[7], y[:12, 1] = [0.499, 0.0], 1e-3 * x[:12, 1]
    y[7, 1] = 0.2
    assert not find_diverged(x, y).any()


def test_a_large_table_of_noise_earns_no_skill_though_its_folds_share_work():
    x, y = sample(640, 3), np.random.default_rng(1).normal(size=640)
    scores = cross_validate(AutoSurrogate(), x, y, folds=4).scores
    assert -0.1 < scores.r2 < 0.02
    assert 0.92 < scores.coverage < 0.98


def test_a_logarithmic_response_is_not_extrapolated_exponentially():
    x = np.linspace(0, 1, 20)[:, None]
    model = AutoSurrogate().fit(x, np.exp(5 * x[:, 0]))
    near, far = model.predict([[1.05], [3.0]])
    assert near == pytest.approx(np.exp(5.25), rel=0.02)
    assert near < far < 30 * np.exp(5)


def test_true_zeros_and_a_poor_result_that_its_replicate_confirms_are_kept():
    rng = np.random.default_rng(0)
    x = rng.random((60, 2))
    assert not find_diverged(x, np.where(x[:, 0] > 0.85, 0, 5 + 0.2 * x[:, 1])).any()
    x[1] = x[0] = 0.5
    y = np.append([55.1, 55.3], 80 + rng.random(58))
    assert not find_diverged(x, y).any()
    assert find_diverged(x[1:], y[1:])[0]
