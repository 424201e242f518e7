"""A study's inputs as the parameters of a built-in model: checked by name and kind, and put in the model's units."""

from collections.abc import Mapping
from typing import Any

from turbostudy.doe.variables import Choice, Continuous
from turbostudy.errors import InputError, hint, located
from turbostudy.studies.evaluators.base import Context
from turbostudy.studies.outcome import Point
from turbostudy.units import convert


class ModelInputs:
    """`units` names every parameter of the model, which messages call `what`. All parameters are numbers."""

    def __init__(self, what: str, units: Mapping[str, str], constants: Point, context: Context) -> None:
        for name in context.inputs:
            if name not in units:
                raise InputError(f"{what} has no parameter '{name}'; {hint(name, units)}")
        tables = {"constants": constants} | {f"points.{name}": each for name, each in context.points.items()}
        for place, settings in tables.items():
            for name in settings.keys() & units.keys():
                if isinstance(value := settings[name], str | bool):
                    raise InputError(f"{place}.{name}: '{value}' must be a number, in {units[name] or 'no unit'}")
        self._own, self._given = units, {each.name: each.unit or units[each.name] for each in context.variables}
        for each in context.variables:
            if isinstance(each, Choice) and any(isinstance(value, str | bool) for value in each.values):
                raise InputError(f"'{each.name}' is a number; give it low and high, or levels")
            with located(f"the unit of '{each.name}'"):
                convert(1.0, self._given[each.name], units[each.name])

    def own(self, inputs: Point) -> dict[str, Any]:
        """In the model's units."""
        return {
            name: convert(value, self._given[name], self._own[name]) if name in self._given else value
            for name, value in inputs.items()
        }

    def defaults(self, reference: Mapping[str, Any]) -> dict[str, Any]:
        """The variables' values in the model's `reference` design, in the study's units, where it has them."""
        return {
            name: convert(reference[name], self._own[name], unit)
            for name, unit in self._given.items()
            if reference.get(name) is not None
        }


def require_whole_blades(context: Context) -> None:
    for each in context.variables:
        if each.name.endswith("blades") and isinstance(each, Continuous):
            raise InputError(f"'{each.name}' is a count; add step = 1 to it")
