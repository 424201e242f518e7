"""A table of cascade tests, and a model corrected by it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.physics.cascade import parameters
from turbostudy.physics.cascade.correction import Correction, Prediction, held_out
from turbostudy.physics.cascade.model import Cascade
from turbostudy.tables import Table, read_table
from turbostudy.units import convert

MOST_POINTS = 3000


def learn(model: Cascade, path: Path, constants: Mapping[str, Any]) -> tuple[Cascade, str]:
    """The corrected model, and a sentence on how well it does on tests that it has not seen.

    The table has `exit_angle`, `loss` and any of the model's parameters; `constants` fill in the rest.
    """
    table = read_table(path)
    if len(table) > MOST_POINTS:
        raise InputError(f"{path}: has {len(table)} rows; keep {MOST_POINTS} at most")
    known = parameters.of(model.family, tabulated=model.shape is not None)
    columns = {name: _column(table, name, each.unit) for name, each in known.items() if name in table}
    exit_angle, loss = _column(table, "exit_angle", "deg"), _column(table, "loss", "")
    with located(path):
        parameters.refuse_rivals(columns)
        if not {"inlet_angle", "incidence"} & columns.keys():
            raise InputError("has no column inlet_angle or incidence; add one")
    fixed = {name: value for name, value in constants.items() if name != "inlet_angle"}
    fixed = {name: value for name, value in fixed.items() if name != "exit_mach" or "mach" not in columns}
    predictions, solved = [], []
    for row, line in enumerate(table.lines):
        values = fixed | {name: float(column[row]) for name, column in columns.items()}
        with located(f"{path}, row {line}"):
            for name in columns:
                known[name].check(name, values[name])
            if not (0 < loss[row] < 1 and abs(exit_angle[row]) < 90):
                raise InputError(
                    f"has loss {loss[row]:.4g} and exit_angle {exit_angle[row]:.4g}; give a loss between 0 and 1, "
                    "and an angle from the axis"
                )
        try:
            section, inflow = model.build(values)
            predictions.append(Prediction(section, inflow, model.predict(section, inflow)))
            solved.append(row)
        except RunFailed:
            pass  # counted in the sentence
    measured = exit_angle[solved], loss[solved]
    with located(path):
        correction = Correction().fit(predictions, *measured)
    shapes = [(each.section.metal_in - each.section.metal_out, each.section.solidity) for each in predictions]
    cascades = np.unique(np.round(shapes, 3), axis=0, return_inverse=True)[1].ravel()
    several = cascades.max() > 0
    plain = np.array([(each.performance.exit_angle, each.performance.loss) for each in predictions]).T
    before, after = (
        np.sqrt(np.mean((np.array(each) - measured) ** 2, axis=1))
        for each in (plain, held_out(predictions, *measured, cascades if several else None))
    )
    account = (
        f"They are corrected by {len(solved)} of the {len(table)} points in {path.name}. On "
        f"{'cascades' if several else 'points'} held out, that takes the rms error from {before[0]:.2f}° to "
        f"{after[0]:.2f}° in exit angle, and from {before[1]:.4f} to {after[1]:.4f} in loss."
    )
    return replace(model, correction=correction), account


def _column(table: Table, name: str, unit: str) -> Floats:
    values = table.numbers(name)
    with located(f"{table.path}, column {name}"):
        return convert(values, table.unit(name) or unit, unit)
