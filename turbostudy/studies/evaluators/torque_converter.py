"""The built-in torque converter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Literal

from turbostudy.doe.variables import Choice, Continuous
from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics import torque_converter as physics
from turbostudy.physics.geometry import BladeRow
from turbostudy.pictures import Picture
from turbostudy.settings import OneOrMore
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.outcome import Point
from turbostudy.units import convert

MODEL_VERSION = 1  # raise when a change to the physics alters results, so that old runs are not mixed in


class TorqueConverterEvaluator(Evaluator):
    def __init__(self, section: TorqueConverterSection, context: Context) -> None:
        self.input_units = units = physics.Converter.units()
        self.responses = {
            "stall_torque_ratio": "",
            "peak_efficiency": "",
            "stall_k_factor": "rpm/√(N m)",
            "coupling_speed_ratio": "",
        }
        for name in context.inputs:
            if name not in units:
                raise InputError(f"the torque converter has no parameter '{name}'; {hint(name, units)}")
        for name, value in section.constants.items():
            if isinstance(value, str):
                raise InputError(f"constants.{name}: '{value}' must be a number, in {units[name] or 'no unit'}")
        self._constants = section.constants
        self._base = physics.Converter(**section.constants)  # calibration may then move them
        self._units = {each.name: each.unit for each in context.variables if each.unit not in ("", units[each.name])}
        self.defaults = {}
        for each in context.variables:
            if isinstance(each, Choice) and any(isinstance(value, str) for value in each.values):
                raise InputError(f"'{each.name}' is a number; give it low and high, or levels")
            if each.name.endswith("blades") and isinstance(each, Continuous):
                raise InputError(f"'{each.name}' is a count; add step = 1 to it")
            with located(f"the unit of '{each.name}'"):
                factor = convert(1.0, units[each.name], self._units.get(each.name, units[each.name]))
            if (default := getattr(self._base, each.name)) is not None:
                self.defaults |= {each.name: default * factor if factor != 1 else default}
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
        try:
            fit = physics.calibrate(self._base, measured, parameters)
        except RunFailed as failure:
            raise InputError(f"the converter to calibrate cannot be built: {failure}") from None
        self._base = fit.converter
        fitted = ", ".join(f"{name} = {value:.4g}" for name, value in fit.fitted.items())
        self.description += (
            f" Calibrated to {self.files[0].name} ({fitted}), it matches the measured torque ratio to "
            f"{fit.torque_ratio_error:.1%} rms."
        )

    def _converter(self, inputs: Point) -> physics.Converter:
        own = {name: convert(inputs[name], unit, self.input_units[name]) for name, unit in self._units.items()}
        varied = {name: value for name, value in inputs.items() if name not in self._constants}
        return replace(self._base, **varied | own)

    def _compute(self, inputs: Point) -> Any:
        return self._converter(inputs).circuit.characteristics()

    def blade_rows(self, inputs: Point) -> list[BladeRow]:
        from turbostudy.physics.torque_converter.solids import blade_rows

        return blade_rows(self._converter(inputs))

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:
        from turbostudy.physics.torque_converter.drawings import geometry_pictures, performance_pictures

        converters = {name: self._converter(inputs) for name, inputs in designs.items()}
        return geometry_pictures(converters) + performance_pictures(converters, self._measured)


class TorqueConverterSection(EvaluatorSection):
    kind: Literal["torque_converter"]
    measured: str | None = None
    calibrate: OneOrMore[str] = ["friction_factor", "shock_factor"]  # noqa: RUF012

    def build(self, context: Context) -> Evaluator:
        return TorqueConverterEvaluator(self, context)
