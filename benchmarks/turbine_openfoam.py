"""The turbine-blade-openfoam example through real OpenFOAM. Each step resumes from what FOLDER already holds.

mesh        the baseline on four meshes, beside the built-in models
optimise    the study with and without its cheap fidelity, and the best blades again on a mesh twice as fine
"""

import argparse
import json
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import turbostudy
from turbostudy.physics.cascade import BladeToBlade, Inflow, TurbineSection, correlate
from turbostudy.studies import examples

ANGLES = (35, 45)


def solve(example, **inputs):
    case = example / "single" / "_".join(f"{value:.6g}" for value in inputs.values())
    if not (case / "timed.json").exists():
        shutil.rmtree(case, ignore_errors=True)
        shutil.copytree(example / "case", case)
        (case / "inputs.json").write_text(json.dumps({"reynolds": 5e5} | inputs))
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, example / "solve.py"], cwd=case, check=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
        results = json.loads((case / "results.json").read_text())
        (case / "timed.json").write_text(json.dumps(results | {"cpu_seconds": seconds}))
    return json.loads((case / "timed.json").read_text())


def mesh_study(example):
    rows = {}
    for angle in ANGLES:
        for refinement in (0.7, 1.0, 1.4, 2.0):
            rows[angle, f"mesh × {refinement}"] = solve(example, inlet_angle=angle, refinement=refinement)
        inflow = Inflow(angle, exit_mach=0.1, turbulence=10)
        built_in = {
            "blade-to-blade": BladeToBlade(TurbineSection()).solve(inflow).performance,
            "correlations": correlate(TurbineSection(), inflow),
        }
        rows |= {(angle, name): {"loss": each.loss, "exit_angle": each.exit_angle} for name, each in built_in.items()}
    print(pd.DataFrame(rows).T.to_string(float_format="{:.4g}".format))


def optimise(example, seeds, confirm):
    text = (example / "study.toml").read_text()
    variants = {"with": text, "without": re.sub(r"\n\[coarse\].*?(?=\n\[points)", "", text, flags=re.DOTALL)}
    for seed in seeds:
        for name, variant in variants.items():
            study = example / f"{name}_{seed}.toml"
            study.write_text(variant.replace("seed = 1", f"seed = {seed}"))
            result = turbostudy.run(study)
            runs, best = result.runs, result.front.iloc[0]
            baseline = runs.iloc[0]
            held = (abs(runs["design.exit_angle"] - baseline["design.exit_angle"]) <= 0.3) & (
                abs(runs["design.area"] / baseline["design.area"] - 1) <= 0.02
            )
            gain = 100 * (1 - runs.mean_loss.where(held).cummin().ffill() / baseline.mean_loss)
            print(f"seed {seed}, {name} the cheap fidelity: {len(runs)} designs, {sum(runs.status != 'ok')} failed")
            print("  gain in % by design:", " ".join(f"{each:.1f}" for each in gain))
            shape = {key: float(best[key]) for key in runs.columns if key in TurbineSection.__annotations__}
            print("  best:", {key: round(value, 4) for key, value in shape.items()}, flush=True)
            if confirm:
                old, new = (
                    pd.DataFrame([solve(example, inlet_angle=angle, refinement=2.0, **each) for angle in ANGLES])
                    for each in ({}, shape)
                )
                print(
                    f"  on the fine mesh: gain {1 - new.loss.mean() / old.loss.mean():.1%}, "
                    f"exit angle moved {new.exit_angle[0] - old.exit_angle[0]:.2f}°"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["mesh", "optimise"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--unconfirmed", action="store_true", help="leave out the fine mesh")
    arguments = parser.parse_args()
    folder = examples.copy("turbine-blade-openfoam", arguments.folder.resolve()).parent
    if arguments.step == "mesh":
        mesh_study(folder)
    else:
        optimise(folder, arguments.seeds, not arguments.unconfirmed)
