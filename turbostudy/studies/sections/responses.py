"""The study file's `[responses]`."""

from typing import Self

from pydantic import model_validator

from turbostudy.doe.variables import Continuous
from turbostudy.settings import Number, Section


class ResponseSection(Section):
    """`low` and `high` are what is physically possible: a run outside them has failed."""

    unit: str = ""
    low: Number | None = None
    high: Number | None = None
    expression: str | None = None
    column: str | None = None

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low is not None and self.high is not None:
            Continuous("", self.low, self.high)
        return self
