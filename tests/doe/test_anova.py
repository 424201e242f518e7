import numpy as np
import pandas as pd
import pytest
from scipy import stats

from turbostudy import doe
from turbostudy.errors import InputError


def array(levels):
    return pd.DataFrame(doe.orthogonal_array(levels), columns=list("abcdefg")[: len(levels)])


def test_the_published_anova_of_nists_ceramic_experiment(shared_data):
    table = pd.read_csv(shared_data / "tables" / "nist_ceramic_2x5.csv")
    published = pd.read_csv(shared_data / "tables" / "nist_ceramic_2x5_anova.csv")
    found = doe.anova(table.iloc[:, :5], table["strength"]).table
    assert found.index[:-1].tolist() == published["term"][:-1].str.replace(":", " × ").tolist()
    for column, tolerance in (("df", 0), ("sum_sq", 0.51), ("F", 0.001), ("p", 1e-6)):
        np.testing.assert_allclose(found[column], published[column], atol=tolerance)


def test_phadkes_level_means_pooling_and_best_levels(shared_data):
    table = pd.read_csv(shared_data / "tables" / "taguchi_l9_phadke.csv")
    published = pd.read_csv(shared_data / "tables" / "taguchi_l9_phadke_level_means.csv", index_col=0)
    means, fit = (method(table[list("ABCD")], table["sn_db"]) for method in (doe.level_means, doe.anova))
    np.testing.assert_array_equal(pd.DataFrame(means.means).T, published)
    assert means.ranges.to_dict() == {"A": 40, "B": 25, "C": 15, "D": 5}
    assert fit.table.index[fit.table["pooled"]].tolist() == ["C", "D"]
    np.testing.assert_allclose(fit.table["F"][:2], [12.25, 4.75])
    best = doe.confirmation_run(means, fit)
    assert best.levels == {"A": 1, "B": 1, "C": 2, "D": 2}
    assert best.predicted == pytest.approx(-20 - 30 + 375 / 9)


def test_one_factor_agrees_with_scipy():
    y = np.random.default_rng(0).normal(size=12) + 1e6
    found = doe.anova(pd.DataFrame({"a": list("pqr") * 4}), y).table.loc["a"]
    assert (found["F"], found["p"]) == pytest.approx(tuple(stats.f_oneway(*(y - 1e6).reshape(4, 3).T)))


def test_on_a_saturated_array_the_adjusted_p_is_honest_about_noise():
    factors, rng = array([5] * 6), np.random.default_rng(0)
    tables = pd.concat([doe.anova(factors, rng.normal(size=25)).table.drop("error") for _ in range(30)])
    assert tables["pooled"].mean() == 0.5
    assert (tables["p"] < 0.05).mean() > 0.1
    assert 0.02 < (tables["p_adjusted"] < 0.05).mean() < 0.08


def test_a_failed_run_does_not_bias_the_level_means():
    factors = array([2, 3, 3, 3, 3])
    y = 10.0 * factors["a"] + factors["b"] ** 2
    whole, holed = (doe.level_means(factors, each).means for each in (y, y.drop(3).sample(frac=1, random_state=0)))
    for name in factors:
        np.testing.assert_allclose(holed[name], whole[name])


def test_a_failed_run_in_a_saturated_array_is_not_filled_in():
    with pytest.raises(InputError, match="8 runs with a result are too few"):
        doe.anova(array([3] * 4), [np.nan, *range(8)])


def test_confounded_interactions_are_named_together():
    factors = array([2] * 4)
    fit = doe.anova(factors, factors["c"] * factors["d"])
    assert fit.aliases["a × b"] == ["c × d"]
    assert fit.table.loc["a × b", "contribution"] == pytest.approx(1 / 3)


def test_the_confirmation_run_does_not_lean_on_the_wrong_alias():
    def response(p):
        return 2 * p["a"] + 0.1 * p["b"] + p["c"] * p["d"]

    factors = array([2] * 4)
    y = response(factors)
    best = doe.confirmation_run(doe.level_means(factors, y), doe.anova(factors, y), maximize=False)
    assert best.levels == dict.fromkeys("abcd", 0)
    assert best.low < response(best.levels) < best.high


def test_the_confirmation_run_heeds_an_interaction():
    factors = pd.DataFrame(doe.full_factorial([2, 2]).tolist() * 2, columns=["a", "b"])
    y = [10, 0, 8, 9] * 2 + np.linspace(0, 0.1, 8)  # the level means alone point to a = 1, b = 0
    best = doe.confirmation_run(doe.level_means(factors, y), doe.anova(factors, y))
    assert best.levels == {"a": 0, "b": 0}
    assert best.low < 10 < best.high


def test_signal_to_noise_ratios():
    found = [doe.signal_to_noise([[1, 2], [10, 20]], aim) for aim in ("larger", "smaller", "nominal")]
    np.testing.assert_allclose(found, 10 * np.log10([[1.6, 160], [0.4, 0.004], [4.5, 4.5]]))
    with pytest.raises(InputError, match="above zero"):
        doe.signal_to_noise([-1, 2], "larger")
