"""CPU time of designs, solver exports and runs by hand, at a usual size and at ten times that. All data are simulated.

python benchmarks/sizes.py
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import turbostudy
from turbostudy import doe
from turbostudy.expressions import parse_limits
from turbostudy.physics import cfd

RNG = np.random.default_rng(0)
NAMES = [f"c{index}" for index in range(12)]


def cube(width, limits=()):
    return doe.Space([doe.Continuous(f"x{index}", 0, 1) for index in range(width)], limits)


def export(header, row, path, count):
    values = np.column_stack([np.arange(count), 1 + 1e-3 * RNG.normal(size=(count, 12))])
    np.savetxt(path, values, row, header=header, comments="")
    return partial(cfd.read_export, path)


fluent = partial(export, '("Iteration" "' + '" "'.join(NAMES) + '")', "%.9g")
openfoam = partial(export, "# Time forces(pressure viscous) moments(pressure viscous)", "%g" + " (%e %e %e)" * 4)
csv = partial(export, ",".join(["Iteration", *NAMES]), "%g" + ",%.9g" * 12)
labels = "".join(f",P{index} - {name}" for index, name in enumerate(NAMES))
workbench = partial(export, f"# {labels}\nName" + "".join(f",P{index}" for index in range(12)), "DP %g" + ",%.9g" * 12)


def folder(path, count):
    for case in range(count):
        (path / f"run_{case}").mkdir(parents=True)
        fluent(path / f"run_{case}/monitors.out", 500)
    return partial(cfd.read_dataset, path)


def by_hand(path, count):
    study = turbostudy.Study(
        variables={name: {"low": 0, "high": 1} for name in NAMES},
        evaluator={"kind": "manual"},
        design={"runs": count},
        surrogate={"responses": []},
    )
    return lambda: turbostudy.tell(study, turbostudy.ask(study, path).assign(y=RNG.random(count)), path)


def anova(path, count):
    factors = doe.full_factorial_design(cube(5)).replicated(count // 243).points
    return partial(doe.anova, factors, RNG.random(len(factors)))


def indices(method):
    return lambda path, width: partial(method, lambda designs: designs.to_numpy().sum(axis=1) ** 2, cube(width))


LIMITED = cube(10, parse_limits("x0 + x1 <= 1"))
CASES = {
    "Hypercube under a limit, runs": (200, lambda path, runs: partial(doe.hypercube_design, LIMITED, runs, seed=0)),
    "Three-level array, factors": (20, lambda path, count: partial(doe.orthogonal_array, [3] * count)),
    "Fraction, factors": (20, lambda path, count: partial(doe.fractional_factorial, count)),
    "D-optimal quadratic in 8 variables, runs": (60, lambda path, runs: partial(doe.d_optimal_design, cube(8), runs)),
    "Sobol indices, variables": (20, indices(doe.sobol_indices)),
    "Morris effects, variables": (20, indices(doe.morris_indices)),
    "ANOVA, runs": (486, anova),
    "Fluent report, rows": (20_000, fluent),
    "OpenFOAM forces, rows": (20_000, openfoam),
    "CSV history, rows": (20_000, csv),
    "Workbench log, rows": (500, workbench),
    "Folder of histories, cases": (30, folder),
    "Ask, tell and report, runs": (200, by_hand),
}

if __name__ == "__main__":
    for name, (usual, prepare) in CASES.items():
        seconds = []
        for size in (usual // 2 + 15, usual, 10 * usual):  # the first pays for imports
            with tempfile.TemporaryDirectory() as scratch:
                job = prepare(Path(scratch, "data"), size)
                start = time.process_time()
                job()
                seconds.append(time.process_time() - start)
        print(f"| {name} | {usual:,} | {seconds[1]:.2g} s | {seconds[2]:.2g} s |", flush=True)
