import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.surrogates import GaussianProcess, MultiOutputGP
from turbostudy.surrogates.multi_output import JointKriging
from turbostudy.surrogates.spectral import FAMILIES, SpectralKernel, shapes

SEEDS = st.integers(0, 10**6)


def drawn(kernel, rng, outputs=3, width=2, size=1.0):
    return {name: rng.normal(0, size, shape) for name, shape in shapes(kernel, outputs, width, 2, 2).items()}


@pytest.mark.parametrize("kernel", FAMILIES)
@settings(max_examples=15)
@given(SEEDS, st.floats(0.1, 3))
def test_every_kernel_is_symmetric_and_positive_semi_definite(kernel, seed, size):
    rng = np.random.default_rng(seed)
    k, x = SpectralKernel(drawn(kernel, rng, size=size)), rng.uniform(-0.5, 0.5, (3, 8, 2))
    matrix = np.block([[k(i, x[i], j, x[j]) for j in range(3)] for i in range(3)])
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-8)
    np.testing.assert_allclose(matrix.diagonal()[:8], k.diagonal(0, x[0]), atol=1e-6)
    assert np.linalg.eigvalsh(matrix).min() > -1e-8 * (1 + matrix.max())


@pytest.mark.parametrize("kernel", FAMILIES)
@settings(max_examples=4)
@given(SEEDS)
def test_every_gradient_matches_finite_differences(kernel, seed):
    rng = np.random.default_rng(seed)
    x, y = [rng.uniform(-0.5, 0.5, (rows, 2)) for rows in (4, 6, 5)], [rng.normal(size=rows) for rows in (4, 6, 5)]
    at = drawn(kernel, rng, size=0.7) | {"log_noises": rng.normal(-1, 0.3, 3)}
    gradient = JointKriging(x, y, at).negative_log_likelihood()[1]
    for name, value in at.items():
        step = 1e-6 * rng.normal(size=value.shape)
        up, down = (
            JointKriging(x, y, at | {name: value + sign * step}).negative_log_likelihood()[0] for sign in (1, -1)
        )
        assert np.vdot(gradient[name], step) == pytest.approx((up - down) / 2, rel=1e-4, abs=1e-12), name


def test_mosm_matches_parra_and_tobars_formula():
    rng = np.random.default_rng(0)
    p = {name: value[:1] for name, value in drawn("mosm", rng, outputs=2).items()}
    x, other = rng.random((2, 1, 2))
    sigma, mu, theta = [np.diag(np.exp(each)) for each in p["log_variances"][0]], p["frequencies"][0], p["delays"][0]
    w = p["weights"][0, :, 0] / np.sqrt(2 * np.pi * np.sqrt(np.linalg.det(sigma)))
    h, delta, z = np.linalg.inv(sigma[0] + sigma[1]), mu[0] - mu[1], (x - other)[0] + theta[0] - theta[1]
    cross, mean = 2 * sigma[0] @ h @ sigma[1], sigma[1] @ h @ mu[0] + sigma[0] @ h @ mu[1]
    alpha = w.prod() * 2 * np.pi * np.sqrt(np.linalg.det(cross)) * np.exp(-delta @ h @ delta / 4)
    expected = alpha * np.exp(-z @ cross @ z / 2) * np.cos(z @ mean + p["phases"][0, 0, 0] - p["phases"][0, 1, 0])
    assert SpectralKernel(p)(0, x, 1, other).item() == pytest.approx(expected)


@pytest.mark.parametrize("kernel", ["lmc", "ml_mosm"])
def test_a_scarce_output_learns_from_a_plentiful_one(kernel):
    x = np.random.default_rng(0).random((260, 2))
    shared = np.sin(5 * x[:, 0]) * np.cos(3 * x[:, 1])
    y = np.column_stack([shared, 100 - 20 * shared + 2 * x[:, 0]])
    known = y[:60].copy()
    known[10:, 1] = np.nan
    together = MultiOutputGP(kernel=kernel).fit(x[:60], known).predict(x[60:])[:, 1]
    alone = GaussianProcess().fit(x[:10], y[:10, 1]).predict(x[60:])
    assert np.std(together - y[60:, 1]) < 0.5 * np.std(alone - y[60:, 1])


def test_the_learned_metrics_are_exposed_and_beat_fixed_axes_on_oblique_ridges():
    x = np.random.default_rng(0).random((250, 3))
    y = np.column_stack([np.sin(4 * (x[:, 0] + x[:, 1] + x[:, 2])), np.sin(5 * (x[:, 0] - x[:, 2]))])
    learned, fixed = (MultiOutputGP(kernel=kernel).fit(x[:40], y[:40]) for kernel in ("ml_mosm", "lmc"))
    assert learned.metrics_.shape == (2, 3, 3)
    np.testing.assert_array_equal(fixed.metrics_[0], np.eye(3))
    assert learned.score(x[40:], y[40:]) > max(fixed.score(x[40:], y[40:]), 0.95)


def test_too_many_values_are_refused():
    with pytest.raises(InputError, match="up to 6,000 values"):
        MultiOutputGP().fit(np.arange(4000.0)[:, None], np.zeros((4000, 2)))
