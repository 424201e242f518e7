"""Design mode: from the swirl behind each row to the blades that give it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from turbostudy.errors import InputError
from turbostudy.physics.compressor.iteration import Iteration, NotConverged, Target
from turbostudy.physics.compressor.machine import Machine, Row
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.compressor.solver import Compressor

_MOST_PASSES = 60
_SETTLED = 0.01  # degrees


def design_blades(
    compressor: Compressor, mass_flow: float, swirl: Mapping[str, Any], incidence: float = 0.0
) -> tuple[Machine, OperatingPoint]:
    """A machine with new metal angles, and its flow at 100 % speed and `mass_flow`.

    `swirl` gives rVθ, in m²/s and positive with rotation, behind every row: a number, or values evenly spaced over
    the streamlines from hub to casing. Each section is set `incidence` degrees above its reference incidence, and
    cambered for the closure's deviation. Edges, chords and thicknesses stay; there is a section a streamline.
    """
    machine, lines = compressor.machine, len(compressor.fractions)
    for name in swirl:
        machine.row(name)
    if missing := [row.name for row in machine.rows if row.name not in swirl]:
        raise InputError(f"swirl is missing for '{missing[0]}'; give rVθ behind every row, 0 for axial flow")
    profiles = [np.atleast_1d(np.asarray(swirl[row.name], float)) for row in machine.rows]
    if not (0 < mass_flow < np.inf and all(len(each) and np.isfinite(each).all() for each in profiles)):
        raise InputError("mass_flow must be above 0, and every swirl a finite number")
    wanted = [np.interp(np.linspace(0, 1, lines), np.linspace(0, 1, len(each)), each) for each in profiles]
    machine = machine.set_for(machine.rpm)
    state = None
    for _ in range(_MOST_PASSES):
        solver = Compressor(machine, compressor.closure, streamlines=lines, duct_stations=compressor.duct_stations)
        iteration = solver.iteration(machine.rpm)
        iteration.swirl[:] = wanted
        iteration.converge(Target("flow", mass_flow), iteration.guess(mass_flow, mass_flow) if state is None else state)
        state, e = iteration.state.vector, iteration.elements
        inlet = e["beta1"] - e["incidence_ref"] - incidence - e["metal_in"]
        outlet = e["beta2"] - iteration.state.closure[..., 0] - e["metal_out"]
        if max(abs(inlet).max(), abs(outlet).max()) < _SETTLED:
            if iteration.load.max() > 0:
                row = machine.rows[iteration.load.argmax()].name
                raise NotConverged(
                    f"the throat of {row} cannot pass {mass_flow:g} kg/s; raise the incidence or thin it"
                )
            return machine, OperatingPoint.of(iteration)
        rows = (_recut(row, iteration, k, inlet[k], outlet[k]) for k, row in enumerate(machine.rows))
        machine = replace(machine, rows=tuple(rows))
    raise NotConverged(f"the angles of {machine.rows[abs(outlet).max(axis=1).argmax()].name} do not settle")


def _recut(row: Row, solved: Iteration, k: int, inlet: Any, outlet: Any) -> Row:
    """The row with a section on each streamline, and these degrees added to its angles."""
    edge = solved.grid.rows["edge"][k]
    ahead, behind = solved.nodes[edge - 1], solved.nodes[edge]
    kept = ("chord", "thickness", "leading_edge", "trailing_edge", "transition_position", "thickness_position")
    radius = (ahead["r"] + behind["r"]) / 2
    fields: dict[str, Any] = {name: np.interp(radius, row.radius, getattr(row, name)) for name in kept}
    metal_in = np.interp(ahead["r"], row.leading[:, 1], row.metal_in) + row.sign * inlet
    metal_out = np.interp(behind["r"], row.trailing[:, 1], row.metal_out) + row.sign * outlet
    joint = fields["transition_position"]
    bow = row.transition_angle - row.metal_in - row.transition_position * (row.metal_out - row.metal_in)
    return replace(
        row,
        leading=np.column_stack([ahead["z"], ahead["r"]]),
        trailing=np.column_stack([behind["z"], behind["r"]]),
        metal_in=metal_in,
        metal_out=metal_out,
        transition_angle=metal_in + joint * (metal_out - metal_in) + np.interp(radius, row.radius, bow),
        **fields,
    )
