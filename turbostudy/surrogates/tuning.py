"""Hyper-parameter search, with its history kept for the report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.storage import stored

Ranges = Mapping[str, tuple[float, float]]  # each parameter's bounds, as powers of two
_COARSE_STEP = 2.0
_FINE_OFFSETS = np.linspace(-2.0, 2.0, 9)


@stored("tuning")
@dataclass(frozen=True)
class Tuning:
    """Every trial of a search: its stage, its parameters and its cross-validated RMSE."""

    names: list[str]
    stages: list[str]
    values: Floats  # (trials, parameters)
    errors: Floats

    @property
    def best(self) -> dict[str, float]:
        return dict(zip(self.names, self.values[np.argmin(self.errors)].tolist(), strict=True))


def grid_search(error: Callable[[dict[str, float]], float], ranges: Ranges) -> Tuning:
    """A coarse grid in powers of two, then a fine one round its best point (Hsu, Chang and Lin 2003).

    The last parameter varies fastest, upwards, so that `error` can start each fit from the one before.
    """

    def grid(axes: list[Floats]) -> tuple[Floats, list[float]]:
        values = 2.0 ** np.array(list(product(*axes)))
        return values, [error(dict(zip(ranges, row, strict=True))) for row in values.tolist()]

    coarse, coarse_errors = grid([np.arange(low, high + 1, _COARSE_STEP) for low, high in ranges.values()])
    fine, fine_errors = grid([centre + _FINE_OFFSETS for centre in np.log2(coarse[np.argmin(coarse_errors)])])
    stages = ["coarse"] * len(coarse) + ["fine"] * len(fine)
    return Tuning(list(ranges), stages, np.vstack([coarse, fine]), np.array(coarse_errors + fine_errors))
