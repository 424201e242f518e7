import numpy as np
import pytest
from sklearn.svm import SVR

from turbostudy.surrogates import SupportVector, cross_validate


@pytest.mark.parametrize(("ours", "theirs"), [("rbf", "rbf"), ("polynomial", "poly")])
@pytest.mark.parametrize("bound", [0.3, 30.0])
def test_the_fit_matches_libsvm(ours, theirs, bound):
    rng = np.random.default_rng(0)
    x = np.vstack([rng.uniform(-1, 1, (40, 3)), -np.ones(3), np.ones(3)])
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2]
    y = (y - y.mean()) / y.std()
    options = {"C": bound, "gamma": 0.3, "epsilon": 0.05, "tol": 1e-5}
    expected = SVR(kernel=theirs, coef0=1, **options).fit(x, y).predict(x / 2)
    np.testing.assert_allclose(SupportVector(kernel=ours, **options).fit(x, y).predict(x / 2), expected, atol=5e-3)


def test_the_score_does_not_depend_on_the_responses_size():
    x = np.linspace(0, 1, 30)[:, None]
    y = 0.03 + 0.005 * np.sin(6 * x[:, 0])
    small, large = (cross_validate(SupportVector(), x, y * scale).scores.r2 for scale in (1, 1e6))
    assert small > 0.95
    assert large == pytest.approx(small, abs=1e-3)
