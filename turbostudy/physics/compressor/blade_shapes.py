"""A machine's blades as points in space, for a mesher or CAD."""

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.physics.compressor.grid import build_grid
from turbostudy.physics.compressor.machine import Machine, Row
from turbostudy.physics.geometry import BladeRow


def blade_rows(machine: Machine, points: int = 60) -> list[BladeRow]:
    """With `points` along each side of a section. The walls are those that the solver uses."""
    stations = build_grid(machine).stations
    hub, casing = (np.column_stack([stations[f"z_{wall}"], stations[f"r_{wall}"]]) for wall in ("hub", "tip"))
    return [BladeRow(row.name, row.blades, _sections(row, points), hub, casing) for row in machine.rows]


def _sections(row: Row, points: int) -> Floats:
    """Each is wrapped on its cone, and they are stacked on the middles of their outlines."""
    loops = []
    sense = -1.0 if row.rotor else row.sign
    for section, start, end in zip(row.sections, row.leading, row.trailing, strict=True):
        suction, pressure = section.surfaces(points + 2)
        outline = np.concatenate([suction[1:-1], pressure[-2:0:-1]]) / np.cos(np.radians(section.stagger))
        z, r = (start + outline.real[:, None] * (end - start)).T
        angle = sense * (outline.imag - outline.imag.mean()) * np.hypot(*(end - start)) / r
        loops.append(np.column_stack([r * np.cos(angle), r * np.sin(angle), z]))
    return np.array(loops)
