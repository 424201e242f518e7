"""Checks on a model's options."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from turbostudy.errors import InputError, hint


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool) and bool(np.isfinite(value))


def require_option(name: str, value: Any, known: Iterable[str]) -> None:
    if value not in list(known):
        raise InputError(f"{name} = {value!r} is not known; {hint(value, known)}")


def require_positive(**options: Any) -> None:
    """Each option is a number above zero, or None to have it tuned."""
    for name, value in options.items():
        if value is not None and not (_is_number(value) and value > 0):
            raise InputError(f"{name} = {value!r} must be a number above 0")


def require_not_negative(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and not (_is_number(value) and value >= 0):
            raise InputError(f"{name} = {value!r} must be a number, 0 or more")


def require_flags(**options: Any) -> None:
    for name, value in options.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} = {value!r} must be true or false")


def require_count(name: str, value: Any, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} = {value!r} must be a whole number from {least} to {most:,}")
