"""A pymoo `Problem` as the evaluator. Its objectives are f1, f2, ...; its constraints g1, ... and h1, ..."""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_serializer, field_validator
lazy from pymoo.core.variable import Binary, Choice, Integer
lazy from pymoo.problems import get_problem

from turbostudy.errors import InputError, listing, located
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.outcome import Point

_EQUALITY_TOLERANCE = 1e-4  # pymoo's own


def is_problem(given: Any) -> bool:
    """Without importing pymoo."""
    return any(each.__module__ == "pymoo.core.problem" for each in type(given).__mro__)


def _responses(problem: Any) -> dict[str, list[str]]:
    counts = {"F": problem.n_obj, "G": problem.n_ieq_constr, "H": problem.n_eq_constr}
    return {key: [f"{key.lower()}{index + 1}" for index in range(count)] for key, count in counts.items()}


class PymooEvaluator(Evaluator):
    """The study's variables are the problem's in order or, where it has `vars`, by name."""

    def __init__(self, problem: Any, context: Context) -> None:
        self._problem, self._names = problem, [each.name for each in context.variables]
        self._by_name = getattr(problem, "vars", None) is not None
        if len(context.inputs) > len(self._names):
            raise InputError("a pymoo problem takes no constants or operating points; remove them")
        if self._by_name and set(self._names) != set(problem.vars):
            raise InputError(
                f"the problem's variables are {listing(problem.vars)}; use those, or leave [variables] out"
            )
        if not self._by_name and len(self._names) != problem.n_var:
            raise InputError(
                f"the problem has {problem.n_var} variables and the study {len(self._names)}; "
                "match them, or leave [variables] out"
            )
        self.responses = {name: "" for names in _responses(problem).values() for name in names}
        self.description = f"Results come from the pymoo problem {type(problem).__name__}."
        numbers = {
            name: np.asarray(value).tolist()
            for name, value in sorted(vars(problem).items())
            if isinstance(value, int | float | str | np.ndarray)
        }
        self.identity = {
            "the problem's class": type(problem).__qualname__,
            "the problem's settings": hashlib.sha256(repr(numbers).encode()).hexdigest()[:16],
        }

    def _compute(self, inputs: Point) -> Any:
        x = np.array([dict(inputs)]) if self._by_name else np.array([[inputs[name] for name in self._names]])
        x = x.astype(float) if not self._by_name and self._problem.vtype not in (int, bool) else x
        found = self._problem.evaluate(x, return_as_dictionary=True)
        return {
            name: value
            for key, names in _responses(self._problem).items()
            if names
            for name, value in zip(names, found[key][0], strict=True)
        }


class PymooSection(EvaluatorSection):
    kind: Literal["pymoo"]
    problem: Any
    """A name that pymoo's get_problem knows or, in Python, a Problem."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Arguments for get_problem."""

    @field_validator("problem")
    @classmethod
    def _is_a_problem(cls, problem: Any) -> Any:
        if not (isinstance(problem, str) or is_problem(problem)):
            raise ValueError(f'{problem!r} must be a pymoo Problem, or the name of one, as in "zdt1"')
        return problem

    @field_serializer("problem")
    def _as_text(self, problem: Any) -> str:
        return problem if isinstance(problem, str) else type(problem).__name__

    def build(self, context: Context) -> Evaluator:
        return PymooEvaluator(_made(self.problem, self.options), context)


def _made(problem: Any, options: Mapping[str, Any]) -> Any:
    if not isinstance(problem, str):
        return problem

    try:
        return get_problem(problem, **options)
    except Exception as error:  # pymoo raises a bare Exception for an unknown name
        raise InputError(
            f"problem = '{problem}' cannot be made ({error}); give a name and options that pymoo's get_problem takes"
        ) from None


def completed(tables: dict[str, Any]) -> dict[str, Any]:
    """A study's tables, with the variables and the goal of its pymoo problem where it states none of its own."""
    section = tables.get("evaluator")
    if is_problem(section):
        section = {"kind": "pymoo", "problem": section}
    if not isinstance(section, Mapping) or section.get("kind") != "pymoo":
        return tables
    given, options = section.get("problem"), section.get("options", {})
    if not (isinstance(given, str) or is_problem(given)) or not isinstance(options, Mapping):
        raise InputError('evaluator: needs a problem, as in problem = "zdt1", and any options as a table')
    with located("evaluator"):
        problem = _made(given, options)
        tables = tables | {"evaluator": section, "variables": tables.get("variables") or _variables(problem)}
    goal = tables.get("optimize")
    if isinstance(goal, Mapping) and not goal.keys() & {"maximize", "minimize"}:
        names, own = _responses(problem), goal.get("subject_to", [])
        limits = [f"{name} <= 0" for name in names["G"]] + [
            f"{name} == 0 +- {_EQUALITY_TOLERANCE}" for name in names["H"]
        ]
        tables["optimize"] = {
            **goal,
            "minimize": names["F"],
            "subject_to": limits + (own if isinstance(own, list) else [own]),
        }
    return tables


def _variables(problem: Any) -> dict[str, dict[str, Any]]:

    if getattr(problem, "vars", None) is None:
        if not problem.has_bounds():
            raise InputError("the problem has no bounds; give it xl and xu, or add [variables]")
        step = {"step": 1} if problem.vtype in (int, bool) else {}
        return {
            f"x{index + 1}": {"low": float(low), "high": float(high)} | step
            for index, (low, high) in enumerate(zip(*problem.bounds(), strict=True))
        }
    return {
        name: {"choices": [False, True] if isinstance(each, Binary) else list(each.options)}
        if isinstance(each, Binary | Choice)
        else dict(zip(("low", "high"), each.bounds, strict=True)) | ({"step": 1} if isinstance(each, Integer) else {})
        for name, each in problem.vars.items()
    }
