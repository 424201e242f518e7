"""The model to use when there is no reason to prefer another."""

from turbostudy.surrogates.gaussian_process import GaussianProcess


class AutoSurrogate(GaussianProcess):
    """A Gaussian process."""
