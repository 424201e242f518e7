import numpy as np
import pytest
from scipy.stats import norm

from turbostudy.optimize import hypervolume
from turbostudy.optimize.belief import Warp
from turbostudy.optimize.improvement import Improvement, open_boxes
from turbostudy.optimize.outlook import log_chance_within
from turbostudy.surrogates.warps import ResponseScale


@pytest.mark.parametrize("objectives", [1, 2, 3, 4, 5])
def test_the_open_boxes_fill_what_the_front_leaves(objectives):
    points, reference = np.random.default_rng(0).random((25, objectives)).round(1), np.full(objectives, 0.95)
    lower, upper = open_boxes(points, reference)
    held = hypervolume(points, reference) if objectives > 1 else 0.95 - points.min()
    assert np.prod(upper - np.maximum(lower, 0), axis=1).sum() == pytest.approx(0.95**objectives - held)


@pytest.mark.parametrize("bend", [0.0, 1.5])
def test_the_expected_improvement_matches_sampling(bend):
    rng = np.random.default_rng(0)
    front, reference, warp = rng.dirichlet([3, 3, 3], 6), np.ones(3), Warp(ResponseScale(0.0, 1.0, bend))
    mean, std = warp(np.array([0.3, 0.2, 0.4])), np.array([0.05, 0.02, 0.08])
    draws = warp.restore(rng.normal(mean, std, (3000, 3)))
    gains = [hypervolume(np.vstack([front, each]), reference) - hypervolume(front, reference) for each in draws]
    expected = Improvement(front, reference, [warp] * 3, np.full(3, -np.inf))(mean[:, None], std[:, None])
    assert expected.item() == pytest.approx(np.mean(gains), rel=0.06)


def test_the_chance_of_a_band_holds_far_into_the_tails():
    found = log_chance_within(-1, 2, np.array([0.0, 60.0]), np.ones(2))
    assert found == pytest.approx([np.log(norm.cdf(2) - norm.cdf(-1)), norm.logcdf(-58)])
