"""Models on disk, without pickle: one .npz file of arrays and a JSON description of how they nest.

A model is its options and its fitted attributes. Those hold plain values, arrays, and dataclasses marked
`@stored`, whose names and fields are therefore the format: a new field needs a default.
"""

import dataclasses
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from turbostudy.errors import InputError
from turbostudy.files import replacing
from turbostudy.surrogates.catalog import STORED_MODELS, model_class

FORMAT_VERSION = 1
Part = TypeVar("Part", bound=type)
_PARTS: dict[str, type] = {}


def stored(name: str) -> Callable[[Part], Part]:
    """Let a dataclass be part of a saved model, under `name`."""

    def register(part: Part) -> Part:
        _PARTS[name] = part
        return part

    return register


def describe(value: Any, array: Callable[[Any], Any]) -> Any:
    """A model or any part of one as JSON-ready data, with each array replaced by `array(it)`."""

    def each(pairs: Any) -> dict[str, Any]:
        return {key: describe(item, array) for key, item in pairs}

    if isinstance(value, np.ndarray):
        return describe(value.tolist(), array) if value.dtype == object else {"array": array(value)}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [describe(item, array) for item in value]
    if isinstance(value, dict):
        return {"dict": each(value.items())}
    for name, part in _PARTS.items():
        if type(value) is part:
            fields = dataclasses.fields(part)
            return {"part": name, "fields": each((each.name, getattr(value, each.name)) for each in fields)}
    for kind, class_name in STORED_MODELS.items():
        if type(value).__name__ == class_name:
            fitted = each(pair for pair in vars(value).items() if pair[0].endswith("_"))
            return {"model": kind, "options": each(value.get_params(deep=False).items()), "fitted": fitted}
    raise InputError(f"a model that holds a {type(value).__name__} cannot be saved")


def _rebuild(data: Any, arrays: Any) -> Any:
    def each(fields: dict[str, Any]) -> dict[str, Any]:
        return {key: _rebuild(item, arrays) for key, item in fields.items()}

    match data:
        case list():
            return [_rebuild(item, arrays) for item in data]
        case {"array": key}:
            return arrays[key]
        case {"dict": fields}:
            return each(fields)
        case {"part": name, "fields": fields}:
            return _PARTS[name](**each(fields))
        case {"model": kind, "options": options, "fitted": fitted}:
            model = model_class(kind)(**each(options))
            vars(model).update(each(fitted))
            return model
    return data


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted model, or a dict of them, to one .npz file. `load_model` reads it."""
    arrays: dict[str, Any] = {}

    def keep(array: Any) -> str:
        arrays[key := f"array_{len(arrays)}"] = array
        return key

    description = json.dumps({"version": FORMAT_VERSION, "content": describe(model, keep)})
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, description=np.frombuffer(description.encode(), dtype=np.uint8), **arrays)


def load_model(path: str | Path) -> Any:
    """What `save_model` wrote, with this release or an earlier one. No code in the file is run."""
    for kind in STORED_MODELS:
        model_class(kind)  # importing a model registers its parts
    try:
        with np.load(path, allow_pickle=False) as arrays:
            description = json.loads(arrays["description"].tobytes())
            if description["version"] <= FORMAT_VERSION:
                return _rebuild(description["content"], arrays)
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: is not a readable turbostudy model ({error})") from None
    raise InputError(f"{path}: was saved by a newer turbostudy; upgrade to open it")
