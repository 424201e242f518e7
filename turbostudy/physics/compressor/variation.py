"""The changes to a machine that a study can make, by name."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turbostudy.errors import RunFailed
from turbostudy.physics.compressor.machine import Machine, Row

_PLACES = ("hub", "mid", "tip")
_SPANWISE = {"inlet_angle": ("deg", 0.0), "exit_angle": ("deg", 0.0), "chord": ("", 1.0)}


class Parameter(NamedTuple):
    unit: str
    default: float


def _prefix(row: Row) -> str:
    return re.sub(r"\W", "_", row.name)


def parameters(machine: Machine) -> dict[str, Parameter]:
    """What `varied` can change in a machine, by name, with units and present values.

    Angles are added to the row's own, and `chord` multiplies. Those that end in hub, mid or tip set a parabola.
    """
    found: dict[str, Parameter] = {}
    for row in machine.rows:
        own = {
            f"{name}{place}": Parameter(*each)
            for name, each in _SPANWISE.items()
            for place in ("", "_hub", "_mid", "_tip")
        }
        own |= {"setting": Parameter("deg", 0.0), "blades": Parameter("", row.blades)}
        own["clearance"] = Parameter("mm", round(1000 * row.clearance, 6))
        found |= {f"{_prefix(row)}_{name}": each for name, each in own.items()}
    return found


def varied(machine: Machine, values: Mapping[str, float]) -> Machine:
    """The machine with these of its `parameters` changed. Raises RunFailed for blades that cannot exist."""
    return replace(machine, rows=tuple(_varied_row(row, values) for row in machine.rows))


def _varied_row(row: Row, values: Mapping[str, float]) -> Row:
    prefix = f"{_prefix(row)}_"
    own = {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
    if not own:
        return row
    x = row.span
    parabolas = np.array([(1 - x) * (1 - 2 * x), 4 * x * (1 - x), x * (2 * x - 1)])
    inlet, outlet, chord = (
        np.array([own.get(f"{name}_{place}", default) for place in _PLACES]) @ parabolas
        for name, (_, default) in _SPANWISE.items()
    )
    inlet += own.get("inlet_angle", 0.0) + own.get("setting", 0.0)
    outlet += own.get("exit_angle", 0.0) + own.get("setting", 0.0)
    chord *= own.get("chord", 1.0)
    blades, clearance = own.get("blades", row.blades), own.get("clearance", 1000 * row.clearance) / 1000
    if blades < 2 or blades % 1 or clearance < 0 or chord.min() <= 0:
        raise RunFailed(
            f"{row.name} needs a whole number of blades, at least 2, a chord above 0 and no negative clearance"
        )
    if max(abs(row.metal_in + inlet).max(), abs(row.metal_out + outlet).max()) >= 85:
        raise RunFailed(f"a metal angle of {row.name} reaches 85 degrees")
    return replace(row.reshaped(inlet=inlet, outlet=outlet, chord=chord), blades=int(blades), clearance=clearance)
