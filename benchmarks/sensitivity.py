"""Sensitivity: the coverage of its intervals, and its error and speed beside SALib's.

python benchmarks/sensitivity.py surrogate [--functions ishigami g borehole] [--runs 30 60 100 200] [--seeds 10]
python benchmarks/sensitivity.py speed
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from SALib.analyze import sobol as salib_analysis
from SALib.sample import sobol as salib_sampling

from turbostudy import doe
from turbostudy.optimize.goal import Goal
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.models import fit_models
from turbostudy.workflows.analysis.sensitivity import rank_variables


def scaled(unit, *bounds):
    low, high = np.array(bounds).T
    return (low + unit * (high - low)).T


def ishigami(unit):
    x, y, z = scaled(unit, (-np.pi, np.pi))
    return np.sin(x) * (1 + 0.1 * z**4) + 7 * np.sin(y) ** 2


def g(unit):
    a = np.array([0, 1, 4.5, 9] + [99] * (unit.shape[1] - 4))
    return ((np.abs(4 * unit - 2) + a) / (1 + a)).prod(axis=1)


def borehole(unit):
    bounds = (0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116), (700, 820), (1120, 1680)
    well, reach, upper, head, lower, foot, length, conductivity = scaled(unit, *bounds, (9855, 12045))
    log = np.log(reach / well)
    resistance = log * (1 + 2 * length * upper / (log * well**2 * conductivity) + upper / lower)
    return 2 * np.pi * upper * (head - foot) / resistance


def friedman(unit):
    a, b, c, d, e = unit.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def robot_arm(unit):
    return np.abs((unit[:, :3] * np.exp(2j * np.pi * (unit[:, 3:] * [1, 1, 0.5]).cumsum(axis=1))).sum(axis=1))


def peak(unit):
    return np.exp(-(((unit - 0.4) * [3, 2.5, 2, 1, 0.5]) ** 2).sum(axis=1))


def stall(unit):
    a, b, c, d = unit.T[:4]
    return a + 0.5 * b**2 - 3 * np.maximum(a + 0.6 * c - 1, 0) + 0.3 * (d > 0.5) * b


def waves(unit):
    weights = 1 / np.arange(1, unit.shape[1] + 1)
    return np.sin(4 * unit + 5 * weights) @ weights + 0.4 * np.cos(3 * unit @ weights)


FUNCTIONS = {
    "ishigami": (ishigami, 3),
    "g": (g, 8),
    "borehole": (borehole, 8),
    "friedman": (friedman, 7),
    "robot_arm": (robot_arm, 6),
    "peak": (peak, 5),
    "stall": (stall, 5),
    "waves": (waves, 12),
}


def cube(width):
    return doe.Space([doe.Continuous(f"x{index}", 0, 1) for index in range(width)])


def problem(width):
    return {"num_vars": width, "names": cube(width).names, "bounds": [[0, 1]] * width}


def through_surrogate(function, width, runs, seed):
    """What a study with default settings reports."""
    space = cube(width)
    points = doe.hypercube_design(space, runs, seed=seed).points
    table = points.assign(y=function(points.to_numpy()), status="ok", cause="").reset_index()
    case = Case(
        title="",
        source="",
        space=space,
        goal=Goal([], [], []),
        runs=table,
        responses={"y": ""},
        stages=["design"] * runs,
        provenance={},
        seed=seed,
    )
    findings = Findings({"notes": []}, {})
    fit_models(case, findings)
    rank_variables(case, findings)
    return findings.summary["sensitivity"]["y"]


def salib_indices(function, width, runs, seed):
    """Direct sampling without pairwise indices, its cheapest form, in at least this many runs."""
    with warnings.catch_warnings(action="ignore"):  # the base sample is not a power of two
        x = salib_sampling.sample(problem(width), -(-runs // (width + 2)), calc_second_order=False, seed=seed + 1)
    found = salib_analysis.analyze(problem(width), function(x), calc_second_order=False, num_resamples=2, seed=1)
    return np.append(found["S1"], found["ST"])


def exact_indices(function, width):
    space = cube(width)
    sobol = doe.sobol_indices(lambda frame: function(frame.to_numpy()), space, 2**16, seed=0)
    morris = doe.morris_indices(lambda frame: function(frame.to_numpy()), space, 20_000, seed=0)
    return sobol.indices, sobol.pairs.set_index(["a", "b"]), morris


def covers(found, exact, key):
    truth = exact.loc[found.index, key]
    return ((found[f"{key}_low"] <= truth + 1e-12) & (truth - 1e-12 <= found[f"{key}_high"])).mean()


def score(function, width, runs, seed, exact):
    sobol, pairs, morris = exact
    truth = np.append(sobol["first"], sobol["total"])
    found = through_surrogate(function, width, runs, seed)
    if "sobol" not in found:
        return {"given": 0}
    ours, steps = (pd.DataFrame(found[method]).T for method in ("sobol", "morris"))
    return {
        "given": 1,
        "first": covers(ours, sobol, "first"),
        "total": covers(ours, sobol, "total"),
        "pairs": covers(pd.DataFrame(found["sobol_pairs"]).set_index(["a", "b"]), pairs, "second"),
        "mu_star": covers(steps, morris, "mu_star"),
        "mu_star width": ((steps["mu_star_high"] - steps["mu_star_low"]) / morris["mu_star"].max()).mean(),
        "width": np.mean([ours[f"{key}_high"] - ours[f"{key}_low"] for key in ("first", "total")]),
        "error": np.sqrt(np.mean((np.append(ours["first"], ours["total"]) - truth) ** 2)),
        "SALib, 20x": np.sqrt(np.mean((salib_indices(function, width, 20 * runs, seed) - truth) ** 2)),
    }


def surrogate(options):
    rows = []
    for name in options.functions:
        exact = exact_indices(*FUNCTIONS[name])
        for runs in options.runs:
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                rows.append({"function": name, "runs": runs} | score(*FUNCTIONS[name], runs, seed, exact))
    table = pd.DataFrame(rows)
    print(table.groupby(["function", "runs"], sort=False).mean().round(4).to_string())
    print(table.drop(columns="runs").groupby("function", sort=False).mean().round(4).to_string())
    print(table.drop(columns=["function", "runs"]).mean().round(4).to_string())


def speed(options):
    design = doe.saltelli_design(cube(13), 8192, seed=0)
    x = salib_sampling.sample(problem(13), 8192, seed=1)
    ours, theirs = g(design.points.to_numpy()), g(x)
    for name, analyse in (
        ("turbostudy", lambda: doe.sobol_effects(design, ours)),
        ("SALib", lambda: salib_analysis.analyze(problem(13), theirs, seed=1)),
    ):
        start = time.process_time()
        analyse()
        print(f"{name}: {time.process_time() - start:.3f} CPU s for first, total and pairwise indices with intervals")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["surrogate", "speed"])
    parser.add_argument("--functions", nargs="+", choices=FUNCTIONS, default=list(FUNCTIONS)[:3])
    parser.add_argument("--runs", nargs="+", type=int, default=[30, 60, 100, 200])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    {"surrogate": surrogate, "speed": speed}[arguments.part](arguments)
