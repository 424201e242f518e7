"""`{{name}}` and `{{name:.3f}}` in a template's files and in commands."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from turbostudy.errors import InputError, hint

PLACEHOLDER = re.compile(r"\{\{ *([^\W\d]\w*)(?::([^{}\n]*?))? *\}\}")
ENVIRONMENT_PREFIX = "TURBOSTUDY_"
Samples = Mapping[str, Sequence[Any]]  # for each name, its every possible text, or else some number
_INERT = re.compile(r"[\w.+,:=@/-]+")


def as_text(value: Any, form: str | None = None) -> str:
    """Numbers keep every digit unless a format says otherwise."""
    return format(str(value).lower() if isinstance(value, bool) else value, form or "")


def fill(text: str, values: Mapping[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda match: as_text(values[match[1]], match[2]), text)


def is_inert(name: str, samples: Samples) -> bool:
    """Whether a shell would take each of its values for one plain word."""
    return all(_INERT.fullmatch(value) for value in samples[name] if isinstance(value, str))


def check(text: str, samples: Samples, *, script: bool = False) -> set[str]:
    """Refuse placeholders that cannot be filled, or that a `script` would run as code. Returns their names."""
    found = dict.fromkeys(PLACEHOLDER.findall(text))
    for name, form in found:
        if name not in samples:
            raise InputError(f"{{{{{name}}}}} is not a variable, constant or point setting; {hint(name, samples)}")
        for value in samples[name]:
            try:
                if re.search(r"\d{4}", form):  # so wide a field is a slip, and could fill the memory
                    raise ValueError(form)
                as_text(value, form)
            except ValueError, OverflowError:
                raise InputError(
                    f"{{{{{name}:{form}}}}} cannot format {value!r}; use one of Python's formats, such as .4f"
                ) from None
        if script and not is_inert(name, samples):
            raise InputError(
                f"a value of {{{{{name}}}}} has spaces or signs that a shell would take for code; "
                f'write "${ENVIRONMENT_PREFIX}{name}" in its place'
            )
    return {name for name, _ in found}
