"""The models by the names that study files and stored models use."""

from typing import Any

import turbostudy.surrogates
from turbostudy.errors import InputError, hint

MODELS = {
    "auto": "AutoSurrogate",
    "gaussian_process": "GaussianProcess",
    "svr": "SupportVector",
}


def model_class(kind: str) -> Any:
    if kind not in MODELS:
        raise InputError(f"unknown model '{kind}'; {hint(kind, MODELS)}")
    return getattr(turbostudy.surrogates, MODELS[kind])


def make_model(kind: str, **options: Any) -> Any:
    """An unfitted model, with its options checked."""
    model = model_class(kind)()
    for option in options:
        if option not in model.get_params():
            raise InputError(f"{kind} has no option '{option}'; {hint(option, model.get_params())}")
    model.set_params(**options).check_options()
    return model
