"""Reading a blade row, or a wall, from a table."""

from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.cascade.sections import transition_from_stagger
from turbostudy.physics.columns import first_known, has, optional, refuse_lookalikes, refuse_radians, required
from turbostudy.physics.compressor.machine import USUAL_EDGE, Row
from turbostudy.tables import Table, read_table

MOST_SECTIONS = 500
LONGEST = 20.0  # metres
_ZERO = -1e-12  # as a lower limit, it lets 0 in
_ANGLE_SLACK = 15.0  # degrees by which a row's stagger or transition angle may lie outside its metal angles


def usual_transition(stagger: Floats, solidity: Floats) -> Floats:
    """Where a multiple-circular-arc blade's two arcs are taken to meet: at the foot of the passage shock."""
    return np.clip(np.sin(np.radians(np.abs(stagger))) / solidity, 0.35, 0.65)


def metal_angles(table: Table, rotor: bool) -> tuple[Floats, Floats]:
    """At inlet and exit. Those that no compressor's row has are refused, as they come from another convention."""
    angles = {name: required(table, name, -85, 85) for name in ("metal_in_deg", "metal_out_deg")}
    refuse_radians(table, angles)
    metal_in, metal_out = angles.values()
    if rotor and (metal_in.mean() <= 0 or metal_in.mean() < metal_out.mean() - 2):
        raise InputError(
            f"{table.path}: the metal angles average {metal_in.mean():.1f}° at inlet and {metal_out.mean():.1f}° at "
            "exit, but a rotor's inlet angle is positive and the larger; measure from the meridional direction, "
            "positive against rotation"
        )
    return metal_in, metal_out


def read_wall(path: Path, z: str = "z_m", r: str = "r_m") -> Floats:
    table = read_table(path)
    points = np.column_stack([required(table, z, -5 * LONGEST, 5 * LONGEST), required(table, r, _ZERO, LONGEST)])
    return points[np.argsort(points[:, 0], kind="stable")]


def read_row(path: Path, name: str, rotor: bool, blades: int | None = None, **options: Any) -> Row:
    """`options` are fields of `Row`. Sections may come in any order."""
    table = read_table(path)
    if not 2 <= len(table) <= MOST_SECTIONS:
        raise InputError(f"{path}: has {len(table)} sections; give from 2 to {MOST_SECTIONS}, hub and tip among them")
    leading, trailing = (
        np.column_stack([required(table, f"z_{edge}_m"), required(table, f"r_{edge}_m", 0, LONGEST)])
        for edge in ("le", "te")
    )
    refuse_lookalikes(table, ["stagger_deg", "metal_transition_deg", "front_camber_deg"])
    metal_in, metal_out = metal_angles(table, rotor)
    chord, blades = required(table, "chord_m", 0, LONGEST), blades or _count(table)
    _check_edges(table, leading, trailing, chord, (metal_in + metal_out) / 2)
    solidity = blades * chord / (np.pi * (leading[:, 1] + trailing[:, 1]))
    axial = leading[:, 0], trailing[:, 0]
    columns = {"leading": leading, "trailing": trailing, "metal_in": metal_in, "metal_out": metal_out, "chord": chord}
    columns |= _thicknesses(table, chord) | _arcs(table, axial, metal_in, metal_out, chord, solidity)
    order = np.argsort(leading[:, 1])
    if (crossed := np.minimum(np.diff(leading[order, 1]), np.diff(trailing[order, 1])) <= 0).any():
        pair = sorted(table.lines[index] for index in order[crossed.argmax() :][:2])
        raise InputError(
            f"{path}, rows {pair[0]} and {pair[1]}: the sections meet or cross; r_le_m and r_te_m must both "
            "rise from hub to tip"
        )
    options |= {key: values[order] for key, values in columns.items()}
    return Row(name, rotor, blades, **options)


