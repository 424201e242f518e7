"""What came of one evaluation: the one place that decides success or failure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from turbostudy.errors import RunFailed

RESERVED = ("run", "status", "cause")
Point = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Task:
    """One design at one operating point ("" if the study has none)."""

    run: int
    point: str
    inputs: Point
    fidelity: str = ""


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Literal["ok", "failed"]
    values: dict[str, float] = field(default_factory=dict)
    cause: str = ""
    seconds: float = 0.0

    @classmethod
    def of(cls, returned: Any, seconds: float = 0.0) -> Self:
        """From what an evaluator returned. The numbers of a failed run are kept, though not used."""
        if not isinstance(returned, Mapping) or not returned:
            cause = f"the evaluator returned {returned!r:.60}, not a dict of numbers such as {{'efficiency': 0.9}}"
            return cls("failed", {}, cause, seconds)
        values, faults = {}, []
        for name, value in returned.items():
            number = _number(value)
            if math.isfinite(number):
                values[str(name)] = number
            else:
                faults.append(f"{name} is {value!r:.40}, not a finite number")
        return cls("failed" if faults else "ok", values, "; ".join(faults), seconds)

    @classmethod
    def of_error(cls, error: BaseException, seconds: float = 0.0) -> Self:
        cause = str(error) if isinstance(error, RunFailed) else f"{type(error).__name__}: {error}"
        return cls("failed", {}, cause.strip()[:2000], seconds)


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, str) else float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return math.nan
