"""The values in a JSON file, by their dotted paths."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from turbostudy.errors import InputError
from turbostudy.files import read_text


def read_json(path: Path) -> dict[str, Any]:
    """`{"a": {"b": [5]}}` gives `a.b.0`."""
    text = read_text(path)
    try:
        return dict(_leaves(json.loads(text, parse_int=float), ()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from None


def _leaves(node: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, (*keys, str(key)))
    else:
        yield ".".join(keys), node
