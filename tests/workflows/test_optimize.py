import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.core.problem import ElementwiseProblem
from pymoo.core.variable import Choice, Integer, Real
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.stats import norm

import turbostudy
from turbostudy import InputError, Study
from turbostudy.optimize import hypervolume
from turbostudy.studies.driver import drive
from turbostudy.studies.run_table import run_table
from turbostudy.studies.session import running
from turbostudy.studies.setup import Setup

SQUARE = {"a": {"low": 0, "high": 1}, "b": {"low": 0, "high": 1}}


def runs_of(folder, **tables):
    """A study's table of runs, without the analysis."""
    with running(Setup(Study(**tables)), folder) as planner:
        drive(planner)
        return run_table(planner.setup, planner.journal).frame


def bowl(a, b):
    return {"f": float(np.square(a - 0.3) + np.square(b - 0.6))}


def test_earlier_runs_are_free_never_repeated_and_follow_their_table(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((9, 2)).round(3), columns=["a", "b"])
    table["f"] = [bowl(*row)["f"] for row in table.to_numpy()]
    table.loc[4, "f"] = np.nan
    calls = []

    def run(table):
        table.to_csv(tmp_path / "old.csv", index=False, sep=";", decimal=",")
        return runs_of(
            tmp_path / "out",
            variables=SQUARE,
            evaluator=lambda a, b: calls.append(a) or bowl(a, b),
            earlier={"file": str(tmp_path / "old.csv")},
            optimize={"minimize": "f", "budget": 5},
        )

    runs = run(table)
    assert (len(runs), len(calls)) == (14, 5)
    assert runs.loc[4, "cause"] == "old.csv has no value of f"
    assert runs["f"].min() < 1e-3
    runs = run(table.fillna(0.5)[1:])
    assert (len(runs), len(calls), set(runs["status"])) == (13, 5, {"ok"})
    with pytest.raises(InputError, match=r"earlier: .*old.csv: has no column 'f'"):
        run(table.rename(columns={"f": "loss"}))


def test_a_robust_optimum_avoids_a_narrow_well_and_is_labelled(tmp_path):
    def wells(a):
        return {"f": float(-np.exp(-(((a - 0.25) / 0.05) ** 2)) - 0.8 * np.exp(-(((a - 0.7) / 0.2) ** 2)))}

    variables = {"a": {"low": 0, "high": 1, "tolerance": 0.2}}
    result = turbostudy.run(
        Study(variables=variables, evaluator=wells, optimize={"minimize": "mean(f)", "budget": 18}), tmp_path
    )
    assert result.front["a"].item() == pytest.approx(0.7, abs=0.03)
    assert result.front["predicted mean(f)"].item() == pytest.approx(-0.8 / np.sqrt(1 + 2 / 9), abs=0.02)
    assert result.summary["optimization"]["predicted"] == ["predicted mean(f)"]
    assert list(result.summary["surrogates"]) == ["f"]
    assert "predicted by surrogates over the tolerances" in result.report.read_text()


def test_statistics_match_those_of_a_linear_response(tmp_path):
    variables = {
        "a": SQUARE["a"] | {"tolerance": 0.15},
        "b": SQUARE["b"] | {"tolerance": 0.01, "distribution": "uniform"},
    }
    runs = runs_of(
        tmp_path,
        variables=variables,
        evaluator=lambda a, b: {"y": 2 * a + b, "z": 100 * b},
        baseline={"a": 0.5, "b": 0.5},
        responses={"spread": {"expression": "std(z) / std(baseline.z)"}},
        optimize={"minimize": "a", "subject_to": ["quantile(y, 0.05) >= 1.5", "spread <= 2"], "budget": 14},
    )
    np.testing.assert_allclose(runs["predicted std(z)"], 1 / np.sqrt(3), rtol=0.02)
    np.testing.assert_allclose(runs["predicted quantile(y, 0.05)"], runs["y"] + norm.ppf(0.05) * 0.1, atol=0.01)
    assert runs.loc[runs["predicted quantile(y, 0.05)"] >= 1.5, "a"].min() == pytest.approx(0.332, abs=0.02)


def wavy(a, b):
    return {"f": float((6 * a - 2) ** 2 * np.sin(12 * a - 4) + 10 * (b - 0.4) ** 2)}


