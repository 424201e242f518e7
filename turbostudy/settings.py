"""The base of every table in a TOML file that users write, and its error messages."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from turbostudy.errors import InputError, hint
from turbostudy.files import read_text

Item = TypeVar("Item")


def _refuse_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} is not a number")
    return value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Mapping | BaseModel) else value


Number = Annotated[float, BeforeValidator(_refuse_flag)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_refuse_flag)]
OneOrMore = Annotated[list[Item], BeforeValidator(as_list)]


class Section(BaseModel):
    """A frozen table of settings that refuses unknown keys, naming the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'; {hint(key, cls.model_fields)}")
        return given


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip()[:100] if place else ""
        raise InputError(
            f"{path}: is not valid TOML: {error}{f', in {line!r}' if line else ''}. Text needs straight quotes, as "
            "does a name with an accent; decimals need a point; and a path needs / in place of \\"
        ) from None


@contextmanager
def explained(given: Any) -> Iterator[None]:
    """Turn pydantic's refusal of `given` inside the block into an InputError."""
    try:
        yield
    except ValidationError as error:
        raise _explain(error, given) from None


def _explain(error: ValidationError, given: Any) -> InputError:
    """The first of pydantic's complaints about `given`, as: key: what is wrong; the fix."""
    problem = error.errors()[0]
    context = problem.get("ctx", {})
    keys: list[str] = []
    for step in problem["loc"]:  # pydantic's path also holds union tags, which the user did not write
        if (isinstance(given, Mapping) and step in given) or (isinstance(given, list) and isinstance(step, int)):
            given = given[step]  # type: ignore[index]
            keys.append(f"[{step + 1}]" if isinstance(step, int) else f".{step}")
    match problem["type"]:
        case "value_error":
            text = str(context["error"])
        case "missing":
            text = f"'{problem['loc'][-1]}' is missing; add it"
        case "union_tag_invalid":
            kinds = context["expected_tags"].replace("'", "").split(", ")
            text = f"unknown kind '{context['tag']}'; {hint(context['tag'], kinds)}"
        case "union_tag_not_found":
            text = "'kind' is missing; add it"
        case "model_type" | "dict_type" | "model_attributes_type":
            text = f"{problem['input']!r} is not allowed; write a table, as in {{ key = value }}"
        case _:
            text = f"{problem['input']!r} is not allowed; {problem['msg'].replace('Input should', 'it must')}"
    place = "".join(keys).lstrip(".")
    return InputError(f"{place}: {text}" if place else text)
