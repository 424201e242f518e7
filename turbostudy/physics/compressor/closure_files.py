"""Closures by name and on disk: the correlations' constants as JSON, and surrogates in their own format."""

import json
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.errors import InputError, hint
from turbostudy.files import read_text, write_text
from turbostudy.physics.compressor.closure import CORRELATIONS, Closure, Correlations
from turbostudy.physics.compressor.constants import CONSTANTS
from turbostudy.physics.compressor.residuals import FEATURE_COUNT, Residuals
lazy from turbostudy.physics.compressor.learned import Learned
lazy from turbostudy.surrogates import load_model, save_model

FORMAT_VERSION = 1
DEFAULT = "corrected"
NAMES = ("correlations", "corrected", "svr", "gpr")
SHIPPED = Path(__file__).parent / "trained"


def file_name(closure_name: str) -> str:
    return f"{closure_name}.npz" if closure_name in ("svr", "gpr") else f"{closure_name}.json"


def load_closure(source: str | Path | None = None) -> Closure:
    """The closure "corrected" (the default), "correlations", "svr" or "gpr", or a file that `save_closure` wrote."""
    if source is None or str(source) in NAMES:
        return _shipped(str(source or DEFAULT))
    if not Path(source).is_file():
        raise InputError(f"the closure '{source}' is neither a file nor a name; {hint(str(source), NAMES)}")
    return _read(Path(source))


@cache
def _shipped(name: str) -> Closure:
    return CORRELATIONS if name == "correlations" else _read(SHIPPED / file_name(name))


def _read(path: Path) -> Closure:
    try:
        if zipfile.is_zipfile(path):
            return Learned(**load_model(path))
        stored = json.loads(read_text(path))
        if stored["version"] <= FORMAT_VERSION:
            return _correlations(stored)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: is not a compressor closure ({error!s:.200}); give a file that 'train' or 'calibrate' wrote"
        ) from None
    raise InputError(f"{path}: was saved by a newer turbostudy; upgrade to open it")


def _correlations(stored: dict[str, Any]) -> Correlations:
    def array(values: Any, *shape: int) -> Any:
        if not np.isfinite(numbers := np.array(values, float).reshape(shape)).all():
            raise ValueError("it holds a value that is not a number")
        return numbers

    constants = array([stored["constants"][name] for name in CONSTANTS], -1)
    covariance = stored["covariance"] and array(stored["covariance"], len(CONSTANTS), len(CONSTANTS))
    if residuals := stored["residuals"]:
        features = array(residuals["features"], -1, FEATURE_COUNT)
        residuals = Residuals(features, array(residuals["weights"], len(features), 2), array(residuals["scatter"], 2))
    named = dict(zip(CONSTANTS, constants.tolist(), strict=True))
    return Correlations(str(stored["name"]), named, covariance, residuals, tuple(stored["trained_on"]))


def save_closure(closure: Closure, path: str | Path) -> None:
    """Write fitted constants as JSON, or a surrogate closure as .npz."""
    if not isinstance(closure, Correlations):
        save_model(dict(vars(closure)), path)
        return

    def rounded(values: Any) -> Any:
        return None if values is None else [float(f"{value:.7g}") for value in np.ravel(values)]

    parts = closure.residuals and {key: rounded(getattr(closure.residuals, key)) for key in Residuals.__annotations__}
    stored = {
        "version": FORMAT_VERSION,
        "name": closure.name,
        "trained_on": closure.trained_on,
        "constants": {name: round(value, 6) for name, value in closure.constants.items()},
        "covariance": rounded(closure.covariance),
        "residuals": parts,
    }
    lines = [
        f"{json.dumps(key)}: {json.dumps(value, indent=1 if key == 'constants' else None)}"
        for key, value in stored.items()
    ]
    write_text(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")
