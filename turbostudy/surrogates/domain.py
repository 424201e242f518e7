"""Where the data are, and so where a prediction is an interpolation."""

from typing import Any

import numpy as np

from turbostudy.arrays import Floats, Mask
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.kernels import squared_distances

_MOST_ROWS = 4000


class Domain:
    """The region within the inputs' ranges, along their correlations, and not far from some run."""

    def __init__(self, x: Any, *, encoder: Encoder | None = None) -> None:
        """`x` is raw inputs or, with `encoder`, the features that it made of them."""
        self._encoder = encoder or Encoder.fit(x)
        rows = np.unique(x if encoder else self._encoder(x), axis=0)
        self._margin = min(3 / len(rows), 0.1)
        self._centre = rows.mean(axis=0)
        variances, axes = np.linalg.eigh((rows - self._centre).T @ (rows - self._centre) / len(rows))
        self._whitening = axes / np.sqrt(np.maximum(variances, 1e-4))
        self._reach = max(float(self._from_centre(rows).max()), 1e-9)
        self._rows = rows[:: len(rows) // _MOST_ROWS + 1]
        gaps = squared_distances(self._rows, self._rows)
        np.fill_diagonal(gaps, np.inf)
        self._spacing = float(np.sqrt(np.quantile(gaps.min(axis=1), 0.9))) if len(gaps) > 1 else 1e-9

    def _from_centre(self, features: Floats) -> Floats:
        return np.linalg.norm((features - self._centre) @ self._whitening, axis=1)

    def _distances(self, x: Any) -> tuple[Floats, Floats, Floats]:
        """From the nearest run, from the centre and towards the ranges' ends; each is about 1 at the data's edge."""
        features = self._encoder(x)
        chunks = np.array_split(features, len(features) // 1024 + 1)
        nearest = np.sqrt(np.concatenate([squared_distances(each, self._rows).min(axis=1) for each in chunks]))
        beyond = np.where(self._encoder.moves_a_constant(x), 2.0, np.abs(2 * features - 1).max(axis=1))
        return nearest / self._spacing, self._from_centre(features) / self._reach, beyond

    def remoteness(self, x: Any) -> Floats:
        """A number a row: up to 1 among the data, and above 1 at their edge or outside them."""
        nearest, from_centre, beyond = self._distances(x)
        return np.max([nearest, from_centre, np.where(beyond > 1 + 1e-9, beyond, 0)], axis=0)

    def outside(self, x: Any) -> Mask:
        """True where a row is clearly outside: further out than another run drawn like the data would be."""
        nearest, from_centre, beyond = self._distances(x)
        return (nearest > 2) | (from_centre > 1.5) | (beyond > 1 + 2 * self._margin)
