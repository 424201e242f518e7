"""The design space: the only encoding between variables' values and the unit cube."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.doe.variables import Choice, Continuous, Variable
from turbostudy.errors import InputError
from turbostudy.expressions import Columns, Limit

_FEWEST_WALKERS = 200
_MOST_STEPS = 600
_STEPS_INSIDE = 100

type _Pool = pd.DataFrame | None  # a dataclass would load pandas to read this annotation


@dataclass(frozen=True, eq=False)
class Space:
    """Variables, the limits between them and, where only listed designs can be run, that pool.

    A *frame* has one column a variable, in the variable's own units. A *unit* array is
    (points, variables) in [0, 1].
    """

    variables: Sequence[Variable]
    limits: Sequence[Limit] = ()
    pool: _Pool = None

    def __post_init__(self) -> None:
        if not self.variables or len(set(self.names)) < len(self.names):
            raise InputError("a space needs at least one variable, each with a name of its own")
        for limit in self.limits:
            limit.quantity.check_names(self.names)

    def __len__(self) -> int:
        return len(self.variables)

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables)

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def size(self) -> float:
        """The number of distinct designs before limits; infinite with a continuous variable."""
        if self.pool is not None:
            return len(self.pool)
        return math.prod(math.inf if isinstance(each, Continuous) else float(len(each.values)) for each in self)

    def columns(self, unit: Floats) -> dict[str, Any]:
        return {variable.name: variable.decode(unit[:, index]) for index, variable in enumerate(self)}

    def decode(self, unit: Floats) -> pd.DataFrame:

        return pd.DataFrame(self.columns(unit))

    def encode(self, frame: Columns) -> Floats:
        return np.column_stack([variable.encode(frame[variable.name]) for variable in self])

    def snap(self, unit: Floats) -> Floats:
        """Move discrete coordinates to the centres of their levels."""
        snapped = np.clip(unit, 0.0, 1.0)
        for index, variable in enumerate(self):
            if not isinstance(variable, Continuous):
                snapped[:, index] = variable.centre(variable.level(snapped[:, index]))
        return snapped

    def shortfall(self, frame: Columns) -> Floats:
        """The summed breach of the limits between variables; 0 where all hold."""
        total = np.zeros(len(frame[self.names[0]]))
        for limit in self.limits:
            total += np.nan_to_num(limit.shortfall(limit.quantity(frame)), nan=1.0)
        return total

    def holds(self, frame: Columns) -> Mask:
        """Which designs are inside the bounds, on the levels and within the limits."""
        inside = np.all([variable.holds(frame[variable.name]) for variable in self], axis=0)
        return inside & (self.shortfall(frame) == 0)

    def keys(self, frame: Columns) -> list[tuple[Any, ...]]:
        """A hashable key a design, equal for designs that differ only by rounding."""
        return list(
            zip(
                *(
                    list(frame[each.name])
                    if isinstance(each, Choice)
                    else _to_12_digits(np.asarray(frame[each.name], dtype=float)).tolist()
                    for each in self
                ),
                strict=True,
            )
        )

    def fresh(self, frame: pd.DataFrame, taken: Columns | None = None) -> Ints:
        """Positions of the allowed designs in `frame` that are neither repeats nor among `taken`."""
        seen = set() if taken is None else set(self.keys(taken))
        kept = []
        for position, (key, allowed) in enumerate(zip(self.keys(frame), self.holds(frame), strict=True)):
            if allowed and key not in seen:
                seen.add(key)
                kept.append(position)
        return np.array(kept, dtype=int)

    def candidates(self, count: int, rng: np.random.Generator, taken: Columns | None = None) -> pd.DataFrame:
        """Distinct, allowed designs not among `taken`: about `count` at random, or all that there are."""
        if self.pool is not None:
            frame = self.pool
        elif self.size <= 20 * count:
            centres = [each.centre(np.arange(len(each.values))) for each in self if not isinstance(each, Continuous)]
            frame = self.decode(np.stack(np.meshgrid(*centres, indexing="ij"), -1).reshape(-1, len(self)))
        else:
            frame = self.decode(self._within_limits(count, rng) if self.limits else rng.random((count, len(self))))
        return frame.iloc[self.fresh(frame, taken)].reset_index(drop=True)

    def _within_limits(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` random unit points that meet the limits, however small a share of the cube those leave.

        Where rejection finds too few, a population walks by differences of its own members (ter Braak 2006).
        A step may never raise the breach, so it first enters the allowed region and then spreads over it.
        """
        unit = rng.random((max(count, min(20 * count, 4_000_000 // len(self))), len(self)))
        breach = self.shortfall(self.columns(unit))
        nearest = np.argsort(breach, kind="stable")[: max(count, _FEWEST_WALKERS)]
        unit, breach = unit[nearest], breach[nearest]
        steps_inside = _STEPS_INSIDE * (breach[:count] > 0).any()
        for step in range(_MOST_STEPS):
            if steps_inside <= 0:
                break
            if step % 10 == 0:  # the worst of those still outside start again from better ones
                order = np.argsort(breach, kind="stable")
                worst = order[-len(order) // 4 :]
                worst = worst[breach[worst] > 0]
                unit[worst], breach[worst] = unit[order[: len(worst)]], breach[order[: len(worst)]]
            stride = unit[rng.permutation(len(unit))] - unit[rng.permutation(len(unit))]
            stride += 0.01 * rng.normal(size=unit.shape) * (rng.random((len(unit), 1)) < 0.3)
            trial = unit + stride * rng.random((len(unit), 1)) ** 2
            trial_breach = self.shortfall(self.columns(trial))
            moved = (trial_breach <= breach) & (np.abs(trial - 0.5) <= 0.5).all(axis=1)
            unit[moved], breach[moved] = trial[moved], trial_breach[moved]
            steps_inside -= (breach == 0).all()
        return unit[breach == 0][:count]


def _to_12_digits(values: Floats) -> Floats:
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa, 12), exponent)
