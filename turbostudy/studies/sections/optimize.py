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
    maximize: OneOrMore[str] = Field(default_factory=list)
    minimize: OneOrMore[str] = Field(default_factory=list)
    subject_to: OneOrMore[str] = Field(default_factory=list)
    budget: Annotated[Count, Field(le=MAX_BUDGET)] | None = None
    batch: Count | None = None
    method: Literal["auto", "surrogate", "nsga2", "nsga3", "de"] = "auto"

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
    file: str


class CoarseSection(Section):
    """`cost` is that of one coarse run, in runs of the study's own evaluator."""

    evaluator: GivenEvaluator
    cost: Annotated[Number, Field(ge=0, lt=1)]
    workers: Count = 1
