"""The study file's `[optimize]`, `[earlier]` and `[coarse]`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from turbostudy.settings import Count, Number, OneOrMore, Section
from turbostudy.studies.evaluators import EvaluatorKind
from turbostudy.studies.evaluators.pymoo_problem import is_problem

MAX_OBJECTIVES = 5
MAX_BUDGET = 1_000_000
MOST_SURROGATE_RUNS = 1000


def _in_full(given: Any) -> Any:
    if is_problem(given):
        return {"kind": "pymoo", "problem": given}
    return {"kind": "python", "function": given} if callable(given) else given


GivenEvaluator = Annotated[EvaluatorKind, BeforeValidator(_in_full)]


class OptimizeSection(Section):
    """What is wanted, and how many runs it may take."""

    maximize: OneOrMore[str] = Field(default_factory=list)
    """Responses, variables or formulas to make large."""
    minimize: OneOrMore[str] = Field(default_factory=list)
    """Responses, variables or formulas to make small."""
    subject_to: OneOrMore[str] = Field(default_factory=list)
    """Limits, such as "stall_margin >= 0.15" or "flow == baseline.flow +- 2%"."""
    budget: Annotated[Count, Field(le=MAX_BUDGET)] | None = None
    """Designs in all, with the initial and the failed ones; by default 10 a variable, and at least 40."""
    batch: Count | None = None
    """Designs proposed together; by default, one as each worker falls free."""
    method: Literal["auto", "surrogate", "nsga2", "nsga3", "de"] = "auto"
    """Surrogates, or pymoo directly on the evaluator; "auto" takes surrogates up to a budget of 1,000."""

    @model_validator(mode="after")
    def _suits_its_method(self) -> Self:
        count = len(self.maximize) + len(self.minimize)
        if not count:
            raise ValueError('has no objective; add one, as in maximize = ["efficiency"]')
        if count > MAX_OBJECTIVES:
            raise ValueError(f"has {count} objectives; keep {MAX_OBJECTIVES} at most, and make limits of the rest")
        if self.method in ("de", "nsga3") and (count == 1) != (self.method == "de"):
            suits = "one objective" if self.method == "de" else "several objectives"
            raise ValueError(f'method = "{self.method}" is for {suits}, not {count}; leave it out')
        return self

    @property
    def chosen_method(self) -> str:
        if self.method != "auto":
            return self.method
        if (self.budget or 0) <= MOST_SURROGATE_RUNS:
            return "surrogate"
        return {1: "de", 2: "nsga2"}.get(len(self.maximize) + len(self.minimize), "nsga3")


class EarlierSection(Section):
    """Runs made before the study, which are outside its budget."""

    file: str
    """A table with a column for each variable and each response that the goal reads."""


class CoarseSection(Section):
    """A cheaper, rougher evaluator that guides the runs of the study's own."""

    evaluator: GivenEvaluator
    """As [evaluator]; it returns some of the same responses, by the same names."""
    cost: Annotated[Number, Field(ge=0, lt=1)]
    """The cost of one coarse run, in runs of the study's own evaluator."""
    workers: Count = 1
    """How many coarse runs are made at once."""
