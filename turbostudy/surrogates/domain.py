"""Where the data are, and so where a prediction is an interpolation."""

from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.kernels import squared_distances

_MOST_ROWS = 4000


class Domain:
    """The region within the inputs' ranges, along their correlations, and not far from some run."""

    def __init__(self, x: Any) -> None:
        self._encoder = Encoder.fit(x)
        rows = np.unique(self._encoder(x), axis=0)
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

    def remoteness(self, x: Any) -> Floats:
        """A number a row: up to 1 among the data, and above 1 outside them."""
        features = self._encoder(x)
        chunks = np.array_split(features, len(features) // 1024 + 1)
        nearest = np.sqrt(np.concatenate([squared_distances(each, self._rows).min(axis=1) for each in chunks]))
        beyond = np.abs(2 * features - 1).max(axis=1)
        return np.max(
            [
                nearest / self._spacing,
                self._from_centre(features) / self._reach,
                np.where(beyond > 1 + 1e-9, beyond, 0),
            ],
            axis=0,
        )
