"""The study file's `[responses]`."""

from typing import Self

from pydantic import model_validator

from turbostudy.doe.variables import Continuous
from turbostudy.settings import Number, Section


class ResponseSection(Section):
    unit: str = ""
    """Labels the report, and is converted where an evaluator or a table has a unit of its own."""
    low: Number | None = None
    """The least that is physically possible: a run below it has failed."""
    high: Number | None = None
    """The most that is physically possible: a run above it has failed."""
    expression: str | None = None
    """A formula of variables and other responses, if the evaluator does not return this one."""
    column: str | None = None
    """Its header in tables, if that is not its name."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low is not None and self.high is not None:
            Continuous("", self.low, self.high)
        return self
