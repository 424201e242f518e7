"""The built-in torque converter."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Literal

from turbostudy.errors import RunFailed, located
from turbostudy.physics import torque_converter as physics
from turbostudy.physics.geometry import BladeRow
from turbostudy.pictures import Picture
from turbostudy.settings import OneOrMore
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.evaluators.model_inputs import ModelInputs, require_whole_blades
from turbostudy.studies.outcome import Point
lazy from turbostudy.physics.torque_converter.drawings import geometry_pictures, performance_pictures
lazy from turbostudy.physics.torque_converter.solids import blade_rows

MODEL_VERSION = 1  # raise when a change to the physics alters results, so that old runs are not mixed in


class TorqueConverterEvaluator(Evaluator):
    def __init__(self, section: TorqueConverterSection, context: Context) -> None:
        self.input_units = physics.Converter.units()
        self.responses = {
            "stall_torque_ratio": "",
            "peak_efficiency": "",
            "stall_k_factor": "rpm/√(N m)",
            "coupling_speed_ratio": "",
        }
        self._inputs = ModelInputs("the torque converter", self.input_units, section.constants, context)
        require_whole_blades(context)
        self._constants = section.constants
        self._base = physics.Converter(**section.constants)  # calibration may then move them
        self.defaults = self._inputs.defaults(asdict(self._base))
        self.description = "Results are simulated by the built-in mean-path model, not by CFD or a test."
        self._measured = None
        if section.measured is None:
            self.description += (
                " The reference converter and the ranges are turbostudy's own; its blade angles and loss "
                "constants are fitted to the curve measured by Guo et al. (2021)."
            )
        else:
            self.files = [context.folder / section.measured]
            self._measured = physics.MeasuredCurve.read(self.files[0])
            self._calibrate(self._measured, section.calibrate)
        self.identity = {"the built-in model": MODEL_VERSION} | {
            f"the converter's {name}": value if value is None else float(f"{value:.5g}")
            for name, value in asdict(self._base).items()
            if name not in context.columns
        }

    def _calibrate(self, measured: physics.MeasuredCurve, parameters: list[str]) -> None:
        with located(self.files[0]):
            fit = physics.calibrate(self._base, measured, parameters)
            fit.require_match()
        self._base = fit.converter
        fitted = ", ".join(f"{name} = {value:.4g}" for name, value in fit.fitted.items())
        self.description += f" Calibrated to {self.files[0].name} ({fitted}), it matches {fit.errors}."

    def _converter(self, inputs: Point) -> physics.Converter:
        varied = {name: value for name, value in inputs.items() if name not in self._constants}
        return replace(self._base, **self._inputs.own(varied))

    def _compute(self, inputs: Point) -> Any:
        return self._converter(inputs).circuit.characteristics()

    def blade_rows(self, inputs: Point) -> list[BladeRow]:

        return blade_rows(self._converter(inputs))

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:

        converters = {}
        for name, inputs in designs.items():
            with suppress(RunFailed):
                converter = self._converter(inputs)
                converter.circuit.characteristics()
                converters[name] = converter
        if not converters:
            return []
        return geometry_pictures(converters) + performance_pictures(converters, self._measured)


class TorqueConverterSection(EvaluatorSection):
    kind: Literal["torque_converter"]
    measured: str | None = None
    """A table of speed_ratio, torque_ratio and perhaps k_factor, to which the model is fitted before any run."""
    calibrate: OneOrMore[str] = ["friction_factor", "shock_factor"]  # noqa: RUF012
    """The parameters that the fit to `measured` may move."""

    def build(self, context: Context) -> Evaluator:
        return TorqueConverterEvaluator(self, context)
