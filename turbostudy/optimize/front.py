"""Fronts and their hypervolume. Everything here is a cost: smaller is better."""

import moocore
import numpy as np

from turbostudy.arrays import Floats, Ints, Mask


def non_dominated(costs: Floats) -> Mask:
    """Which rows no other row beats. Of equal rows, the first is kept."""
    if costs.shape[1] == 1 or not len(costs):
        return np.arange(len(costs)) == (costs.argmin() if len(costs) else 0)
    return np.asarray(moocore.is_nondominated(costs))


def hypervolume(costs: Floats, reference: Floats) -> float:
    """The volume between the rows and `reference` that some row dominates. Negate what is maximised."""
    costs = np.asarray(costs, dtype=float).reshape(-1, len(reference))
    inside = costs[(costs < reference).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference)) if len(inside) else 0.0


def spans(costs: Floats) -> Floats:
    """Each column's range, or 1 where it has none."""
    ranges = np.ptp(costs, axis=0)
    return np.where(ranges > 0, ranges, 1.0)


def spread_out(costs: Floats, most: int) -> Ints:
    """Positions of at most `most` rows: the best in each cost, then each the farthest from those before it."""
    if len(costs) <= most:
        return np.arange(len(costs))
    scaled, ends = (costs / spans(costs)).T.copy(), list(dict.fromkeys(costs.argmin(axis=0).tolist()))
    gaps, kept = np.full(len(costs), np.inf), []
    for index in range(most):
        kept.append(ends[index] if index < len(ends) else int(gaps.argmax()))
        gaps = np.minimum(gaps, ((scaled - scaled[:, kept[-1:]]) ** 2).sum(axis=0))
        gaps[kept[-1]] = -1
    return np.array(kept)
