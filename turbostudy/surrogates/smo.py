"""The dual of ε-insensitive regression, by sequential minimal optimisation (Fan, Chen and Lin 2005).

scikit-learn solves the same problem, but cannot start from a neighbouring solution, and picks each pair of
rows in a scalar loop. Here those loops have no branches, so they compile to vector instructions.

Minimise ½ wᵀKw - yᵀw + ε|w|₁, subject to sum(w) = 0 and |w| <= C. A row whose C is 0 is held out.
"""

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled

_ROW_BITS = 2**13 - 1  # enough to number the rows
_MAGNITUDE_BITS = 2**63 - 1
_BLOCKED = 1e100


@compiled
def _key(value: float, row: int) -> int:
    """An integer that sorts as `value` does, with `row` in its last bits: a maximum of integers vectorises."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & _MAGNITUDE_BITS)) & ~_ROW_BITS) | row  # type: ignore[return-value]


@compiled
def _tolls(weight: float, bound: float, epsilon: float) -> tuple[float, float]:
    """What to take from a row's residual to get the gain from raising its weight, and the cost of lowering it."""
    rising = _BLOCKED if weight >= bound else epsilon if weight >= 0 else -epsilon
    falling = -_BLOCKED if weight <= -bound else epsilon if weight > 0 else -epsilon
    return rising, falling


@compiled
def solve_dual(
    gram: Floats, residual: Floats, weights: Floats, bounds: Floats, epsilon: float, tolerance: float, steps: int
) -> float:
    """Improve feasible `weights` in place, keeping `residual` = y - Kw up to date. Returns the intercept."""
    rows = len(weights)
    rising, falling, diagonal = np.empty(rows), np.empty(rows), np.empty(rows)
    for row in range(rows):
        rising[row], falling[row] = _tolls(weights[row], bounds[row], epsilon)
        diagonal[row] = gram[row, row]
    up = down = 0
    most = gap = step = 0.0
    for count in range(steps + 1):
        # Take the last step. Then raise the weight that gains most from it, and lower the one that pays best.
        raised, lowered, best = gram[up], gram[down], -_MAGNITUDE_BITS
        for row in range(rows):
            residual[row] -= step * (raised[row] - lowered[row])
            best = max(best, _key(residual[row] - rising[row], row))
        up = best & _ROW_BITS
        most, raised, own = residual[up] - rising[up], gram[up], diagonal[up] + 1e-12
        best = widest = -_MAGNITUDE_BITS
        for row in range(rows):
            gap = most - residual[row] + falling[row]
            widest = max(widest, _key(gap, row))
            best = max(best, _key(gap * abs(gap) / abs(own + diagonal[row] - 2 * raised[row]), row))
        down, widest = best & _ROW_BITS, widest & _ROW_BITS
        gap = most - residual[widest] + falling[widest]
        if gap < tolerance or count == steps:
            break
        ceiling = bounds[up] if weights[up] >= 0 else 0.0
        floor = 0.0 if weights[down] > 0 else -bounds[down]
        step = (most - residual[down] + falling[down]) / abs(own + diagonal[down] - 2 * raised[down])
        step = min(step, min(ceiling - weights[up], weights[down] - floor))
        weights[up] = ceiling if step == ceiling - weights[up] else weights[up] + step
        weights[down] = floor if step == weights[down] - floor else weights[down] - step
        rising[up], falling[up] = _tolls(weights[up], bounds[up], epsilon)
        rising[down], falling[down] = _tolls(weights[down], bounds[down], epsilon)
    return most - 0.5 * gap
