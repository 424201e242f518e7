"""Stationary correlations as functions of the squared scaled distance s = |z - z'|²."""

from collections.abc import Callable

import numpy as np

from turbostudy.arrays import Floats


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)), by one matrix product."""
    left = np.column_stack([-2 * a, (a * a).sum(axis=1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), (b * b).sum(axis=1)])
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)


def squared_exponential(s: Floats) -> tuple[Floats, Floats]:
    """k = exp(-s/2), and -2 dk/ds. Overwrites s."""
    s *= -0.5
    return np.exp(s, out=s), s


def matern52(s: Floats) -> tuple[Floats, Floats]:
    """k = (1 + r + r²/3) exp(-r) with r = √(5s), and -2 dk/ds. Overwrites s."""
    s *= 5
    slope = np.sqrt(s)
    decay = np.exp(-slope)
    slope += 1
    s /= 3
    s += slope
    s *= decay
    slope *= decay
    slope *= 5 / 3
    return s, slope


KERNELS: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "squared_exponential": squared_exponential,
    "matern52": matern52,
}
