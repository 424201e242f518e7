"""A user's Python function: keyword arguments in, a dict of numbers out."""

import inspect
import sys
import time
import traceback
import types
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_serializer, field_validator

from turbostudy.errors import InputError, hint, listing
from turbostudy.settings import Number
from turbostudy.studies.evaluators.base import Context, Evaluator, SolverSection
from turbostudy.studies.evaluators.python_source import digest, function_tree, local_modules, returned_names
from turbostudy.studies.evaluators.python_state import own_code_by_value, stands_alone
from turbostudy.studies.evaluators.python_values import values_read
from turbostudy.studies.journal import Run
from turbostudy.studies.outcome import Outcome, Point, Record, Task

_CODE, _VALUES = "the code", "a value that it reads"


class PythonEvaluator(Evaluator):
    def __init__(self, section: PythonSection, context: Context) -> None:
        function, self.vectorized = section.function, section.vectorized
        self.memory = section.memory and section.memory * 1e9
        # A function that shares state with its caller, such as a list that counts calls, works only in its process.
        self.isolated = bool(isinstance(function, str) or section.timeout or self.memory or stands_alone(function))
        self._source: tuple[Path, str] | None = None
        if isinstance(function, str):
            file, _, name = function.rpartition(":")
            self._source = path, _ = (context.folder / file).resolve(), name
            modules = local_modules(path)
            self._function = _load(path, name, list(modules))
            trees = list(modules.values())
            self.identity = {"the function's name": name}
            self.description = f"Results come from the Python function {function}."
        else:
            self._function = function
            tree = function_tree(getattr(function, "func", function))
            trees = [tree] if tree else []
            self.identity = {_VALUES: values_read(function)}
            self.description = f"Results come from the Python function {_name(function)}."
        self.identity = {**self.identity, _CODE: sorted(map(digest, trees)) or None}
        self._code_as_once_stored = sorted(digest(tree, ignored="") for tree in trees)  # by 0.1.0 on Python 3.15
        _check_arguments(self._function, context.inputs)
        names = returned_names(self._function)
        self.responses = None if names is None else dict.fromkeys(names, "")

    def _compute(self, inputs: Point) -> Any:
        return self._function(**inputs)

    def evaluate(self, task: Task) -> Outcome:
        return self._evaluate_all([task])[0] if self.vectorized else super().evaluate(task)

    def records(self, tasks: Sequence[Task]) -> list[Record]:
        if not self.vectorized:
            return super().records(tasks)
        return [outcome.record(task) for task, outcome in zip(tasks, self._evaluate_all(tasks), strict=True)]

    def _evaluate_all(self, tasks: Sequence[Task]) -> list[Outcome]:
        """One call with an array for each input. If it raises, halve the tasks to find those at fault."""
        start = time.perf_counter()
        try:
            returned = self._function(
                **{name: np.array([task.inputs[name] for task in tasks]) for name in tasks[0].inputs}
            )
            if not isinstance(returned, Mapping) or not returned:
                return [Outcome.of(returned)] * len(tasks)
            columns = [np.broadcast_to(column, len(tasks)).tolist() for column in returned.values()]
        except (Exception, SystemExit) as error:
            outcome = Outcome.of_error(error, (time.perf_counter() - start) / len(tasks))
            if len(tasks) == 1 or outcome.status == "retry":
                return [outcome] * len(tasks)
            return self._evaluate_all(tasks[: len(tasks) // 2]) + self._evaluate_all(tasks[len(tasks) // 2 :])
        seconds = (time.perf_counter() - start) / len(tasks)
        rows = (dict(zip(returned, row, strict=True)) for row in zip(*columns, strict=True))
        return [Outcome.of(row, seconds, self.named) for row in rows]

    def reconcile(self, identity: Mapping[str, Any], runs: Sequence[Run]) -> list[int]:
        """A value that only one side knows proves nothing."""
        before, now = identity.get(_VALUES, {}), self.identity.get(_VALUES, {})
        if changed := [name for name in now if before.get(name, now[name]) != now[name]]:
            raise InputError(f"{_VALUES} has changed ({listing(changed)})")
        settled = [_VALUES, _CODE] if identity.get(_CODE) == self._code_as_once_stored else [_VALUES]
        return super().reconcile({**identity, **{phrase: self.identity.get(phrase) for phrase in settled}}, runs)

    def travelling(self) -> AbstractContextManager[None]:
        return nullcontext() if self._source else own_code_by_value(self._function)

    def __getstate__(self) -> dict[str, Any]:
        """A worker process loads the file for itself."""
        return vars(self) | ({"_function": None} if self._source else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._source:
            self._function = _load(*self._source, [])


class PythonSection(SolverSection):
    kind: Literal["python"]
    function: Any
    """FILE.py:NAME of a function that takes keyword arguments and returns a dict of numbers."""
    vectorized: bool = False
    """Whether the function takes and returns arrays, with a value for each design."""
    memory: Annotated[Number, Field(gt=0)] | None = None
    """GB that a run may use. By default 80 % of the machine's."""

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: Any) -> Any:
        if not callable(function) and not (isinstance(function, str) and ".py:" in function):
            raise ValueError(f'{function!r} must name a file and a function in it, as in "model.py:evaluate"')
        return function

    @field_serializer("function")
    def _as_text(self, function: Any) -> str:
        return function if isinstance(function, str) else _name(function)

    def build(self, context: Context) -> Evaluator:
        return self.configure(PythonEvaluator(self, context))


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _load(path: Path, name: str, helpers: Sequence[Path]) -> Callable[..., Any]:
    """Run the file afresh, as `import` would from its own folder."""
    if not path.is_file():
        raise InputError(f"function: there is no file {path}; paths are relative to the study file")
    if str(path.parent) in sys.path:
        sys.path.remove(str(path.parent))
    sys.path.insert(0, str(path.parent))
    for helper in helpers:  # an earlier study in this process may have loaded another of that name
        if helper.stem not in sys.stdlib_module_names and helper.parent == path.parent:
            sys.modules.pop(helper.stem, None)
    module = sys.modules[f"_study_{path.stem}"] = types.ModuleType(f"_study_{path.stem}")
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path.name}, line {lines[-1]}" if lines else path.name
        raise InputError(f"function: {place} cannot be loaded: {type(error).__name__}: {error}") from None
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise InputError(f"function: {path.name} has no function '{name}'; {hint(name, functions)}")
    return functions[name]


def _check_arguments(function: Callable[..., Any], inputs: Sequence[str]) -> None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    accepted = [each.name for each in named]
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        for name in inputs:
            if name not in accepted:
                raise InputError(f"{_name(function)}() has no argument '{name}'; {hint(name, accepted)}")
    for each in named:
        if each.default is each.empty and each.name not in inputs:
            raise InputError(f"{_name(function)}() needs '{each.name}'; add it to [variables] or [evaluator.constants]")
