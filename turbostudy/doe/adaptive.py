"""Choosing the runs that will teach a model most."""

from collections.abc import Sequence

import numpy as np

from turbostudy.arrays import Floats


def most_informative(covariances: Sequence[Floats], noises: Sequence[Floats], count: int) -> list[int]:
    """Positions of up to `count` candidates, each in turn the one that removes most doubt from them all.

    A model gives its covariance between the candidates, and the noise of a run at each, as shares of its
    response's variance. A run's effect on the covariance does not depend on its result (Cohn 1996).
    """
    remaining = np.array(covariances)
    noise = np.array(noises) + 1e-9 * remaining.max() + 1e-300
    chosen: list[int] = []
    for _ in range(min(count, remaining.shape[1])):
        variance = np.maximum(remaining.diagonal(axis1=1, axis2=2), 0) + noise
        gain = ((remaining**2).sum(axis=1) / variance).sum(axis=0)
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        remaining -= remaining[:, :, best, None] * remaining[:, None, best] / variance[:, best, None, None]
    return chosen
