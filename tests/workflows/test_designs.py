import numpy as np
import pandas as pd
import pytest

import turbostudy
from turbostudy.errors import InputError
from turbostudy.studies import Study

UNIT = {"low": 0, "high": 1}
NO_MODELS = {"surrogate": {"responses": []}}


def plane(a, b, c):
    return {"y": 10 + 2 * a + b}


@pytest.fixture
def run(tmp_path):
    def call(function=plane, **tables):
        study = Study(**{"variables": dict.fromkeys("abc", UNIT), "evaluator": function} | tables)
        return turbostudy.run(study, tmp_path / "out", progress=False)

    return call


@pytest.mark.parametrize(
    ("design", "runs"),
    [
        ({"kind": "full_factorial"}, 27),
        ({"kind": "fractional_factorial", "resolution": 3}, 4),
        ({"kind": "plackett_burman", "replicates": 2}, 8),
        ({"kind": "central_composite", "centre_points": 3}, 17),
        ({"kind": "box_behnken"}, 13),
        ({"kind": "definitive_screening"}, 9),
        ({"kind": "d_optimal", "model": "linear", "runs": 6}, 6),
        ({"kind": "sobol", "runs": 16}, 16),
        ({"kind": "halton"}, 30),
    ],
)
def test_each_design_runs_from_a_study_and_is_rated(run, design, runs):
    result = run(design=design, **NO_MODELS)
    assert len(result.runs) == result.summary["design"]["runs"] == runs
    assert "D-efficiency, linear" in result.report.read_text()


def test_more_runs_and_more_replicates_keep_what_was_paid_for(run):
    first = run(design={"runs": 4, "replicates": 2}, **NO_MODELS).runs
    second = run(design={"runs": 6, "replicates": 3}, **NO_MODELS).runs
    assert second[:8].equals(first)
    assert second.groupby(list("abc")).size().tolist() == [3] * 6


def test_an_outer_array_finds_the_setting_that_noise_moves_least(run):
    result = run(
        lambda a, b, c: {"y": 10 + b + (1.1 - a) * (c - 0.5)},
        design={"kind": "orthogonal_array", "noise": "c"},
        **NO_MODELS,
    )
    found = result.summary["factorial"]["y"]
    assert len(result.runs) == 18
    assert found["level_means"]["b"]["means"] == pytest.approx([10, 10.5, 11])
    assert found["signal_to_noise"]["confirmation"][0]["levels"]["a"] == 1
    assert "nominal is best" in result.report.read_text()


def test_adaptive_sampling_stops_once_the_model_is_good_enough_and_stays_stopped(run):
    def ripple(a, b, c):
        if a > 0.9:
            raise ValueError("choked")
        return {"y": np.sin(5 * a) * b + c**2}

    tables = {"design": {"kind": "adaptive", "runs": 10, "target_r2": 0.99}, "sensitivity": {"methods": []}}
    tables["surrogate"] = {"model": "gaussian_process"}
    result = run(ripple, **tables)
    assert 10 < len(result.runs) < 60
    assert result.summary["surrogates"]["y"]["r2"] >= 0.99
    assert result.summary["runs"]["failed"] <= 0.2 * len(result.runs)
    assert run(ripple, **tables).runs.equals(result.runs)


def test_a_saltelli_design_gives_indices_from_its_runs(run):
    result = run(design={"kind": "saltelli", "samples": 16}, **NO_MODELS)
    found = result.summary["sensitivity"]["y"]
    assert (found["sobol_source"], found["sobol_converged"], found["sobol"]["c"]["total"]) == ("runs", False, 0)
    assert "have not converged" in result.report.read_text()


