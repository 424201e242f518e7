"""The built-in plane cascade, of compressor or turbine sections."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics import cascade as physics
from turbostudy.physics.cascade import parameters
from turbostudy.pictures import Picture
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.outcome import Point
from turbostudy.units import convert

if TYPE_CHECKING:
    from turbostudy.physics.geometry import BladeRow

MODEL_VERSION = 1  # raise when a change to the physics alters results, so that old runs are not mixed in
_SOURCES = {"correlations": "cascade correlations", "blade_to_blade": "blade-to-blade calculation"}


class CascadeEvaluator(Evaluator):
    def __init__(self, section: CascadeSection, context: Context) -> None:
        known = parameters.of(section.section, tabulated=section.coordinates is not None)
        self.input_units = {name: each.unit for name, each in known.items()}
        self.responses = parameters.responses(section.model)
        self._units = {each.name: each.unit for each in context.variables if each.unit}
        self._check(section, context, known)
        self.defaults = {
            name: convert(known[name].default, known[name].unit, self._units.get(name, known[name].unit))
            for name in context.columns
            if known[name].default is not None
        }
        self.description = f"Results are simulated by the built-in {_SOURCES[section.model]}, not by CFD or a test."
        self.files = [context.folder / name for name in (section.coordinates, section.measured) if name]
        self._model = physics.Cascade(section.section, section.model)
        if section.coordinates:
            shape = physics.TabulatedSection.read(context.folder / section.coordinates, section.section, 1.0)
            self._model = replace(self._model, shape=shape)
        if section.measured:
            from turbostudy.physics.cascade.measured import learn

            self._model, account = learn(self._model, context.folder / section.measured, section.constants)
            self.description += f" {account}"
        self.identity = {"the built-in model": [MODEL_VERSION, section.section, section.model]} | {
            f"the file {path.name}": hashlib.sha256(path.read_bytes()).hexdigest() for path in self.files
        }

    def _check(self, section: CascadeSection, context: Context, known: Mapping[str, parameters.Parameter]) -> None:
        what = "a section from coordinates" if section.coordinates else f"a {section.section} cascade"
        for name in context.inputs:
            if name not in known:
                raise InputError(f"{what} has no parameter '{name}'; {hint(name, known)}")
        parameters.refuse_rivals(context.inputs)
        if section.coordinates and "solidity" not in context.inputs:
            raise InputError("coordinates need a solidity; add it as a variable, or as constants = { solidity = 1.4 }")
        for name, value in section.constants.items():
            with located("constants"):
                known[name].check(name, value)
        for point, settings in context.points.items():
            for name in settings.keys() & known.keys():
                with located(f"operating point '{point}'"):
                    known[name].check(name, settings[name])
        for each in context.variables:
            for value in each.values if isinstance(each, Choice) else (each.low, each.high):
                with located(f"the variable '{each.name}'"):
                    known[each.name].check(each.name, self._own({each.name: value})[each.name])

    def _own(self, inputs: Point) -> dict[str, Any]:
        """In the model's units."""
        given = {name: unit for name, unit in self._units.items() if not isinstance(inputs.get(name, ""), str)}
        return {**inputs, **{name: convert(inputs[name], given[name], self.input_units[name]) for name in given}}

    def _compute(self, inputs: Point) -> Any:
        return self._model.responses(self._own(inputs))

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:
        from turbostudy.physics.cascade import drawings

        cascades = {}
        for name, inputs in designs.items():
            with suppress(RunFailed):
                cascades[name] = self._model.build(self._own(inputs))
        if not cascades:
            return []
        losses = drawings.loss_picture(cascades, self._model.predict)
        return [*drawings.geometry_pictures(cascades), *drawings.mach_picture(cascades), losses]

    def blade_rows(self, inputs: Point) -> list[BladeRow]:
        from turbostudy.physics.cascade.drawings import blade_row

        values: dict[str, Any] = {name: each.default for name, each in parameters.SIZE.items()} | self._own(inputs)
        section, inflow = self._model.build(values)
        chord = values["chord"] / 1000
        span = chord * (inflow.aspect_ratio if math.isfinite(inflow.aspect_ratio) else 1)
        return [blade_row(section, chord, round(values["blades"]), span)]


class CascadeSection(EvaluatorSection):
    kind: Literal["cascade"]
    section: Literal["turbine", "naca65", "c4", "dca", "mca"] = "turbine"
    model: Literal["correlations", "blade_to_blade"] = "correlations"
    coordinates: str | None = None
    measured: str | None = None

    def build(self, context: Context) -> Evaluator:
        return CascadeEvaluator(self, context)
