"""The models by the names that study files and stored models use."""

from typing import Any

import turbostudy.surrogates
from turbostudy.errors import InputError, hint

MODELS = {
    "auto": "AutoSurrogate",
    "gaussian_process": "GaussianProcess",
    "svr": "SupportVector",
    "polynomial": "ResponseSurface",
    "bpnn": "BPNN",
    "mtlnn": "MTLNN",
    "multi_output_gp": "MultiOutputGP",
    "multi_fidelity": "MultiFidelity",
}
STORED_MODELS = MODELS | {"tuned": "Tuned", "screened": "Screened"}
_SEARCH_OPTIONS = ("search", "trials", "ranges")


def model_class(kind: str) -> Any:
    return getattr(turbostudy.surrogates, STORED_MODELS[kind])


def make_model(kind: str, **options: Any) -> Any:
    """An unfitted model, with its options checked.

    Any kind also takes `search`, with `trials` and `ranges`, to be tuned; and `screen`, true or the share to keep.
    """
    if kind not in MODELS:
        raise InputError(f"unknown model '{kind}'; {hint(kind, MODELS)}")
    model = model_class(kind)()
    own = model.get_params()
    for option in options:
        if option not in (known := [*own, *_SEARCH_OPTIONS, "screen"]):
            raise InputError(f"{kind} has no option '{option}'; {hint(option, known)}")
    screen = options.pop("screen", False)
    if "search" not in own or "ranges" in options:
        search = {name: options.pop(name) for name in _SEARCH_OPTIONS if name in options}
    else:
        search = {}
    model.set_params(**options)
    if kind == "multi_fidelity" and (search or screen):
        raise InputError("multi_fidelity chooses its own settings and inputs; remove search and screen")
    if search:
        model = model_class("tuned")(model, **search)
    if screen is not False:
        model = model_class("screened")(model, **{} if screen is True else {"share": screen})
    model.check_options()
    return model
