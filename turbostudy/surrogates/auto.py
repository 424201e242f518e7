"""The model to use when there is no reason to prefer another."""

from turbostudy.arrays import Floats, Ints
from turbostudy.surrogates.base import Surrogate
from turbostudy.surrogates.gaussian_process import Kriging, fit_kriging
from turbostudy.surrogates.kernels import KERNELS

_MOST_ROWS_TO_COMPARE = 1000


class AutoSurrogate(Surrogate):
    """A Gaussian process whose kernel is chosen by its evidence."""

    def _fit_response(self, features: Floats, y: Floats, groups: Ints) -> Kriging:
        kernels = list(KERNELS) if len(y) <= _MOST_ROWS_TO_COMPARE else ["matern52"]
        return max((fit_kriging(features, y, kernel, "constant") for kernel in kernels), key=lambda fit: fit.evidence)