def test_a_coarse_evaluator_guides_the_runs_but_never_reaches_the_front(tmp_path):
    study = Study(
        variables=SQUARE,
        evaluator=wavy,
        coarse={"evaluator": lambda a, b: {"f": 0.5 * wavy(a, b)["f"] + a - 20}, "cost": 0.02},
        optimize={"minimize": "f", "budget": 12},
    )
    result = turbostudy.run(study, tmp_path)
    found = result.summary["optimization"]
    assert result.front["f"].item() == pytest.approx(-6.02, abs=0.1)
    assert 11 < found["cost"] == pytest.approx(len(result.runs) + 0.02 * found["coarse"]["runs"])
    assert found["cost"] <= 12
    assert turbostudy.run(study, tmp_path).summary["optimization"] == found


def test_a_large_budget_runs_pymoo_directly_on_a_pymoo_problem(tmp_path):
    problem = get_problem("bnh")
    runs = runs_of(tmp_path, evaluator=problem, optimize={"budget": 1010})
    assert len(runs.drop_duplicates(["x1", "x2"])) == 1010
    np.testing.assert_allclose(runs[["f1", "f2"]], problem.evaluate(runs[["x1", "x2"]].to_numpy())[0])
    found = runs.loc[(runs[["g1", "g2"]] <= 0).all(axis=1), ["f1", "f2"]].to_numpy()
    assert hypervolume(found, np.array([140, 55])) > 0.99 * hypervolume(problem.pareto_front(), np.array([140, 55]))


def test_a_pymoo_problem_keeps_its_mixed_variables(tmp_path):
    class Mixed(ElementwiseProblem):
        def __init__(self):
            super().__init__(
                vars={"n": Integer(bounds=(1, 5)), "r": Real(bounds=(0, 1)), "c": Choice(options=["p", "q"])}
            )

        def _evaluate(self, x, out):
            out["F"] = len(range(x["n"])) + x["r"] + (x["c"] == "p")

    assert runs_of(tmp_path, evaluator=Mixed(), optimize={"budget": 12})["f1"].min() == 1


def test_pymoo_solves_a_study_and_its_surrogates(tmp_path):
    study = Study(
        variables=SQUARE | {"c": {"choices": ["p", "q"]}},
        evaluator=lambda a, b, c: {"y": a + b + (c == "q"), "z": a * a},
        baseline={"a": 0.5, "b": 0.5, "c": "p"},
        design={"runs": 14},
        optimize={"maximize": "y", "subject_to": ["z <= baseline.z", "b <= a"], "budget": 16},
    )
    result = turbostudy.run(study, tmp_path)
    assert result.summary["optimization"]["gain"]["y"]["amount"] == result.front["y"].item() - 1
    for problem in map(turbostudy.as_problem, (study, result)):
        best = minimize(problem, DE(30), ("n_gen", 25), seed=0)
        assert best.F.item() == pytest.approx(-2, abs=0.1)
        assert problem.designs(best.X)["c"].item() == "q"


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"optimize": {"minimize": "std(f)"}}, "needs a tolerance"),
        ({"optimize": {"minimize": "quantile(f, 5)"}}, "level must be a number from 0.001"),
        ({"optimize": {"minimize": "mean(f + 1)"}}, "takes a response's name"),
        ({"optimize": {"minimize": list("abcdef")}}, "has 6 objectives"),
        ({"optimize": {"minimize": "f", "method": "nsga3"}}, "is for several objectives"),
        ({"variables": SQUARE | {"a": {"choices": ["p"], "tolerance": 1}}}, "cannot have a tolerance"),
        ({"coarse": {"evaluator": bowl, "cost": 0.1}}, r"add \[optimize\]"),
        ({"coarse": {"evaluator": bowl, "cost": 2}}, "coarse.cost"),
        ({"evaluator": {"kind": "pymoo", "problem": "zdt0"}}, "'zdt0' cannot be made"),
        ({"evaluator": {"kind": "pymoo", "problem": "zdt1"}}, "30 variables and the study 2"),
    ],
)
def test_mistakes_are_refused_before_any_run(tables, complaint):
    with pytest.raises(InputError, match=complaint):
        Setup(Study(**{"variables": SQUARE, "evaluator": bowl} | tables))
