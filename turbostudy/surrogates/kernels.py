"""Stationary correlations as functions of the squared scaled distance s = |z - z'|².

Each returns k and -2 dk/ds, and overwrites s.
"""

from collections.abc import Callable

import numpy as np

from turbostudy.arrays import Floats

_NEGLIGIBLE = 200.0  # exp(-200) is nothing, and smaller numbers would slow every product that they enter


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)), by one matrix product."""
    left = np.column_stack([-2 * a, (a * a).sum(axis=1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), (b * b).sum(axis=1)])
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)


def _decay(r: Floats) -> Floats:
    decay = np.minimum(r, _NEGLIGIBLE)
    decay *= -1
    return np.exp(decay, out=decay)


def squared_exponential(s: Floats) -> tuple[Floats, Floats]:
    """k = exp(-s/2)."""
    s *= -0.5
    s = np.maximum(s, -_NEGLIGIBLE, out=s)
    s = np.exp(s, out=s)
    return s, s


def matern52(s: Floats) -> tuple[Floats, Floats]:
    """k = (1 + r + r²/3) exp(-r), with r = √(5s)."""
    s *= 5
    slope = np.sqrt(s)
    decay = _decay(slope)
    slope += 1
    s /= 3
    s += slope
    s *= decay
    slope *= decay
    slope *= 5 / 3
    return s, slope


def matern32(s: Floats) -> tuple[Floats, Floats]:
    """k = (1 + r) exp(-r), with r = √(3s)."""
    s *= 3
    r = np.sqrt(s, out=s)
    decay = _decay(r)
    r += 1
    r *= decay
    decay *= 3
    return r, decay


KERNELS: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "squared_exponential": squared_exponential,
    "matern52": matern52,
    "matern32": matern32,
}
