"""The study file as a JSON schema, with which an editor completes, explains and checks its keys."""

import ast
import inspect
from itertools import pairwise
from typing import Any, cast

from pydantic.json_schema import GenerateJsonSchema

from turbostudy.settings import Section, as_list
from turbostudy.studies.study import Study

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and the study file takes a lone item for a list."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        found = super().function_before_schema(schema)
        return {"anyOf": [found["items"], found]} if schema["function"]["function"] is as_list else found

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        found = super().model_schema(schema)
        for base in reversed(schema["cls"].__mro__):
            for key, text in _meanings(base).items() if issubclass(base, Section) else ():
                found["properties"].get(key, {})["description"] = text
        return found

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _meanings(section: type) -> dict[str, str]:
    """The docstring under each field. pydantic can read these too, but would slow every start by doing so."""
    body = cast(ast.ClassDef, ast.parse(inspect.getsource(section)).body[0]).body
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _with_standard_bounds(node: Any) -> Any:
    """pydantic keeps its own names for a bound that is put on a type with a validator."""
    if isinstance(node, dict):
        bounds = {standard: node[key] for key, standard in _BOUNDS.items() if key in node}
        return {key: _with_standard_bounds(value) for key, value in node.items() if key not in _BOUNDS} | bounds
    return list(map(_with_standard_bounds, node)) if isinstance(node, list) else node


def study_schema() -> dict[str, Any]:
    schema = _with_standard_bounds(Study.model_json_schema(schema_generator=_ForToml))
    tables = schema["$defs"]
    tables["ModelSection"] = {"anyOf": [{"type": "string", "description": "A model's kind."}, tables["ModelSection"]]}
    return schema | {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the newest that editors agree on
        "title": "turbostudy study file",
        "description": "Paths are relative to the file.",
        "required": ["evaluator"],  # a pymoo problem brings its own variables
    }
