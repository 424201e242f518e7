import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from turbostudy.surrogates import GaussianProcess, cross_validate
from turbostudy.surrogates.calibration import left_out
from turbostudy.surrogates.covariance import KERNEL_NAMES, Covariance, Form
from turbostudy.surrogates.likelihood import Likelihood

EVERYTHING = {"trend": "additive", "warp": True, "metric": 2, "warp_response": True}


def wavy(rows, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform([1, 100], [2, 300], (rows, 2))
    return x, np.sin(5 * x[:, 0]) + x[:, 1] / 200 + noise * rng.normal(size=rows)


@pytest.mark.parametrize("noise", [None, 0.1])
@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_the_likelihoods_gradient_matches_finite_differences(kernel, noise):
    rng = np.random.default_rng(0)
    form = Form(np.array([0, 0.5, 2]), kernel, **EVERYTHING)
    at = form.starting_from(None).parameters + 0.3 * rng.normal(size=len(form.prior[0]))
    found = Likelihood(Covariance(form, at), rng.random((20, 3)), rng.random(20), noise)
    numeric = approx_fprime(at, lambda parameters: found.at(parameters).value, 1e-7)
    np.testing.assert_allclose(found.derivatives[0], numeric, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("kernel", "nu"), [("matern52", 2.5), ("matern32", 1.5), ("squared_exponential", None)])
def test_predictions_match_scikit_learn_at_the_same_hyper_parameters(kernel, nu):
    (x, y), new = wavy(30, 0.1), wavy(5, seed=1)[0]
    ours = GaussianProcess(kernel=kernel, noise=0.1).fit(x, y)
    covariance = ours.predictors_[0].covariance
    shape = Matern(covariance.length_scales, nu=nu) if nu else RBF(covariance.length_scales)
    whole = 0.1**2 / covariance.nugget * (shape + WhiteKernel(covariance.nugget) + ConstantKernel(1e6))
    theirs = GaussianProcessRegressor(whole, optimizer=None).fit(ours.encoder_(x), y)
    expected = theirs.predict(ours.encoder_(new), return_std=True)
    np.testing.assert_allclose(ours.predict(new, return_std=True), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("options", [{}, EVERYTHING | {"kernel": "two_scale"}, EVERYTHING | {"inducing": 20}])
def test_the_predictions_gradient_matches_finite_differences_inside_and_outside_the_data(options):
    model = GaussianProcess(**options).fit(*wavy(40, 0.05))
    for point in np.array([[1.4, 180.0], [2.6, 20.0]]):
        numeric = approx_fprime(point, lambda at: model.predict([at])[0], 1e-6 * point)
        np.testing.assert_allclose(model.gradient([point])[0], numeric, rtol=2e-3, atol=1e-6)


def test_inputs_of_very_different_size_need_no_tuning():
    x = np.random.default_rng(0).uniform([8000, 0.0002], [16000, 0.001], (30, 2))
    y = 0.9 - ((x[:, 0] - 12000) / 20000) ** 2 - 30 * x[:, 1]
    assert cross_validate(GaussianProcess(), x, y).scores.r2 > 0.95


def test_noise_is_learned_and_kept_apart_from_doubt():
    x, y = wavy(200, 0.1)
    found = GaussianProcess().fit(x, y).posterior(x[:5], covariance=True)
    np.testing.assert_allclose(np.sqrt(found.noise), 0.1, rtol=0.2)
    np.testing.assert_allclose(found.covariance.diagonal(), found.variance, rtol=1e-6)
    assert (found.variance < found.noise / 4).all()


def test_without_noise_it_interpolates():
    x, y = wavy(20, 0.1)
    np.testing.assert_allclose(GaussianProcess(noise=0).fit(x, y).predict(x), y, atol=1e-3)


def test_rows_listed_twice_change_nothing_and_near_twins_do_no_harm():
    (x, y), (new, truth) = wavy(40, 0.05), wavy(100, seed=1)
    once = GaussianProcess().fit(x, y).predict(new, return_std=True)
    twice = GaussianProcess().fit(np.tile(x, (2, 1)), np.tile(y, 2)).predict(new, return_std=True)
    np.testing.assert_allclose(twice, once, rtol=1e-6)
    near = GaussianProcess().fit(np.vstack([x, x[:10] * (1 + 1e-9)]), np.append(y, y[:10] + 0.05))
    assert near.score(new, truth) > 0.99


def test_a_learned_metric_finds_an_oblique_ridge():
    x = np.random.default_rng(0).random((360, 6))
    y = np.sin(2.5 * x.sum(axis=1))
    plain, learned = (GaussianProcess(metric=rank).fit(x[:80], y[:80]).score(x[80:], y[80:]) for rank in (0, 1))
    assert learned > 0.98 > plain


def test_a_warm_start_ends_where_a_cold_one_does():
    x, y = wavy(41, 0.05)
    warm = GaussianProcess(warm_start=True).fit(x[:40], y[:40]).fit(x, y)
    np.testing.assert_allclose(warm.predict(x), GaussianProcess().fit(x, y).predict(x), atol=0.02)


def test_the_sparse_form_uses_every_row_and_keeps_its_intervals():
    (x, y), (new, truth) = wavy(3000, 0.1), wavy(2000, 0.1, seed=1)
    mean, std = GaussianProcess(inducing=60).fit(x, y).predict(new, return_std=True)
    assert np.std(mean - wavy(2000, seed=1)[1]) < 0.012
    assert 0.93 < np.mean(np.abs(mean - truth) < 1.96 * std) < 0.97


def test_left_out_variances_match_refitting_without_the_group():
    rng = np.random.default_rng(0)
    x, y, groups = rng.random((12, 2)), rng.random(12), np.array([0, 0, 0, *range(1, 10)])
    found = Likelihood(Form(np.zeros(2)).starting_from(None), x, y)
    rows = found.covariance.embed(x)
    k = found.covariance(rows, rows) + found.covariance.nugget * np.eye(12) + 1e6
    expected = np.diag(k[:3, :3] - k[:3, 3:] @ np.linalg.solve(k[3:, 3:], k[3:, :3]))
    np.testing.assert_allclose(left_out(found, groups)[1][:3], found.variance * expected, rtol=1e-4)
