"""The study file's `[variables]`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from turbostudy.doe.variables import Choice, Continuous, Levels, Variable
from turbostudy.settings import Number, Section


def _plain_value(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, bool | int | float | str) or value != value or value in (float("inf"), -float("inf")):
        raise ValueError(f"{value!r} is not allowed; give a number, a text in quotes, true or false")
    return value


Value = Annotated[Any, BeforeValidator(_plain_value)]


class VariableSection(Section):
    low: Number | None = None
    """The lower bound."""
    high: Number | None = None
    """The upper bound."""
    step: Number | None = None
    """Makes the values evenly spaced, from `low`. Whole numbers reach the evaluator as integers."""
    levels: list[Number] | None = None
    """Ordered, uneven values, in place of a range."""
    choices: list[Value] | None = None
    """Options with no order, in place of a range."""
    unit: str = ""
    """Labels the report, and is converted where an evaluator or a table has a unit of its own."""
    column: str | None = None
    """Its header in tables, if that is not its name."""
    tolerance: Annotated[Number, Field(gt=0)] | None = None
    """How far it strays in manufacture or service, in its own unit, for robust design."""
    distribution: Literal["normal", "uniform"] = "normal"
    """How it is spread within the tolerance."""

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, given: Any) -> Any:
        if isinstance(given, list | tuple | int | float | str):
            raise ValueError(
                f"{given!r} is not allowed; write {{ low = 20, high = 35 }}, {{ levels = [1, 2, 4] }} or "
                '{ choices = ["a", "b"] }, and put a fixed value in the evaluator\'s constants'
            )
        return given

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = [key for key in ("low", "high", "step", "levels", "choices") if getattr(self, key) is not None]
        if given not in (["low", "high"], ["low", "high", "step"], ["levels"], ["choices"]):
            raise ValueError(
                f"has {' and '.join(given) or 'no range'}; give low and high (and a step, if any), "
                "or levels, or choices"
            )
        if self.tolerance is None and "distribution" in self.model_fields_set:
            raise ValueError("has a distribution but no tolerance; add one, as in tolerance = 0.5")
        variable = self.build("")
        if self.tolerance is not None and isinstance(variable, Choice):
            raise ValueError("is a choice, so it cannot have a tolerance; remove it")
        if (
            self.tolerance is not None
            and not isinstance(variable, Choice)
            and self.tolerance > variable.high - variable.low
        ):
            raise ValueError(
                f"tolerance = {self.tolerance:g} is wider than the range; give it in the variable's own unit"
            )
        return self

    def build(self, name: str, default_unit: str = "") -> Variable:
        unit = self.unit or default_unit
        if self.low is None or self.high is None:
            return (
                Choice(name, self.choices, unit) if self.choices is not None else Levels(name, self.levels or [], unit)
            )
        if self.step is None:
            return Continuous(name, self.low, self.high, unit)
        return Levels.stepped(name, self.low, self.high, self.step, unit)
