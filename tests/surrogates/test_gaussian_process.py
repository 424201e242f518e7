import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from turbostudy.surrogates import GaussianProcess, cross_validate
from turbostudy.surrogates.kernels import KERNELS
from turbostudy.surrogates.likelihood import negative_log_likelihood


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_likelihoods_gradient_matches_finite_differences(kernel):
    rng = np.random.default_rng(0)
    x, y, at = rng.random((20, 3)), rng.normal(size=20), np.array([-0.5, 0.2, -1.0, -3.0])
    data = (x, np.column_stack([np.ones(20), x]), y, kernel)
    numeric = approx_fprime(at, lambda p: negative_log_likelihood(p, *data)[0], 1e-7)
    np.testing.assert_allclose(negative_log_likelihood(at, *data)[1], numeric, rtol=1e-3, atol=1e-4)


def test_predictions_match_scikit_learn_at_the_same_hyper_parameters():
    rng = np.random.default_rng(0)
    x, new = rng.random((30, 2)), rng.random((5, 2))
    y = np.sin(5 * x[:, 0]) + x[:, 1] + 0.1 * rng.normal(size=30)
    ours = GaussianProcess().fit(x, y)
    fit = ours.predictors_[0]
    kernel = Matern(fit.length_scales, nu=2.5) + WhiteKernel(fit.nugget) + ConstantKernel(1e6)
    theirs = GaussianProcessRegressor(fit._fit.variance * kernel, optimizer=None).fit(ours.encoder_(x), y)
    expected = theirs.predict(ours.encoder_(new), return_std=True)
    np.testing.assert_allclose(ours.predict(new, return_std=True), expected, rtol=1e-3, atol=1e-5)


def test_inputs_of_very_different_size_need_no_tuning():
    x = np.random.default_rng(0).uniform([8000, 0.0002], [16000, 0.001], (30, 2))
    y = 0.9 - ((x[:, 0] - 12000) / 20000) ** 2 - 30 * x[:, 1]
    assert cross_validate(GaussianProcess(), x, y).scores.r2 > 0.95