def test_a_cheap_evaluator_is_asked_directly_and_scatter_is_carried_through(run):
    scatter = {"a": {"std": 0.03}, "b": {"distribution": "uniform", "std": 0.08}}
    result = run(
        design={"runs": 3},
        baseline={"a": 0.25, "b": 0.5, "c": 0},
        responses={"gain": {"expression": "y - baseline.y"}},
        sensitivity={"source": "evaluator", "samples": 256, "uncertainty": scatter},
    )
    found = result.summary["sensitivity"]["gain"]
    assert len(result.runs) == 4
    assert found["sobol"]["a"]["first"] == pytest.approx(0.8, abs=0.01)
    assert found["morris"]["a"]["mu_star"] == pytest.approx(2)
    spread = result.summary["uncertainty"]["designs"]["Baseline"]["responses"]["gain"]
    assert (spread["mean"], spread["std"], spread["shares"]["b"]) == pytest.approx((0, 0.1, 0.64), abs=0.01)


def test_a_limit_is_met_half_the_time_by_a_design_that_sits_on_it(run):
    result = run(
        design={"runs": 12},
        optimize={"minimize": "y", "subject_to": "y >= 11", "budget": 13},
        baseline={"a": 0.25, "b": 0.5, "c": 0.5},
        variables={"a": UNIT | {"tolerance": 0.15}, "b": UNIT, "c": UNIT},
    )
    found = result.summary["uncertainty"]["designs"]["Baseline"]
    assert found["responses"]["y"]["std"] == pytest.approx(0.1, rel=0.02)
    assert found["limits"] == {"y >= 11": pytest.approx(0.5, abs=0.05)}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"design": {"kind": "orthogonal_array", "noise": "cc"}}, "design: noise: unknown variable 'cc'"),
        ({"design": {"kind": "full_factorial", "noise": "c"}, "optimize": {"maximize": "y"}}, "choose the noise"),
        ({"design": {"kind": "morris", "groups": {"g": ["a", "a"]}}}, "listed twice"),
        ({"design": {"kind": "d_optimal", "runs": 5}}, "must be from 10"),
        ({"validation": {"kind": "adaptive"}}, "cannot test them"),
        ({"sensitivity": {"uncertainty": {"aa": {"std": 1}}}}, "did you mean 'a'"),
        ({"sensitivity": {"uncertainty": {"a": {"tolerance": 1, "std": 1}}}}, "needs one width"),
        ({"sensitivity": {"signal_to_noise": {"z": "larger"}}}, "'z' is not a response"),
    ],
)
def test_a_mistake_is_named(run, tables, message):
    with pytest.raises(InputError, match=message):
        run(**tables)


def test_a_hypercube_table_goes_through_a_surrogate_and_a_correlated_one_gets_shapley_effects(tmp_path):
    def analyze(x):
        pd.DataFrame(x, columns=list("abc")).eval("y = 2 * a + b").to_csv(tmp_path / "runs_in.csv", index=False)
        return turbostudy.analyze(tmp_path / "runs_in.csv", "a,b,c", "y", out=tmp_path / "out", progress=False)

    x = turbostudy.doe.latin_hypercube(80, 3, seed=0)
    result = analyze(x)
    found = result.summary["sensitivity"]["y"]["sobol"]["a"]
    assert found["total_low"] < 0.8 < found["total_high"] < 0.83
    assert "Through the validated surrogate" in result.report.read_text()
    x[:, 2] = x[:, 0] + 0.1 * x[:, 2]
    found = analyze(x).summary["sensitivity"]["y"]
    assert "sobol" not in found
    assert [found["shapley"][name]["effect"] for name in "abc"] == pytest.approx([0.4, 0.2, 0.4], abs=0.06)


def test_a_balanced_table_gets_level_means_and_anova_unasked(shared_data, tmp_path):
    table = shared_data / "tables" / "taguchi_l18_unix_response.csv"
    result = turbostudy.analyze(table, "A,B,C,D,E,F,G,H", "SN", maximize="SN", out=tmp_path, progress=False)
    found = result.summary["factorial"]["SN"]
    assert found["level_means"]["A"]["means"] == pytest.approx(pd.read_csv(table).groupby("A")["SN"].mean().tolist())
    assert found["error"]["df"] == 2
    assert "Confirmation run" in result.report.read_text()
