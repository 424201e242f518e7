"""Quantities that a solver has monitored against iteration or time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint


@dataclass(frozen=True, eq=False)
class Monitor:
    """One quantity's values at each iteration or time."""

    steps: Floats  # iterations or times, rising
    values: Floats
    unit: str = ""

    @classmethod
    def of(cls, steps: Floats, values: Floats, unit: str = "") -> Self:
        """From rows in the order written. Where a restart went back, what it wrote replaces what was there."""
        later = np.append(np.minimum.accumulate(steps[::-1])[::-1][1:], np.inf)
        kept = steps < later[: len(steps)]
        return cls(steps[kept], values[kept], unit)


@dataclass(frozen=True)
class History:
    """A file's monitors. `history[name]` finds one, whatever its letter case and punctuation."""

    path: Path
    monitors: dict[str, Monitor]

    def __getitem__(self, name: str) -> Monitor:
        if (found := match_name(name, self.monitors)) is None:
            raise InputError(f"{self.path}: has no column '{name}'; {hint(name, self.monitors)}")
        return self.monitors[found]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One history from those of a run and its restarts. Of two that start together, the later in `parts` wins."""
        monitors = {}
        for name in dict.fromkeys(name for part in parts for name in part.monitors):
            pieces = sorted((part.monitors[name] for part in parts if name in part.monitors), key=lambda m: m.steps[0])
            steps, values = (np.concatenate([getattr(each, key) for each in pieces]) for key in ("steps", "values"))
            monitors[name] = Monitor.of(steps, values, pieces[-1].unit)
        return cls(parts[0].path, monitors)


def match_name(name: str, known: Iterable[str]) -> str | None:
    """`name` itself, or the only known one that differs just in case, spaces and punctuation."""
    known = list(known)
    if name in known:
        return name
    close = [each for each in known if _letters(each) == _letters(name)]
    return close[0] if len(close) == 1 else None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
