"""Training closures with machines held out, and scoring them on blade elements."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint
from turbostudy.physics.compressor.closure import Closure
from turbostudy.physics.compressor.element_tables import MOST_ELEMENTS, ElementData
from turbostudy.physics.compressor.machine import Machine
from turbostudy.physics.compressor.machine_file import SHIPPED, load_machine, shipped_machines
from turbostudy.physics.compressor.training import TrainingData, train_corrected
lazy from turbostudy.physics.compressor.learned import train_learned

TRAINABLE = ("corrected", "svr", "gpr")
TRIALS = 100


@cache
def _shipped() -> list[Machine]:
    return [load_machine(SHIPPED / name) for name in shipped_machines()]


@cache
def shipped_data() -> TrainingData:
    return TrainingData.of(_shipped())


def related_families(machine: Machine) -> set[str]:
    """The shipped families that a fair test of `machine` must leave out: those with its first rotor, or nearly."""

    def marks(each: Machine) -> Floats:
        """In units within which two rotors count as one design."""
        row = next(row for row in each.rows if row.rotor)
        middle = [np.interp(0.5, row.span, angles) for angles in (row.metal_in, row.metal_out)]
        return np.array([*np.log(row.leading[[0, -1], 1]) / 0.02, np.log(row.blades) / 0.06, *np.divide(middle, 2.5)])

    alike = {each.family for each in _shipped() if np.abs(marks(each) - marks(machine)).max() < 1}
    return alike | ({machine.family} & {each.family for each in _shipped()})


def train(name: str, data: TrainingData, trials: int = TRIALS) -> Closure:
    """`name` is one of `TRAINABLE`. Only "corrected" learns from speed lines, and only the others take `trials`."""
    if name not in TRAINABLE:
        raise InputError(f"the closure '{name}' cannot be trained; {hint(name, TRAINABLE)}")
    if len(data.elements) > MOST_ELEMENTS:
        raise InputError(f"there are {len(data.elements):,} blade elements in all; keep up to {MOST_ELEMENTS:,}")
    if name == "corrected":
        return train_corrected(data)

    return train_learned(data.elements, name, trials)


def element_errors(data: ElementData, predictions: Mapping[str, Floats]) -> pd.DataFrame:
    """The rms errors of each (elements, 2) prediction: a line a blade row and one for all, by target and name."""
    squares = {
        (target, name): (values[:, column] - data.measured[:, column]) ** 2
        for column, target in enumerate(("deviation (deg)", "loss"))
        for name, values in predictions.items()
    }
    table = pd.DataFrame(squares)
    means = table.groupby(data.row, sort=False).mean()
    means.loc["All"] = table.mean()
    return np.sqrt(means)
