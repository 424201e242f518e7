"""What every evaluator offers a study."""

import time
from collections.abc import Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from turbostudy.doe.variables import Variable
from turbostudy.errors import InputError
from turbostudy.pictures import Picture
from turbostudy.settings import Count, Number, Section
from turbostudy.studies.journal import Run
from turbostudy.studies.outcome import Outcome, Point, Record, Task
from turbostudy.studies.sections.responses import ResponseSection
from turbostudy.studies.sections.variables import Value

if TYPE_CHECKING:
    import pandas as pd

    from turbostudy.physics.geometry import BladeRow


@dataclass(frozen=True)
class Context:
    """What an evaluator is told about its study, so that it can refuse before any run."""

    folder: Path  # that the study's paths are relative to
    variables: Sequence[Variable]
    columns: Mapping[str, str]  # each variable's header in tables
    inputs: Sequence[str]  # all that a task will hold: variables, constants and operating-point settings
    responses: Mapping[str, ResponseSection]  # those declared and not derived
    wanted: Sequence[str]  # names that the goal and the derived responses read
    constants: Mapping[str, Any] = field(default_factory=dict)
    points: Mapping[str, Point] = field(default_factory=dict)


class Evaluator:
    """A point to a typed outcome. A subclass supplies `_compute`, and whichever attributes apply."""

    description = ""  # where the numbers come from, for the report
    responses: Mapping[str, str] | None = None  # name to unit, if known before a run
    input_units: Mapping[str, str] = {}
    defaults: Mapping[str, Any] = {}  # the inputs of its reference design, in the study's units
    pool: pd.DataFrame | None = None  # the only designs that it can evaluate, if so
    files: Sequence[Path] = ()  # that it reads, and results must not overwrite
    identity: Mapping[str, Any] = {}  # what old runs depend on, by a phrase for it
    named: Container[str] = ()  # all that the study names; a flag among them marks no failure
    converts = False  # whether results are converted to the units in [responses]
    overall: Mapping[str, str] = {}  # responses of a whole design that `combine` gives, name to unit

    isolated = False  # whether even a single worker should be a process of its own
    vectorized = False  # whether `records` is worth giving many tasks at once
    queued = False  # whether it submits jobs, and is asked again until they end
    tidy = False  # whether processes that a run leaves behind are ended with it
    timeout: float | None = None  # seconds
    memory: float | None = None  # bytes, of the worker process
    licences: int | None = None  # the most runs at once
    retries = 4  # of a passing fault
    retry_wait = 1.0  # seconds before the first retry; each later wait is four times as long

    def prepare(self, folder: Path, *, here: bool) -> None:
        """Called before any run with the results folder, and whether the runs are on this machine."""

    def travelling(self) -> AbstractContextManager[None]:
        """In force while it is pickled for a worker process."""
        return nullcontext()

    def _compute(self, inputs: Point) -> Any:
        """A dict of numbers. Any exception is a failed run."""
        raise NotImplementedError

    def evaluate(self, task: Task) -> Outcome:
        start = time.perf_counter()
        try:
            return Outcome.of(self._compute(task.inputs), time.perf_counter() - start, self.named)
        except (Exception, SystemExit) as error:
            return Outcome.of_error(error, time.perf_counter() - start)

    def records(self, tasks: Sequence[Task]) -> list[Record]:
        return [self.evaluate(task).record(task) for task in tasks]

    def log(self, task: Task) -> str:
        """The end of what a run has printed, for showing."""
        return ""

    def poll_seconds(self, job: Record) -> float:
        """How long to wait before asking after a queue job again."""
        raise NotImplementedError

    def reconcile(self, identity: Mapping[str, Any], runs: Sequence[Run]) -> list[int]:
        """Given the identity that finished `runs` had, refuse a change, or name runs to evaluate again."""
        for phrase in {**identity, **self.identity}:
            if identity.get(phrase) != self.identity.get(phrase):
                raise InputError(f"{phrase} has changed")
        return []

    def solves_as(self, identity: Mapping[str, Any]) -> bool:
        """Whether runs with that identity differ at most in how they were read, so that `read_again` can mend them."""
        return False

    def read_again(self, folder: Path, task: Task, *, succeeded: bool) -> Outcome | None:
        """What a finished run's files in the results `folder` give now; None if it left none that are whole."""
        return None

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:
        """Drawings of these designs, by their names in the report. Never a paid run."""
        return []

    def result_pictures(self, results: Mapping[str, Sequence[Outcome]]) -> list[Picture]:
        """Drawings of designs' outcomes at each operating point, by their names in the report."""
        return []

    def blade_rows(self, inputs: Point) -> list[BladeRow]:
        """The design's blades, for a mesher or CAD; none if it has no geometry. Never a paid run."""
        return []

    def combine(self, outcomes: Sequence[Outcome]) -> dict[str, float]:
        """The `overall` responses, from a design's successful outcomes at all operating points. May raise RunFailed."""
        return {}


class EvaluatorSection(Section):
    constants: dict[str, Value] = Field(default_factory=dict)
    """Fixed values that are passed along with the variables."""

    def build(self, context: Context) -> Evaluator:
        raise NotImplementedError


class SolverSection(EvaluatorSection):
    """The keys of evaluators that run users' own code."""

    timeout: Annotated[Number, Field(gt=0, le=1e8)] | None = None
    """Seconds for a run. By default, once three have succeeded, 100 times the longest and at least a day."""
    licences: Count | None = None
    """The most runs at once. By default there is no cap."""
    retries: Annotated[int, Field(ge=0)] = Evaluator.retries
    """How often a run is tried again after a passing fault, such as no licence."""
    retry_wait: Annotated[Number, Field(ge=0)] = Evaluator.retry_wait
    """Seconds before the first retry. Each later wait is four times the last."""

    def configure(self, evaluator: Evaluator) -> Evaluator:
        evaluator.timeout, evaluator.licences = self.timeout, self.licences
        evaluator.retries, evaluator.retry_wait = self.retries, self.retry_wait
        return evaluator
