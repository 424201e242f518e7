"""Unit conversion. pint is given unit names only, through one table of engineers' spellings."""

import re
from functools import cache
from typing import Any, TypeVar

from turbostudy.errors import InputError

Quantity = TypeVar("Quantity")

# Spellings that pint refuses or misreads: to it, Nm is a yarn count and 1/min is radians a minute.
ALIASES = {
    "-": "dimensionless",
    "°": "deg",
    "º": "deg",
    "DEG": "deg",
    "Nm": "N*m",
    "N-m": "N*m",
    "N.m": "N*m",
    "N·m": "N*m",
    "lbf-ft": "lbf*ft",
    "ft-lbf": "lbf*ft",
    "lbf-in": "lbf*in",
    "rev min^-1": "rpm",
    "RPM": "rpm",
    "1/min": "rpm",
    "r/min": "rpm",
    "rev/min": "rpm",
    "Hz": "revolution/second",
    "psia": "psi",
    "C": "degC",
    "F": "degF",
    "kg/m3": "kg/m^3",
    "m2": "m^2",
    "m3/s": "m^3/s",
}


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _unit(name: str) -> Any:
    try:
        if re.match(r"[\d.,]+\s", name):
            raise ValueError(name)
        return _registry().Unit(ALIASES.get(name, name))
    except Exception:  # pint's parser raises many kinds, AssertionError and TokenError among them
        raise InputError(f"'{name}' is not a known unit; write one such as mm, deg, rpm or N*m") from None


def convert(value: Quantity, source: str, target: str) -> Quantity:
    """`value`, a number or an array in `source` units, in `target` units."""
    if source == target:
        return value
    old, new = _unit(source.strip()), _unit(target.strip())
    # Root units keep radians, so that an angle is not taken for a plain ratio.
    if _registry().get_root_units(old)[1] != _registry().get_root_units(new)[1]:
        raise InputError(f"'{source}' cannot be converted to '{target or '-'}'; use a unit of that kind")
    return _registry().convert(value, old, new)
