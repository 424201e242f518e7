"""Reading a blade row, or a wall, from a table."""

from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.cascade.sections import transition_from_stagger
from turbostudy.physics.compressor.machine import USUAL_EDGE, Row
from turbostudy.tables import Table, read_table

MOST_SECTIONS = 500


def required(table: Table, name: str, low: float = -np.inf, high: float = np.inf) -> Floats:
    """A column in which every cell is a number strictly between the limits."""
    values = table.numbers(name)
    for line, text, value in zip(table.lines, table.texts(name), values, strict=True):
        if not low < value < high:
            rule = " and".join(f" {word} {at:g}" for word, at in (("above", low), ("below", high)) if np.isfinite(at))
            raise InputError(f"{table.path}, row {line}, column '{name}': '{text}' must be a number{rule}; correct it")
    return values


def optional(table: Table, name: str) -> Floats:
    return table.numbers(name) if name in table else np.full(len(table), np.nan)


def first_known(*choices: Any) -> Floats:
    """Cell by cell, the first choice that is a number."""
    known = choices[0]
    for choice in choices[1:]:
        known = np.where(np.isfinite(known), known, choice)
    return known


def usual_transition(stagger: Floats, solidity: Floats) -> Floats:
    """Where a multiple-circular-arc blade's two arcs are taken to meet: at the foot of the passage shock."""
    return np.clip(np.sin(np.radians(np.abs(stagger))) / solidity, 0.35, 0.65)


def read_wall(path: Path, z: str = "z_m", r: str = "r_m") -> Floats:
    table = read_table(path)
    points = np.column_stack([required(table, z), required(table, r, -1e-12, 20)])
    return points[np.argsort(points[:, 0], kind="stable")]


def read_row(path: Path, name: str, rotor: bool, **options: Any) -> Row:
    """`options` are fields of `Row`. Sections may come in any order."""
    table = read_table(path)
    if not 2 <= len(table) <= MOST_SECTIONS:
        raise InputError(f"{path}: has {len(table)} sections; give from 2 to {MOST_SECTIONS}")
    leading = np.column_stack([required(table, "z_le_m"), required(table, "r_le_m", 0, 20)])
    trailing = np.column_stack([required(table, "z_te_m"), required(table, "r_te_m", 0, 20)])
    metal_in, metal_out = required(table, "metal_in_deg", -85, 85), required(table, "metal_out_deg", -85, 85)
    chord = required(table, "chord_m", 0, 20)
    blades = options.pop("blades", None) or _count(table)
    if "t_max_m" in table and np.isnan(optional(table, "tmax_over_c")).any():
        thickness: Floats = required(table, "t_max_m", 0, chord.min() / 2) / chord
    else:
        thickness = required(table, "tmax_over_c", 0, 0.5)
    length = np.hypot(*(trailing - leading).T)
    for line, fits in zip(table.lines, (trailing[:, 0] > leading[:, 0]) & (length < 1.25 * chord), strict=True):
        if not fits:
            raise InputError(
                f"{path}, row {line}: z_te_m must be above z_le_m, and the edges no further apart than chord_m; "
                "check that all are in metres"
            )

    def axial(column: str) -> Floats:
        fraction = (optional(table, column) - leading[:, 0]) / (trailing[:, 0] - leading[:, 0])
        return np.where((fraction > 0) & (fraction < 1), fraction, np.nan)

    stagger = first_known(optional(table, "stagger_deg"), (metal_in + metal_out) / 2)
    usual = usual_transition(stagger, blades * chord / (np.pi * (leading[:, 1] + trailing[:, 1])))
    given = first_known(optional(table, "metal_transition_deg"), metal_in - optional(table, "front_camber_deg"))
    transition = first_known(given, transition_from_stagger(metal_in, metal_out, stagger, usual))
    front, rear = (np.cos(np.radians(transition + metal) / 2) for metal in (metal_in, metal_out))
    joint: Floats = axial("z_transition_m") / front
    joint = first_known(
        joint / (joint + (1 - axial("z_transition_m")) / rear), optional(table, "front_chord_m") / chord, usual
    )
    joint = np.clip(np.where(np.isfinite(given), joint, usual), 0.05, 0.95)
    reach = axial("z_tmax_m") * (joint * front + (1 - joint) * rear)
    peak = np.where(reach < joint * front, reach / front, joint + (reach - joint * front) / rear)
    edge = 2 * optional(table, "edge_radius_m") / chord
    columns: dict[str, Any] = {
        "leading": leading,
        "trailing": trailing,
        "metal_in": metal_in,
        "metal_out": metal_out,
        "chord": chord,
        "thickness": thickness,
        "leading_edge": np.clip(first_known(optional(table, "t_le_m") / chord, edge, USUAL_EDGE), 0, thickness),
        "trailing_edge": np.clip(first_known(optional(table, "t_te_m") / chord, edge, USUAL_EDGE), 0, thickness),
        "transition_angle": transition,
        "transition_position": joint,
        "thickness_position": np.clip(first_known(peak, optional(table, "tmax_pos_frac"), 0.5), 0.1, 0.9),
    }
    order = np.argsort(leading[:, 1])
    if (crossed := np.minimum(np.diff(leading[order, 1]), np.diff(trailing[order, 1])) <= 0).any():
        pair = sorted(table.lines[index] for index in order[crossed.argmax() :][:2])
        raise InputError(
            f"{path}, rows {pair[0]} and {pair[1]}: the sections meet or cross; r_le_m and r_te_m must both "
            "rise from hub to tip"
        )
    return Row(name, rotor, blades, **{key: values[order] for key, values in columns.items()}, **options)


def _count(table: Table) -> int:
    counts = {value for value in table.numbers("n_blades").tolist() if np.isfinite(value)}
    if len(counts) != 1 or min(counts) < 2 or min(counts) % 1:
        raise InputError(f"{table.path}: n_blades holds {sorted(counts)}; give one whole number, at least 2")
    return int(counts.pop())
