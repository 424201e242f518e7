"""The dual of ε-insensitive regression, by sequential minimal optimisation (Fan, Chen and Lin 2005).

scikit-learn solves the same problem, but cannot start from a neighbouring solution, and its overhead a
call is most of the cost of a nested grid search on a few dozen runs.

Minimise ½ wᵀKw - yᵀw + ε|w|₁, subject to sum(w) = 0 and |w| <= C. A row whose C is 0 is held out.
"""

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled


@compiled
def solve_dual(
    gram: Floats,
    residual: Floats,
    weights: Floats,
    bounds: Floats,
    epsilon: float,
    tolerance: float,
    steps: int,
) -> float:
    """Improve feasible `weights` in place, keeping `residual` = y - Kw up to date. Returns the intercept."""
    rows = len(weights)
    most = least = 0.0
    for _ in range(steps):
        # Raise the weight that gains most from it, and lower the one that then pays best.
        most, up = -np.inf, 0
        for row in range(rows):
            gain = residual[row] - (epsilon if weights[row] >= 0 else -epsilon)
            if gain > most and weights[row] < bounds[row]:
                most, up = gain, row
        least, down, best, step = np.inf, 0, 0.0, 0.0
        for row in range(rows):
            if weights[row] > -bounds[row]:
                cost = residual[row] - (epsilon if weights[row] > 0 else -epsilon)
                least = min(least, cost)
                if cost < most:
                    curvature = max(gram[up, up] + gram[row, row] - 2 * gram[up, row], 1e-12)
                    if (most - cost) * (most - cost) > best * curvature:
                        step = (most - cost) / curvature
                        down, best = row, (most - cost) * step
        if most - least < tolerance:
            break
        ceiling = bounds[up] if weights[up] >= 0 else 0.0
        floor = 0.0 if weights[down] > 0 else -bounds[down]
        step = min(step, min(ceiling - weights[up], weights[down] - floor))
        weights[up] = ceiling if step == ceiling - weights[up] else weights[up] + step
        weights[down] = floor if step == weights[down] - floor else weights[down] - step
        for row in range(rows):
            residual[row] -= step * (gram[up, row] - gram[down, row])
    return 0.5 * (most + least)
