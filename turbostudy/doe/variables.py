"""The kinds of variable. Each maps its own values to and from [0, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError

Value = bool | int | float | str
MAX_LEVELS = 1_000_000


@dataclass(frozen=True)
class Continuous:
    name: str
    low: float
    high: float
    unit: str = ""

    def __post_init__(self) -> None:
        _check_bounds(self.low, self.high)

    def decode(self, unit: Floats) -> Floats:
        return np.clip(self.low * (1 - unit) + self.high * unit, self.low, self.high)

    def encode(self, values: Any) -> Floats:
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)

    def holds(self, values: Any) -> Mask:
        numbers = np.asarray(values, dtype=float)
        return (self.low <= numbers) & (numbers <= self.high)

    def describe(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "unit": self.unit}


@dataclass(frozen=True)
class _Discrete:
    """Values that own equal shares of [0, 1], so that an even design uses each equally often."""

    name: str
    values: Sequence[Any]
    unit: str = ""

    def __post_init__(self) -> None:
        if not len(self.values):
            raise InputError("the list is empty; give at least one value")
        if len(set(self.values)) < len(self.values):
            raise InputError(f"{list(self.values)} repeats a value; list each once")
        object.__setattr__(self, "values", tuple(self.values))

    def level(self, unit: Floats) -> Ints:
        return np.clip(unit * len(self.values), 0, len(self.values) - 1).astype(int)

    def centre(self, level: Any) -> Floats:
        return (level + 0.5) / len(self.values)


class Levels(_Discrete):
    """Ordered numbers, evenly spaced or not. Whole numbers stay integers."""

    def __post_init__(self) -> None:
        whole = all(float(value).is_integer() for value in self.values)
        object.__setattr__(self, "values", sorted(map(int if whole else float, self.values)))
        super().__post_init__()

    @classmethod
    def stepped(cls, name: str, low: float, high: float, step: float, unit: str = "") -> Self:
        """low, low + step, ... as far as high, in decimal arithmetic so that 0.1 + 0.2 is 0.3."""
        _check_bounds(low, high)
        first, last, stride = (Decimal(str(number)) for number in (low, high, step))
        if not 0 < stride <= last - first:
            raise InputError(f"step = {step:g} must be above 0 and at most high - low = {high - low:g}")
        if (last - first) / stride >= MAX_LEVELS:
            raise InputError(f"step = {step:g} gives over {MAX_LEVELS:,} values; leave it out")
        return cls(name, [first + stride * index for index in range(int((last - first) / stride) + 1)], unit)

    @property
    def low(self) -> float:
        return self.values[0]

    @property
    def high(self) -> float:
        return self.values[-1]

    @cached_property
    def _numbers(self) -> Any:
        return np.array(self.values)

    def decode(self, unit: Floats) -> Any:
        return self._numbers[self.level(unit)]

    def encode(self, values: Any) -> Floats:
        levels = np.arange(len(self.values))
        return self.centre(np.interp(np.asarray(values, dtype=float), self._numbers, levels))

    def holds(self, values: Any) -> Mask:
        nearest = self.decode(np.nan_to_num(self.encode(values)))
        return np.isclose(nearest, np.asarray(values, dtype=float), rtol=1e-9, atol=0)

    def describe(self) -> dict[str, Any]:
        steps = np.diff(self._numbers)
        even = len(steps) > 1 and np.allclose(steps, steps[0], rtol=1e-6, atol=0)
        spacing = {"step": float(f"{steps[0]:.12g}")} if even else {"levels": list(self.values)}
        return {"low": self.low, "high": self.high, **spacing, "unit": self.unit}


class Choice(_Discrete):
    """Options with no order."""

    def decode(self, unit: Floats) -> Any:

        return pd.Categorical.from_codes(self.level(unit), categories=list(self.values))

    def encode(self, values: Any) -> Floats:
        """NaN for a value that is not one of the options."""
        levels = {value: level for level, value in enumerate(self.values)}
        return self.centre(np.array([levels.get(value, np.nan) for value in values], dtype=float))

    def holds(self, values: Any) -> Mask:
        return ~np.isnan(self.encode(values))

    def describe(self) -> dict[str, Any]:
        return {"choices": list(self.values), "unit": self.unit}


Variable = Continuous | Levels | Choice


@dataclass(frozen=True)
class Tolerance:
    """How far a made part strays from its design: "normal" with `width` as three standard deviations, or "uniform"."""

    width: float
    distribution: str = "normal"


def _check_bounds(low: float, high: float) -> None:
    if not low < high:
        raise InputError(f"low = {low:g} must be below high = {high:g}; swap or correct them")
