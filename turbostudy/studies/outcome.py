"""What came of one evaluation: the one place that decides success or failure."""

import math
import re
import traceback
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from turbostudy.errors import PassingFault, RunFailed
from turbostudy.studies.marks import ANSWERS, FAILURE, failing_answer, is_mark, speaks_of_failure

RESERVED = ("run", "status", "cause")
Point = Mapping[str, Any]
Record = dict[str, Any]

# What solvers, licence servers and queues say when the fault is not the design's.
_LICENCE = r"\blicen[cs](?:es?|ing)\b"
PASSING = re.compile(
    rf"\b(?:no|insufficient|not enough|out of) (?:[\w-]+ ){{0,2}}{_LICENCE}(?! (?:errors?|problems?|needed|required))"
    rf"|(?:unable to|failed to|cannot|could not) (?:\w+ ?){{1,2}} (?:[\w-]+ ){{0,3}}{_LICENCE}"
    rf"|(?<!no ){_LICENCE} (?:[\w-]+ ){{0,3}}(?:unavailable|not available|denied|failed|failure|error|down|timed out)"
    r"|licensed number of users already reached|node[_ ]fail|\blost (?:a |the )?node|node (?:was )?lost"
    r"|lost communication with|preempt(?:ed|ion)|stale file handle|no space left on device|disk quota exceeded"
    r"|unable to contact slurm controller|MaxSubmitJob",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Task:
    """One design at one operating point ("" if the study has none)."""

    run: int
    point: str
    inputs: Point
    attempt: int = 1
    job: Record | None = None  # the queue job that this attempt has submitted


@dataclass(slots=True)
class Outcome:
    """`ok` and `failed` are results. The others leave the run pending:

    retry    a passing fault, which ends the attempt
    lost     the process that made the attempt was killed, which ends it too
    queued   a job is submitted; `details` describes it
    partial  some of the responses, told by hand
    """

    status: Literal["ok", "failed", "retry", "lost", "queued", "partial"]
    values: dict[str, float] = field(default_factory=dict)
    cause: str = ""
    seconds: float = 0.0
    details: Record | None = None  # what the evaluator keeps besides responses, such as a curve
    log: str = ""  # evidence of a failure that the evaluator did not intend; shown, but not journalled

    @classmethod
    def of(cls, returned: Any, seconds: float = 0.0, named: Container[str] = ()) -> Self:
        """From what an evaluator returned, without its labels. A failed run's numbers are kept, though not used.

        A flag such as `converged` decides the status, unless the study has `named` it as data.
        """
        if not isinstance(returned, Mapping) or not returned:
            cause = f"the evaluator returned {returned!r:.60}, not a dict of numbers such as {{'efficiency': 0.9}}"
            return cls("failed", {}, cause, seconds, log=cause)
        values, faults = {}, []
        for name, value in returned.items():
            number, failing = value if type(value) is float else _number(value), failing_answer(str(name))
            if failing is not None and isinstance(value, str):
                number = ANSWERS.get(value.strip().casefold(), number)
            if math.isfinite(number):
                values[str(name)] = number
                if number == failing and name not in named:
                    faults.append(f"{name} is {number == 1}")
            elif value is None and name == "error":
                continue
            elif not isinstance(value, str) or _spells_number(value):
                faults.append(f"{name} is {value!r:.40}, not a finite number")
            elif _tells_of_failure(str(name), value):
                faults.append(f"{name} is {value!r:.200}")
        cause = "; ".join(faults) or ("" if values else f"the evaluator returned {returned!r:.60}, with no number")
        return cls("failed" if cause else "ok", values, cause, seconds, log=cause)

    @classmethod
    def of_error(cls, error: BaseException, seconds: float = 0.0) -> Self:
        intended = isinstance(error, RunFailed | PassingFault)
        cause = (str(error) if intended else f"{type(error).__name__}: {error}").strip()[:2000]
        if isinstance(error, PassingFault) or PASSING.search(cause):
            return cls("retry", {}, cause, seconds)
        log = "" if intended else "".join(traceback.format_exception(error, limit=-2))
        return cls("failed", {}, cause, seconds, log=log)

    def record(self, task: Task) -> Record:
        """As the journal keeps it."""
        record = {"type": "outcome", "run": task.run, "point": task.point, "status": self.status}
        record |= {"values": self.values, "cause": self.cause, "seconds": round(self.seconds, 6)}
        if task.attempt > 1:
            record["attempt"] = task.attempt
        if self.details:
            record["details"] = self.details
        if self.log:
            record["log"] = self.log
        return record


def _tells_of_failure(name: str, text: str) -> bool:
    if name.casefold() == "error":
        return text.strip().casefold() not in ("", "none", "no")
    worded = is_mark(name) or name.casefold() in ("state", "message", "note", "reason", "result")
    return speaks_of_failure(text) if worded else bool(FAILURE.fullmatch(text))


def _spells_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, str) else float(value.item() if hasattr(value, "item") else value)
    except TypeError, ValueError, OverflowError, RuntimeError:
        return math.nan
