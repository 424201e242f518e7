"""Other valleys than the best run's, for a search that has nothing left to gain in that one.

A run marks one if a ridge parts it from the nearest better run.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats

_MOST_TRIED = 200


class Basin(NamedTuple):
    centre: Floats  # its best run, in the unit cube
    cost: float
    radius: float  # half way to the nearest better run

    def beyond(self, unit: Floats) -> Floats:
        return np.maximum(np.linalg.norm(unit - self.centre, axis=1) - self.radius, 0)


def other_basins(unit: Floats, costs: Floats, expected: Callable[[Floats], Floats]) -> Iterator[Basin]:
    """Best first, from runs in the unit cube and a model of their cost."""
    order = np.argsort(costs, kind="stable")[:_MOST_TRIED]
    for rank, row in enumerate(order[1:], 1):
        steps = unit[order[:rank]] - unit[row]
        step = steps[np.linalg.norm(steps, axis=1).argmin()]
        if (distance := float(np.linalg.norm(step))) > 0.1 * np.sqrt(len(step)):
            path = expected(unit[row] + np.linspace(0, 0.75, 4)[:, None] * step)
            if path[1:].max() > path[0]:
                yield Basin(unit[row], float(costs[row]), distance / 2)