def _check_edges(table: Table, leading: Floats, trailing: Floats, chord: Floats, mean_angle: Floats) -> None:
    length = np.hypot(*(trailing - leading).T)
    for line, fits in zip(table.lines, (trailing[:, 0] > leading[:, 0]) & (length < 1.25 * chord), strict=True):
        if not fits:
            raise InputError(
                f"{table.path}, row {line}: z_te_m must be above z_le_m, and the edges no further apart than chord_m; "
                "check them, and the units in their headers"
            )
    if (ratio := np.median(chord * np.cos(np.radians(mean_angle)) / length)) > 1.8:
        raise InputError(
            f"{table.path}: chord_m is {ratio:.2g} times what the edges and the metal angles imply; check its unit, "
            "and that the angles are from the meridional direction"
        )


def _thicknesses(table: Table, chord: Floats) -> dict[str, Floats]:
    """Over the chord."""
    if has(table, "t_max_m") and np.isnan(optional(table, "tmax_over_c")).any():
        thickness: Floats = required(table, "t_max_m", 0, float(chord.min()) / 2) / chord
    else:
        thickness = required(table, "tmax_over_c", 0, 0.5)
    nose, tail, radius = (
        optional(table, name, _ZERO, float(chord.max()) / 4) for name in ("t_le_m", "t_te_m", "edge_radius_m")
    )
    return {"thickness": thickness} | {
        name: np.minimum(first_known(given / chord, 2 * radius / chord, USUAL_EDGE), thickness)
        for name, given in (("leading_edge", nose), ("trailing_edge", tail))
    }


def inner_angle(table: Table, name: str, metal_in: Floats, metal_out: Floats) -> Floats:
    """An optional angle of the camber line between its ends."""
    angle = optional(table, name, -89, 89)
    outside = np.maximum(np.minimum(metal_in, metal_out) - angle, angle - np.maximum(metal_in, metal_out))
    if 2 * (outside > _ANGLE_SLACK).sum() > np.isfinite(angle).sum():
        raise InputError(
            f"{table.path}, row {table.lines[np.nanargmax(outside)]}: {name} is {angle[np.nanargmax(outside)]:.4g}°, "
            "far outside the two metal angles; give it in degrees, signed as they are"
        )
    return angle


def _arcs(
    table: Table, axial: tuple[Floats, Floats], metal_in: Floats, metal_out: Floats, chord: Floats, solidity: Floats
) -> dict[str, Floats]:
    """Where the camber line's two arcs meet and where the blade is thickest, from whichever columns tell."""

    def along_axis(name: str) -> Floats:
        fraction = (optional(table, name) - axial[0]) / (axial[1] - axial[0])
        return np.where((fraction > 0) & (fraction < 1), fraction, np.nan)

    stagger = first_known(inner_angle(table, "stagger_deg", metal_in, metal_out), (metal_in + metal_out) / 2)
    usual = usual_transition(stagger, solidity)
    given = first_known(
        inner_angle(table, "metal_transition_deg", metal_in, metal_out),
        metal_in - optional(table, "front_camber_deg", -85, 85),
    )
    transition = first_known(given, transition_from_stagger(metal_in, metal_out, stagger, usual))
    front, rear = (np.cos(np.radians(transition + metal) / 2) for metal in (metal_in, metal_out))
    ahead = along_axis("z_transition_m")
    joint = first_known(
        ahead / front / (ahead / front + (1 - ahead) / rear), optional(table, "front_chord_m") / chord, usual
    )
    joint = np.clip(np.where(np.isfinite(given), joint, usual), 0.05, 0.95)
    reach = along_axis("z_tmax_m") * (joint * front + (1 - joint) * rear)
    peak = np.where(reach < joint * front, reach / front, joint + (reach - joint * front) / rear)
    return {
        "transition_angle": transition,
        "transition_position": joint,
        "thickness_position": np.clip(first_known(peak, optional(table, "tmax_pos_frac", 0, 1), 0.5), 0.1, 0.9),
    }


def _count(table: Table) -> int:
    counts = {value for value in table.numbers("n_blades").tolist() if np.isfinite(value)}
    if len(counts) != 1 or min(counts) < 2 or min(counts) % 1:
        raise InputError(f"{table.path}: n_blades holds {sorted(counts)}; give one whole number, at least 2")
    return int(counts.pop())
