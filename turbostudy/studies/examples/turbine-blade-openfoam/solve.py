"""Mesh one blade and solve it with simpleFoam. Run it in a copy of case/ that also holds inputs.json.

Lengths are in chords and the axial velocity is 1. It writes results.json, and convergence.csv for the way there.
"""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

from turbostudy.errors import RunFailed
from turbostudy.physics.cascade import TurbineSection
from turbostudy.physics.cascade.foam_case import MixedOut, mixed_out, starting_fields, write_poly_mesh
from turbostudy.physics.cascade.mesh import Mesh, passage_mesh
from turbostudy.physics.cascade.outline import area

DEBIAN_FOLDER = Path("/usr/share/openfoam")
STOPS = (225, 350, 600, 1200)  # iterations at which to see whether it has converged
MOST_DRIFT = 0.001  # of the loss, over the last 50 iterations
MOST_IMBALANCE = 1e-5


def simple_foam(case: Path) -> None:
    environment = dict(os.environ)
    if DEBIAN_FOLDER.is_dir() and Path(shutil.which("simpleFoam") or "").resolve().parent == Path("/usr/bin"):
        environment.setdefault("WM_PROJECT_DIR", str(DEBIAN_FOLDER))
    with (case / "log.simpleFoam").open("a") as log:
        if subprocess.run(["simpleFoam"], cwd=case, env=environment, stdout=log, stderr=log, check=False).returncode:
            raise RunFailed("simpleFoam stopped with an error; see log.simpleFoam")


def collect(case: Path, mesh: Mesh) -> dict[int, MixedOut]:
    """The result at each iteration that was written. Only the last fields are kept."""
    times = sorted(int(each.name) for each in case.iterdir() if each.name.isdigit())[1:]
    history = {time: mixed_out(mesh, case / str(time)) for time in times}
    for time in times[:-1]:
        shutil.rmtree(case / str(time))
    return history


def solve(case: Path, inlet_angle: float, reynolds: float, refinement: float = 1.0, **shape: float) -> dict[str, float]:
    section = TurbineSection(**shape)
    outline = section.outline(201)
    mesh = passage_mesh(outline, 1 / section.solidity, first_layer=100 / reynolds, refinement=refinement)
    write_poly_mesh(mesh, case)
    (case / "start").write_text(starting_fields(mesh, inlet_angle, section.metal_out))
    viscosity = 1 / (section.throat_opening * reynolds)  # the exit speed is close to pitch over throat
    inflow = f"velocity (1 {math.tan(math.radians(inlet_angle))} 0);\nviscosity {viscosity};\n"
    inflow += f"eddyViscosity {5 * viscosity};\n"
    history: dict[int, MixedOut] = {}
    for stop in STOPS:
        (case / "inflow").write_text(f"{inflow}iterations {stop};\n")
        simple_foam(case)
        history |= collect(case, mesh)
        rows = [("iteration", *MixedOut._fields), *((time, *each) for time, each in history.items())]
        (case / "convergence.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        last = history[stop]
        drift = max(abs(each.loss / last.loss - 1) for time, each in history.items() if time >= stop - 50)
        if drift < MOST_DRIFT and last.mass_imbalance < MOST_IMBALANCE and last.loss > 0:
            return last._asdict() | {"area": area(outline), "drift": drift, "iterations": stop, "cells": mesh.cells}
    raise RunFailed(
        f"not converged: loss {last.loss:.3g} moves by {drift:.1%}, mass is out by {last.mass_imbalance:.1e}"
    )


if __name__ == "__main__":
    try:
        results = solve(Path(), **json.loads(Path("inputs.json").read_text()))
    except RunFailed as failure:
        sys.exit(str(failure))
    Path("results.json").write_text(json.dumps(results, indent=2))
