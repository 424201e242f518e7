import json
import tomllib
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from turbostudy import InputError, Study
from turbostudy.studies import examples
from turbostudy.studies.schema import study_schema
from turbostudy.studies.setup import Setup

SCHEMA = study_schema()
EXAMPLES = {
    file.parent.name: tomllib.loads(file.read_text(encoding="utf-8"))
    for file in sorted(Path(examples.__file__).parent.glob("*/study.toml"))
}
FULL = {
    "seed": 1,
    "variables": {
        "a": {"low": 0, "high": 1, "unit": "mm", "tolerance": 0.1},
        "n": {"low": 3, "high": 9, "step": 2},
        "c": {"choices": ["p", "q"]},
    },
    "evaluator": {"kind": "manual", "constants": {"rpm": 2000}},
    "points": {"cruise": {"speed": 0.9}},
    "responses": {"y": {"low": 0, "unit": "m"}, "z": {"expression": "2 * cruise.y"}},
    "baseline": {"a": 0.5, "n": 5, "c": "p"},
    "design": {"kind": "orthogonal_array", "levels": 3},
    "surrogate": {"model": ["auto", {"kind": "svr", "kernel": "rbf"}], "folds": 3},
    "sensitivity": {"methods": "sobol", "uncertainty": {"a": {"std": 0.1}}},
    "optimize": {"maximize": "z", "subject_to": ["cruise.y <= baseline.cruise.y", "a < n"], "budget": 40},
}
SLIPS = [None, 0, -1, 2, 0.5, 1e300, True, "", "a", "y", "rbf", [], [1], ["a"], [[]], {}, {"a": 1}, {"kind": []}]


def places(node, path=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*path, key)
        yield from places(value, (*path, key))


def edited(path, value):
    """FULL with another value at `path`, or without that key for None."""
    table = study = deepcopy(FULL)
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    if value is None:
        del table[path[-1]]
    return study


@settings(max_examples=600)
@given(st.sampled_from(list(places(FULL))), st.sampled_from(SLIPS))
def test_any_slip_gives_a_study_or_a_message(path, value):
    with suppress(InputError):
        assert Setup(Study(**edited(path, value))).space.names


@pytest.mark.parametrize("tables", [FULL, *EXAMPLES.values()], ids=["full", *EXAMPLES])
def test_the_schema_takes_what_the_program_takes(tables):
    assert Study(**tables).variables
    assert list(Draft7Validator(SCHEMA).iter_errors(tables)) == []


@pytest.mark.parametrize(
    ("path", "value"),
    [(("optimize", "budgit"), 9), (("design", "kind"), "lhs"), (("surrogate", "folds"), 1), (("evaluator",), None)],
)
def test_the_schema_marks_a_mistake(path, value):
    assert not Draft7Validator(SCHEMA).is_valid(edited(path, value))


def meanings(schema):
    tables = {"": schema} | {name: each.get("anyOf", [each])[-1] for name, each in schema["$defs"].items()}
    return {
        f"{name}.{key}": about.get("description")
        for name, table in tables.items()
        for key, about in table["properties"].items()
    }


def test_the_command_prints_a_valid_schema(command):
    printed = json.loads(command("schema")[1])
    Draft7Validator.check_schema(printed)
    assert meanings(printed)["VariableSection.low"] == "The lower bound."


def test_every_key_is_explained_and_the_manual_has_this_schema():
    assert [key for key, meaning in meanings(SCHEMA).items() if not meaning and not key.endswith(".kind")] == []
    assert json.loads((Path(__file__).parents[2] / "docs" / "study.schema.json").read_text()) == SCHEMA
