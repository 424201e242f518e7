"""The built-in axial compressor."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from turbostudy.doe.variables import Choice, Continuous
from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics import compressor as physics
from turbostudy.pictures import Picture
from turbostudy.settings import Count
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.outcome import Point
from turbostudy.units import convert

if TYPE_CHECKING:
    from turbostudy.physics.geometry import BladeRow

MODEL_VERSION = 1  # raise when a change to the physics alters results, so that old runs are not mixed in
_ROWS_DRAWN = 6
_THROTTLING = {"throttle": "kg/s", "target_flow": "kg/s", "target_pressure_ratio": ""}
_AT_THE_POINT = {"mass_flow": "kg/s", "pressure_ratio": "", "temperature_ratio": "", "efficiency": ""}
_OF_THE_LINE = {"stall_margin": "", "stall_flow": "kg/s", "choke_flow": "kg/s", "peak_efficiency": ""}


class CompressorEvaluator(Evaluator):
    def __init__(self, section: CompressorSection, context: Context) -> None:
        self._section = section
        self._machine = machine = physics.load_machine(section.machine, context.folder)
        closure = section.closure or machine.closure
        closure_file = context.folder / (section.closure or "") if section.closure else Path(closure or "")
        self._closure = physics.load_closure(closure_file if closure_file.is_file() else closure)
        self._reference = physics.checked(machine, self._closure, section.streamlines)
        self._throttles: dict[float, float] = {}
        known = physics.parameters(machine)
        self.input_units = {name: each.unit for name, each in known.items()} | {"speed": "%"} | _THROTTLING
        self.responses = _AT_THE_POINT | (_OF_THE_LINE if section.speed_line else {})
        self._check(context)
        units = self.input_units
        self._units = {each.name: each.unit for each in context.variables if each.unit not in ("", units[each.name])}
        reference = {name: each.default for name, each in known.items()} | {"speed": 100.0}
        self.defaults = {}
        for each in context.variables:
            with located(f"the unit of '{each.name}'"):
                factor = convert(1.0, units[each.name], self._units.get(each.name, units[each.name]))
            if each.name in reference:
                self.defaults |= {each.name: reference[each.name] * factor if factor != 1 else reference[each.name]}
        self.description = (
            f"Results are simulated for {machine.title} by the built-in streamline-curvature solver with the "
            f"{self._closure.name} closure, not by CFD or a test."
        )
        self.files = [*machine.tables.values(), *([closure_file] if closure_file.is_file() else [])]
        read = {role: path for role, path in machine.tables.items() if not role.startswith(("measured", "elements"))}
        self.identity = {
            "the built-in model": MODEL_VERSION,
            "the number of streamlines": section.streamlines,
            "the speed_line setting": section.speed_line,
            "the closure": _digest(closure_file) if closure_file.is_file() else self._closure.name,
        } | {f"the compressor's {role} file": _digest(path) for role, path in read.items()}

    def _check(self, context: Context) -> None:
        for name in context.inputs:
            if name not in self.input_units:
                raise InputError(f"the compressor has no parameter '{name}'; {hint(name, self.input_units)}")
        for name, value in self._section.constants.items():
            if isinstance(value, str):
                raise InputError(
                    f"constants.{name}: '{value}' must be a number, in {self.input_units[name] or 'no unit'}"
                )
        for each in context.variables:
            if isinstance(each, Choice) and any(isinstance(value, str) for value in each.values):
                raise InputError(f"'{each.name}' is a number; give it low and high, or levels")
            if each.name.endswith("_blades") and isinstance(each, Continuous):
                raise InputError(f"'{each.name}' is a count; add step = 1 to it")
        if len(given := _THROTTLING.keys() & {*context.columns, *self._section.constants}) > 1:
            raise InputError(f"{' and '.join(sorted(given))} each fix the operating point; keep one")

    def _values(self, inputs: Point) -> dict[str, float]:
        own = {name: convert(inputs[name], unit, self.input_units[name]) for name, unit in self._units.items()}
        return {**inputs, **own}

    def _line(self, inputs: Point) -> tuple[physics.SpeedLine, physics.OperatingPoint]:
        values = self._values(inputs)
        machine = physics.varied(self._machine, values)
        compressor = physics.Compressor(machine, self._closure, streamlines=self._section.streamlines)
        rpm = machine.rpm * values.get("speed", 100.0) / 100
        throttle, flow, ratio = (values.get(name) for name in _THROTTLING)
        if throttle is flow is ratio is None:
            if rpm not in self._throttles:
                self._throttles[rpm] = physics.SpeedLine(self._reference, rpm).peak.throttle
            throttle = self._throttles[rpm]
        point = compressor.solve(rpm, throttle=throttle, mass_flow=flow, pressure_ratio=ratio)
        return physics.SpeedLine(compressor, rpm, point), point

    def _compute(self, inputs: Point) -> Any:
        line, point = self._line(inputs)
        responses = {name: getattr(point, name) for name in _AT_THE_POINT}
        if not self._section.speed_line:
            return responses
        return responses | {
            "stall_margin": line.stall_margin(point),
            "stall_flow": line.stall.mass_flow,
            "choke_flow": line.choke_flow,
            "peak_efficiency": line.peak.efficiency,
        }

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:
        from turbostudy.physics.compressor.drawings import blade_pictures, performance_pictures

        lines, machines = {}, {}
        for name, inputs in designs.items():
            with suppress(RunFailed):
                machines[name] = physics.varied(self._machine, self._values(inputs))
                lines[name] = self._line(inputs)[0].points()
        changed = [row.name for row in self._machine.rows if any(m.row(row.name) is not row for m in machines.values())]
        versions = [{name: machine.row(row) for name, machine in machines.items()} for row in changed[:_ROWS_DRAWN]]
        return performance_pictures(lines) + [picture for each in versions for picture in blade_pictures(each)]

    def blade_rows(self, inputs: Point) -> list[BladeRow]:
        from turbostudy.physics.compressor.blade_shapes import blade_rows

        values = self._values(inputs)
        machine = physics.varied(self._machine, values)
        return blade_rows(machine.set_for(machine.rpm * values.get("speed", 100.0) / 100))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


class CompressorSection(EvaluatorSection):
    kind: Literal["compressor"]
    machine: str
    closure: str | None = None
    streamlines: Count = 12
    speed_line: bool = True

    def build(self, context: Context) -> Evaluator:
        return CompressorEvaluator(self, context)
