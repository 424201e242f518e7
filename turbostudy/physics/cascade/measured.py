"""A table of cascade tests, and a model corrected by it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.physics.cascade import parameters
from turbostudy.physics.cascade.correction import Correction, Prediction, held_out
from turbostudy.physics.cascade.model import Cascade
from turbostudy.physics.columns import filled, refuse_lookalikes, refuse_radians, required
from turbostudy.tables import Table, read_table

MOST_POINTS = 3000
_MOST_OUTSIDE = 0.2  # of the rows; more than this outside the range is a slip of unit or sign
_MOST_GAP = 12.0  # degrees


def learn(model: Cascade, path: Path, constants: Mapping[str, Any]) -> tuple[Cascade, str]:
    """The corrected model, and a sentence on how well it does on tests that it has not seen.

    The table has `exit_angle`, `loss` and any of the model's parameters; `constants` fill in the rest.
    """
    table = filled(read_table(path), "exit_angle", "loss")
    if len(table) > MOST_POINTS:
        raise InputError(f"{path}: has {len(table):,} rows; keep {MOST_POINTS:,} at most")
    exit_angle, loss = required(table, "exit_angle", -90, 90, unit="deg"), required(table, "loss", 0, 1)
    predictions, solved = [], []
    for row, values in _tests(model, table, constants, exit_angle).items():
        with suppress(RunFailed):  # counted in the sentence
            section, inflow = model.build(values)
            predictions.append(Prediction(section, inflow, model.predict(section, inflow)))
            solved.append(row)
    measured = exit_angle[solved], loss[solved]
    plain = np.array([(each.performance.exit_angle, each.performance.loss) for each in predictions]).reshape(-1, 2).T
    if solved and (gap := np.median(abs(measured[0] - plain[0]))) > _MOST_GAP:
        raise InputError(
            f"{path}: exit_angle is typically {gap:.0f}° from the model's, too far for a correction; give it from the "
            "axis, signed so that camber is positive, and describe the tested blades in columns or constants"
        )
    with located(path):
        correction = Correction().fit(predictions, *measured)
    shapes = [(each.section.metal_in - each.section.metal_out, each.section.solidity) for each in predictions]
    cascades = np.unique(np.round(shapes, 3), axis=0, return_inverse=True)[1].ravel()
    several = cascades.max() > 0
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


def _tests(model: Cascade, table: Table, constants: Mapping[str, Any], exit_angle: Floats) -> dict[int, dict[str, Any]]:
    """The parameters of each row, but for any few that lie outside the models' range."""
    known = parameters.of(model.family, tabulated=model.shape is not None)
    refuse_lookalikes(table, [name for name in known if name not in constants])
    columns = {name: required(table, name, unit=each.unit) for name, each in known.items() if name in table}
    with located(table.path):
        parameters.refuse_rivals(columns)
        if not (inlet := {"inlet_angle", "incidence"} & columns.keys()):
            raise InputError("has no column inlet_angle or incidence; add one")
    if len(table):
        refuse_radians(table, {"exit_angle": exit_angle} | {name: columns[name] for name in inlet})
    superseded = ("inlet_angle", "exit_mach" if "mach" in columns else "")
    fixed = {name: value for name, value in constants.items() if name not in superseded}
    tests, faults = {}, []
    for row, line in enumerate(table.lines):
        values = {name: float(column[row]) for name, column in columns.items()}
        try:
            for name, value in values.items():
                known[name].check(name, value)
            tests[row] = fixed | values
        except InputError as error:
            faults.append(f"{table.path}, row {line}: {error}")
    if len(faults) > _MOST_OUTSIDE * len(table):
        raise InputError(faults[0])
    return tests
