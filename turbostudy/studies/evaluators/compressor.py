"""The built-in axial compressor."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from turbostudy.errors import InputError, RunFailed
from turbostudy.physics import compressor as physics
from turbostudy.pictures import Picture
from turbostudy.settings import Count
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.evaluators.model_inputs import ModelInputs, require_whole_blades
from turbostudy.studies.outcome import Point
lazy from turbostudy.physics.compressor.blade_shapes import blade_rows
lazy from turbostudy.physics.compressor.drawings import blade_pictures, performance_pictures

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
        closure_file = context.folder / section.closure if section.closure else Path(closure or "")
        self._closure = physics.load_closure(closure_file if closure_file.is_file() else closure)
        self._reference = physics.checked(machine, self._closure, section.streamlines)
        self._throttles: dict[float, float] = {}
        known = physics.parameters(machine)
        self.input_units = {name: each.unit for name, each in known.items()} | {"speed": "%"} | _THROTTLING
        self.responses = _AT_THE_POINT | (_OF_THE_LINE if section.speed_line else {})
        self._inputs = ModelInputs("the compressor", self.input_units, section.constants, context)
        require_whole_blades(context)
        if len(given := _THROTTLING.keys() & {*context.columns, *section.constants}) > 1:
            raise InputError(f"{' and '.join(sorted(given))} each fix the operating point; keep one")
        self.defaults = self._inputs.defaults({name: each.default for name, each in known.items()} | {"speed": 100.0})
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

    def _line(self, inputs: Point) -> tuple[physics.SpeedLine, physics.OperatingPoint]:
        values = self._inputs.own(inputs)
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

        lines, machines = {}, {}
        for name, inputs in designs.items():
            with suppress(RunFailed):
                machines[name] = physics.varied(self._machine, self._inputs.own(inputs))
                lines[name] = self._line(inputs)[0].points()
        changed = [row.name for row in self._machine.rows if any(m.row(row.name) is not row for m in machines.values())]
        versions = [{name: machine.row(row) for name, machine in machines.items()} for row in changed[:_ROWS_DRAWN]]
        return performance_pictures(lines) + [picture for each in versions for picture in blade_pictures(each)]

    def blade_rows(self, inputs: Point) -> list[BladeRow]:

        values = self._inputs.own(inputs)
        machine = physics.varied(self._machine, values)
        return blade_rows(machine.set_for(machine.rpm * values.get("speed", 100.0) / 100))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


class CompressorSection(EvaluatorSection):
    kind: Literal["compressor"]
    machine: str
    """A machine's folder or TOML file, or the name of a shipped one, such as nasa_stage37."""
    closure: str | None = None
    """Of loss and deviation: corrected, correlations, svr, gpr or a file. By default, the machine's."""
    streamlines: Count = 12
    """How many, from hub to casing: 3 to 101."""
    speed_line: bool = True
    """Whether each run also finds its stall limit, choke flow and peak efficiency."""

    def build(self, context: Context) -> Evaluator:
        return CompressorEvaluator(self, context)
