"""The study file's `[optimize]`."""

from typing import Self

from pydantic import Field, model_validator

from turbostudy.settings import Count, OneOrMore, Section


class OptimizeSection(Section):
    maximize: OneOrMore[str] = Field(default_factory=list)
    minimize: OneOrMore[str] = Field(default_factory=list)
    subject_to: OneOrMore[str] = Field(default_factory=list)
    budget: Count | None = None
    batch: Count | None = None

    @model_validator(mode="after")
    def _has_an_objective(self) -> Self:
        if not (self.maximize or self.minimize):
            raise ValueError('has no objective; add one, as in maximize = ["efficiency"]')
        return self
