"""Surrogate models as scikit-learn estimators, with their tuning and validation."""

lazy from turbostudy.surrogates.auto import AutoSurrogate
lazy from turbostudy.surrogates.base import Surrogate
lazy from turbostudy.surrogates.divergence import find_diverged
lazy from turbostudy.surrogates.domain import Domain
lazy from turbostudy.surrogates.gaussian_process import GaussianProcess
lazy from turbostudy.surrogates.multi_fidelity import MultiFidelity
lazy from turbostudy.surrogates.multi_output import MultiOutputGP
lazy from turbostudy.surrogates.networks import BPNN, MTLNN
lazy from turbostudy.surrogates.polynomial import ResponseSurface
lazy from turbostudy.surrogates.posterior import Posterior
lazy from turbostudy.surrogates.screening import Screened
lazy from turbostudy.surrogates.storage import load_model, save_model
lazy from turbostudy.surrogates.support_vector import SupportVector
lazy from turbostudy.surrogates.tuned import Tuned
lazy from turbostudy.surrogates.validation import Scores, cross_validate

__all__ = [
    "BPNN",
    "MTLNN",
    "AutoSurrogate",
    "Domain",
    "GaussianProcess",
    "MultiFidelity",
    "MultiOutputGP",
    "Posterior",
    "ResponseSurface",
    "Scores",
    "Screened",
    "SupportVector",
    "Surrogate",
    "Tuned",
    "cross_validate",
    "find_diverged",
    "load_model",
    "save_model",
]
