"""Fronts and their hypervolume. Everything here is a cost: smaller is better."""

import moocore
import numpy as np

from turbostudy.arrays import Floats, Mask


def non_dominated(costs: Floats) -> Mask:
    """Which rows no other row beats. Of equal rows, the first is kept."""
    if costs.shape[1] == 1 or not len(costs):
        return np.arange(len(costs)) == (costs.argmin() if len(costs) else 0)
    return np.asarray(moocore.is_nondominated(costs))


def hypervolume(costs: Floats, reference: Floats) -> float:
    """The volume between the rows and `reference` that some row dominates."""
    inside = costs[(costs < reference).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference)) if len(inside) else 0.0


def spans(costs: Floats) -> Floats:
    """Each column's range, or 1 where it has none."""
    ranges = np.ptp(costs, axis=0)
    return np.where(ranges > 0, ranges, 1.0)
