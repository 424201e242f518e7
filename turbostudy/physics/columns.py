"""Physical quantities from the columns of a user's table, in whatever unit the table states.

A column is asked for by a name that ends in the model's unit, such as `chord_m`. The table may have that header, or
`chord_mm`, `chord [in]`, or `chord` over a row of units.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, listing, located
from turbostudy.tables import Table
from turbostudy.units import convert

# The endings that stand for each other in a header, with their units. The first is the model's.
_ENDINGS = (
    {"_m": "m", "_cm": "cm", "_mm": "mm", "_in": "in", "_ft": "ft"},
    {"_deg": "deg", "_rad": "rad"},
    {"_kg_s": "kg/s", "_lb_s": "lb/s", "_lbm_s": "lb/s"},
    {"_m_s": "m/s", "_ft_s": "ft/s"},
    {"_K": "K", "_R": "degR"},
    {"_Pa": "Pa", "_kPa": "kPa", "_bar": "bar", "_psi": "psi", "_psia": "psi"},
)
_RIGHT_ANGLE = 1.6  # in radians, rounded up


def _headers(name: str, unit: str) -> dict[str, str]:
    """The headers that may give `name`, its own first, each with the unit that it implies: "" if none."""
    for endings in _ENDINGS:
        if name.endswith(own := next(iter(endings))):
            stem = name.removesuffix(own)
            return {stem + ending: each for ending, each in endings.items()} | {stem: "deg" if own == "_deg" else ""}
    return {name: "rpm" if name == "rpm" else "%" if "_pct" in name else unit}


def has(table: Table, name: str) -> bool:
    return any(header in table for header in _headers(name, ""))


def _read(table: Table, name: str, unit: str) -> tuple[str, Floats, str]:
    """The header that gives `name`, its values in the model's unit, and that unit."""
    headers = _headers(name, unit)
    header, wanted = next((each for each in headers if each in table), None), headers[name]
    if header is None:
        others = filter(None, table.header)
        raise InputError(f"{table.path}: has no column '{name}'; add it, or rename one of {listing(others, 30)}")
    values, stated, implied = table.numbers(header), table.unit(header).strip("-–"), headers[header]
    if not wanted or wanted == "%":
        return header, values / 100 if stated == "%" and not wanted else values, ""
    with located(f"{table.path}, column '{header}'"):
        if not (stated or implied):
            raise InputError(f"states no unit; head it as '{name}' or '{header} [{wanted}]', with the unit that it has")
        if stated and header in list(headers)[:-1]:  # it ends in a unit already
            _refuse_second_unit(stated, implied)
            stated = implied
        return header, convert(values, stated or implied, wanted), wanted


def _refuse_second_unit(stated: str, implied: str) -> None:
    factor = 1.0
    with suppress(InputError):  # a remark, such as (corrected)
        factor = convert(1.0, stated, implied)
    if not np.isclose(factor, 1):
        raise InputError(f"is in {implied} by its name, but is marked '{stated}'; keep the one that is true")


def required(table: Table, name: str, low: float = -np.inf, high: float = np.inf, *, unit: str = "") -> Floats:
    """A column in which every cell is a number strictly between the limits. `unit` is for a name that ends in none."""
    header, values, unit = _read(table, name, unit)
    for index in np.flatnonzero(~((low < values) & (values < high)))[:1]:
        limits = [f" {word} {round(at, 6) + 0:g}" for word, at in (("above", low), ("below", high)) if np.isfinite(at)]
        rule = " and".join(limits) + (f" {unit}" if limits and unit else "")
        raise InputError(
            f"{table.path}, row {table.lines[index]}, column '{header}': '{table.texts(header)[index]}' must be a "
            f"number{rule}; correct it{', or the unit in its header' if unit else ''}"
        )
    return values


def optional(table: Table, name: str, low: float = -np.inf, high: float = np.inf, *, unit: str = "") -> Floats:
    """As `required`, but NaN where a cell is empty or there is no such column."""
    if not has(table, name):
        return np.full(len(table), np.nan)
    values = _read(table, name, unit)[1]
    if not ((low < values) & (values < high) | np.isnan(values)).all():
        required(table.subset(~np.isnan(values)), name, low, high, unit=unit)
    return values


def filled(table: Table, *names: str) -> Table:
    """The rows that have a number in each of these columns."""
    return table.subset(np.isfinite(np.sum([_read(table, name, "")[1] for name in names], axis=0)))


def first_known(*choices: Any) -> Floats:
    """Cell by cell, the first choice that is a number."""
    known = choices[0]
    for choice in choices[1:]:
        known = np.where(np.isfinite(known), known, choice)
    return known


def refuse_lookalikes(table: Table, names: Collection[str]) -> None:
    """A column such as `Stagger angle` or `inlet_mach` must not be passed over as if it were a remark."""
    read = {table.index(header) for name in names for header in _headers(name, "") if header in table}
    for name in (each for each in names if not has(table, each)):
        stem = re.sub("_", "[ _-]?", name.removesuffix("_deg"))
        for index, header in enumerate(table.header):
            if index not in read and re.match(rf"(inlet[ _-])?{stem}(?![a-z])", header, re.IGNORECASE):
                raise InputError(f"{table.path}: if '{header}' is the {name}, head it so; if not, rename or remove it")


def refuse_radians(table: Table, angles: dict[str, Floats]) -> None:
    """Blade and flow angles that are all this small were not written in degrees."""
    if 0 < (largest := np.abs(list(angles.values())).max()) < _RIGHT_ANGLE:
        first = next(iter(angles)).removesuffix("_deg")
        raise InputError(
            f"{table.path}: {' and '.join(angles)} reach only {largest:.3g} degrees, so they seem to be in radians; "
            f"give degrees, or head each as in '{first} [rad]'"
        )
