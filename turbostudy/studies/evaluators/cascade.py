"""The built-in plane cascade, of compressor or turbine sections."""

import hashlib
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.physics import cascade as physics
from turbostudy.physics.cascade import parameters
from turbostudy.pictures import Picture
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.evaluators.model_inputs import ModelInputs
from turbostudy.studies.outcome import Point
lazy from turbostudy.physics.cascade import drawings
lazy from turbostudy.physics.cascade.measured import learn

if TYPE_CHECKING:
    from turbostudy.physics.geometry import BladeRow

MODEL_VERSION = 1  # raise when a change to the physics alters results, so that old runs are not mixed in
_SOURCES = {"correlations": "cascade correlations", "blade_to_blade": "blade-to-blade calculation"}


class CascadeEvaluator(Evaluator):
    def __init__(self, section: CascadeSection, context: Context) -> None:
        known = parameters.of(section.section, tabulated=section.coordinates is not None)
        self.input_units = {name: each.unit for name, each in known.items()}
        self.responses = parameters.responses(section.model)
        what = "a section from coordinates" if section.coordinates else f"a {section.section} cascade"
        self._inputs = ModelInputs(what, self.input_units, section.constants, context)
        self._check(section, context, known)
        self.defaults = self._inputs.defaults({name: each.default for name, each in known.items()})
        self.description = f"Results are simulated by the built-in {_SOURCES[section.model]}, not by CFD or a test."
        self.files = [context.folder / name for name in (section.coordinates, section.measured) if name]
        self._model = physics.Cascade(section.section, section.model)
        if section.coordinates:
            shape = physics.TabulatedSection.read(context.folder / section.coordinates, section.section, 1.0)
            self._model = replace(self._model, shape=shape)
        if section.measured:
            self._model, account = learn(self._model, context.folder / section.measured, section.constants)
            self.description += f" {account}"
        self.identity = {"the built-in model": [MODEL_VERSION, section.section, section.model]} | {
            f"the file {path.name}": hashlib.sha256(path.read_bytes()).hexdigest() for path in self.files
        }

    def _check(self, section: CascadeSection, context: Context, known: Mapping[str, parameters.Parameter]) -> None:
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
                    known[each.name].check(each.name, self._inputs.own({each.name: value})[each.name])

    def _compute(self, inputs: Point) -> Any:
        return self._model.responses(self._inputs.own(inputs))

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:

        cascades = {}
        for name, inputs in designs.items():
            with suppress(RunFailed):
                cascades[name] = self._model.build(self._inputs.own(inputs))
        if not cascades:
            return []
        losses = drawings.loss_picture(cascades, self._model.predict)
        return [*drawings.geometry_pictures(cascades), *drawings.mach_picture(cascades), losses]

    def blade_rows(self, inputs: Point) -> list[BladeRow]:

        values: dict[str, Any] = {name: each.default for name, each in parameters.SIZE.items()} | self._inputs.own(
            inputs
        )
        section, inflow = self._model.build(values)
        chord = values["chord"] / 1000
        span = chord * (inflow.aspect_ratio if math.isfinite(inflow.aspect_ratio) else 1)
        return [drawings.blade_row(section, chord, round(values["blades"]), span)]


class CascadeSection(EvaluatorSection):
    kind: Literal["cascade"]
    section: Literal["turbine", "naca65", "c4", "dca", "mca"] = "turbine"
    """The family of blade sections; all but the first are compressors'."""
    model: Literal["correlations", "blade_to_blade"] = "correlations"
    """Published correlations, or panels with a boundary layer for subsonic flow."""
    coordinates: str | None = None
    """A table of x and y once round the blade, in place of the section's parameters."""
    measured: str | None = None
    """A table of cascade tests, from which a correction to exit angle and loss is learned."""

    def build(self, context: Context) -> Evaluator:
        return CascadeEvaluator(self, context)
