"""Refusing tables that each read well but cannot be one compressor, since they would give a wrong map.

The limits are wide: they catch a slip of unit, sign or origin, and let any real machine through.
"""

from itertools import pairwise

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.compressor.machine import Machine, Row

_TIP_SPEEDS = (5.0, 750.0)  # m/s
_MOST_OVERLAP, _MOST_GAP = 0.4, 0.8  # of a blade with a wall, and between them, in blade heights


def check_machine(machine: Machine) -> None:
    """Of a machine that was read from tables, which the messages name."""
    for row in machine.rows:
        _check_wall(machine, row, "hub", machine.hub)
        _check_wall(machine, row, "casing", machine.casing)
    for ahead, row in pairwise(machine.rows):
        if ahead.rotor and not row.rotor and np.mean(row.metal_in - row.metal_out) < -5:
            raise InputError(
                f"{machine.tables[f'geometry of {row.name}']}: the metal angles average {row.metal_in.mean():.1f}° at "
                f"inlet and {row.metal_out.mean():.1f}° at exit, but behind a rotor a stator's inlet angle is the "
                "larger; measure from the meridional direction, positive with rotation"
            )
    tip = max(row.leading[-1, 1] for row in machine.rows if row.rotor)
    if not _TIP_SPEEDS[0] < (speed := machine.rpm * np.pi / 30 * tip) < _TIP_SPEEDS[1]:
        raise InputError(
            f"{machine.title}: {machine.rpm:g} rpm and a tip radius of {tip:.4g} m give {speed:.4g} m/s, outside "
            f"{_TIP_SPEEDS[0]:g} to {_TIP_SPEEDS[1]:g}; check the speed and the lengths' unit, and give radii, not "
            "diameters"
        )


def _check_wall(machine: Machine, row: Row, name: str, wall: Floats) -> None:
    end, outwards = (0, -1) if name == "hub" else (-1, 1)
    edges = row.leading, row.trailing
    gaps = [outwards * (np.interp(e[end, 0], *wall.T) - e[end, 1]) / (e[-1, 1] - e[0, 1]) for e in edges]
    # A wall's table may end short of a row, so only the first row is held to the radius at which it ends.
    reaches = row is machine.rows[0] or wall[0, 0] <= row.leading[end, 0] <= wall[-1, 0]
    if reaches and (max(gaps) < -_MOST_OVERLAP or min(gaps) > _MOST_GAP):
        z, radius = row.leading[end]
        raise InputError(
            f"{machine.tables.get(name) or machine.tables['walls']}: at z = {z:.4g} m the {name}'s radius is "
            f"{np.interp(z, *wall.T):.4g} m, but {row.name} ends at {radius:.4g} m; check that hub and casing are not "
            "exchanged, that the units are right, and that the sections run from hub to tip"
        )
