"""Unit conversion. pint is given unit names only, through one table of engineers' spellings."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

lazy import pint

from turbostudy.errors import InputError

# Spellings that pint refuses or misreads: to it, Nm is a yarn count, cfm a length, mil an angle,
# R the gas constant, and 1/min is radians a minute.
ALIASES = {
    "-": "dimensionless",
    "°": "deg",
    "º": "deg",
    "DEG": "deg",
    "Deg": "deg",
    "MM": "mm",
    "Nm": "N*m",
    "kNm": "kN*m",
    "Nmm": "N*mm",
    "N-m": "N*m",
    "kN-m": "kN*m",
    "N-mm": "N*mm",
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
    "rev/s": "revolution/second",
    "Hz": "revolution/second",
    "psia": "psi",
    "C": "degC",
    "F": "degF",
    "bara": "bar",
    "cfm": "ft^3/min",
    "CFM": "ft^3/min",
    "gpm": "gallon/min",
    "mil": "thou",
    "lbm": "lb",
    "lbm/s": "lb/s",
    "lbm/sec": "lb/s",
    "R": "degR",
}
# pint would work out a leading number, or a tower of powers, as arithmetic.
_NO_NAME = re.compile(r"^[\d.,]+\s|\d{3}|(\^|\*\*)[-+\d\s()]*(\^|\*\*)")


@cache
def _registry() -> Any:

    return pint.UnitRegistry()


@cache
def _unit(name: str) -> Any:
    try:
        if _NO_NAME.search(name):
            raise ValueError(name)
        unit = _registry().Unit(ALIASES.get(name) or re.sub(r"(?<=[a-z])([23])\b", r"^\1", name))  # m3/h
        _registry().get_root_units(unit)
        return unit
    except Exception:  # pint's parser raises many kinds, AssertionError and TokenError among them
        raise InputError(f"'{name}' is not a known unit; write one such as mm, deg, rpm or N*m") from None


def convert[Quantity](value: Quantity, source: str, target: str) -> Quantity:
    """`value`, a number or an array in `source` units, in `target` units."""
    if source == target:
        return value
    old, new = _unit(source.strip()), _unit(target.strip())
    # Root units keep radians, so that an angle is not taken for a plain ratio.
    if _registry().get_root_units(old)[1] == _registry().get_root_units(new)[1]:
        with suppress(TypeError):  # pint's, as between a temperature and a difference of two
            return _registry().convert(value, old, new)
    raise InputError(f"'{source}' cannot be converted to '{target or '-'}'; use a unit of that kind")
