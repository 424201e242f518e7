"""Expected hypervolume improvement, exact for independent normal costs (Emmerich; Yang and others 2019).

With ψ(t) = E[max(t - Y, 0)], a box from l to u that the front leaves undominated adds Π (ψ(u) - ψ(l)).
One objective has one box, and this is the expected improvement.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from turbostudy.arrays import Floats, Ints
from turbostudy.optimize.belief import Warp

_KNOTS = 8  # beyond the front's own values, to follow a warp


def open_boxes(front: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """Lower and upper corners of disjoint boxes that make up what `front` leaves undominated below `reference`.

    Sweeps the last objective: each point closes the part of the open cross-sections that it dominates.
    """
    count = len(reference)
    lower, upper = np.full((1, count), -np.inf), reference[None].astype(float)
    closed_lower, closed_upper = [], []
    front = front[(front < reference).all(axis=1)]
    for point in front[np.argsort(front[:, -1])]:
        hit = (point[:-1] < upper[:, :-1]).all(axis=1)
        low, high = lower[hit], upper[hit]
        lowers, uppers = [lower[~hit]], [upper[~hit]]
        for axis in range(count - 1):
            below = low[:, axis] < point[axis]
            lowers.append(low[below])
            uppers.append(high[below])
            uppers[-1][:, axis] = point[axis]
            low[:, axis] = np.maximum(low[:, axis], point[axis])
        high[:, -1] = point[-1]
        closed_lower.append(low)
        closed_upper.append(high)
        lower, upper = np.vstack(lowers), np.vstack(uppers)
    return np.vstack([lower, *closed_lower]), np.vstack([upper, *closed_upper])


class Improvement:
    """What a new run is expected to add to the hypervolume of `front`, given beliefs on warped scales.

    Nothing below `floors` counts.
    """

    def __init__(self, front: Floats, reference: Floats, warps: Sequence[Warp], floors: Floats) -> None:
        lower, upper = open_boxes(front, reference)
        self._axes: list[tuple[Floats, Floats, Ints, Ints]] = []
        for low, high, warp in zip(np.maximum(lower, floors).T, upper.T, warps, strict=True):
            start = min(warp.scale.low, high.min())
            knots = np.unique([*low[np.isfinite(low)], *high, *np.linspace(start, high.max(), _KNOTS)])
            warped = warp(knots)
            apart = np.append(True, np.diff(warped) > 1e-12)
            knots, warped = knots[apart], warped[apart]
            # The inverse warp is taken as straight between knots, so that ψ adds up piece by piece.
            stretch = np.append(warp.stretch(warped[0]), np.diff(knots) / np.diff(warped)) / warp.scale.span
            first, last = (np.searchsorted(knots, each, "right") for each in (low, high))
            self._axes.append((warped, stretch, first, last))

    def __call__(self, means: Floats, stds: Floats) -> Floats:
        """From (objectives, candidates), one value a candidate, as a share of the volume that the warps span."""
        volumes: Floats = np.ones((1, 1))
        for (knots, stretch, low, high), mean, std in zip(self._axes, means, stds, strict=True):
            z = (knots[:, None] - mean) / std
            psi = np.zeros((len(knots) + 1, len(mean)))
            psi[1:] = std * (z * ndtr(z) + np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi))
            psi[1:] = np.cumsum(np.maximum(np.diff(psi, axis=0), 0) * stretch[:, None], axis=0)
            volumes = volumes * (psi[high] - psi[low])
        return np.sum(volumes, axis=0)
