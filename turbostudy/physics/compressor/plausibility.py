"""Refusing tables that each read well but cannot be one compressor, since they would give a wrong map.

The limits are wide: they catch a slip of unit, sign or origin, and let any real machine through.
"""

from itertools import pairwise

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.compressor.machine import Machine, Row

_TIP_SPEEDS = (5.0, 750.0)  # m/s
_WALLS = {"hub": (0, -1), "casing": (-1, 1)}  # the section at each, and which way is outwards
_NOTABLE_GAP = 0.08
_MOST_OVERLAP, _MOST_GAP = 0.4, 0.8  # of a blade with a wall, and between them, in blade heights


def check_machine(machine: Machine) -> None:
    """Of a machine that was read from tables, which the messages name."""
    for row in machine.rows:
        for wall in _WALLS:
            _check_wall(machine, row, wall)
    for ahead, row in pairwise(machine.rows):
        behind, front = ahead.trailing[[0, -1], 1], row.leading[[0, -1], 1]
        if not (0.5 < front[1] / behind[1] < 2 and 0.2 < np.ptp(front) / np.ptp(behind) < 5):
            raise InputError(
                f"{machine.tables[f'geometry of {row.name}']}: its radii, {front[0]:.4g} to {front[1]:.4g} m, do not "
                f"follow on from those of {ahead.name}, {behind[0]:.4g} to {behind[1]:.4g} m; check their units"
            )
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


def _gaps(machine: Machine, row: Row, name: str) -> Floats:
    """From the row's end to the wall, in blade heights, at each edge that the wall's table reaches.

    A table may end short of the later rows, but it is taken to reach the first.
    """
    wall, (end, outwards) = getattr(machine, name), _WALLS[name]
    edges = [e for e in (row.leading, row.trailing) if row is machine.rows[0] or wall[0, 0] <= e[end, 0] <= wall[-1, 0]]
    return np.array([outwards * (np.interp(e[end, 0], *wall.T) - e[end, 1]) / (e[-1, 1] - e[0, 1]) for e in edges])


def loose_ends(machine: Machine) -> list[str]:
    """Where a blade's table and a wall's disagree: rightly if the sections stop short, or else by a slip."""
    gaps = {(row.name, wall): abs(_gaps(machine, row, wall)).max(initial=0) for row in machine.rows for wall in _WALLS}
    return [f"{row} at the {wall} ({gap:.0%} of its span)" for (row, wall), gap in gaps.items() if gap > _NOTABLE_GAP]


def _check_wall(machine: Machine, row: Row, name: str) -> None:
    gaps, wall, end = _gaps(machine, row, name), getattr(machine, name), _WALLS[name][0]
    if len(gaps) and (gaps.max() < -_MOST_OVERLAP or gaps.min() > _MOST_GAP):
        z, radius = row.leading[end]
        raise InputError(
            f"{machine.tables.get(name) or machine.tables['walls']}: at z = {z:.4g} m the {name}'s radius is "
            f"{np.interp(z, *wall.T):.4g} m, but {row.name} ends at {radius:.4g} m; check that hub and casing are not "
            "exchanged, that the units are right, and that the sections run from hub to tip"
        )
