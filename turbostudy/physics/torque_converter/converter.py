"""A whole converter from named parameters."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from turbostudy.errors import RunFailed
from turbostudy.physics.torque_converter.blade import Blade, Profile
from turbostudy.physics.torque_converter.mean_path import Circuit, Row
from turbostudy.physics.torque_converter.torus import Torus

_OUTER_EDGE, _INNER_EDGE, _GAP = 5.0, 140.0, 4.0  # ψ of the turbine's edges, and from them to the stator's


def _parameter(default: float | None, unit: str = "") -> Any:
    return field(default=default, metadata={"unit": unit})


@dataclass(frozen=True, kw_only=True)
class Converter:
    """A three-element torque converter: its `torus`, its blades, and the `circuit` that gives its performance.

    Unprefixed blade parameters are the turbine's. Blade angles are from the circumferential direction.

    The defaults are turbostudy's reference converter. Its diameter, blade counts and speed are those of
    "Support Vector Regression Methodology for Performance Prediction of an Automotive Torque Converter with
    Turbine Parametric Model"; its blade angles and loss constants are fitted to the curve measured by Guo et al.
    (2021) by benchmarks/converter_calibration.py; the rest is our choice.
    """

    active_diameter: float = _parameter(250.0, "mm")
    inner_diameter: float = _parameter(84.0, "mm")
    aspect_ratio: float = _parameter(0.92)
    outer_arc_radius: float = _parameter(32.0, "mm")
    inner_arc_radius: float = _parameter(35.0, "mm")
    area_factor: float = _parameter(0.22)
    inlet_radius: float | None = _parameter(None, "mm")  # the turbine's, on the design path; the pump mirrors it
    exit_radius: float | None = _parameter(None, "mm")

    inlet_angle: float = _parameter(143.0, "deg")
    exit_angle: float = _parameter(41.0, "deg")
    scroll_angle: float = _parameter(-10.0, "deg")
    bias_angle: float = _parameter(0.0, "deg")
    thickness: float = _parameter(1.2, "mm")
    blades: int = _parameter(29)
    conic_factor: float = _parameter(0.5)

    # Each of these, if given, replaces what the six mean parameters imply.
    shell_inlet_angle: float | None = _parameter(None, "deg")
    shell_exit_angle: float | None = _parameter(None, "deg")
    shell_offset: float | None = _parameter(None, "mm")
    shell_conic_factor: float | None = _parameter(None)
    core_inlet_angle: float | None = _parameter(None, "deg")
    core_exit_angle: float | None = _parameter(None, "deg")
    core_offset: float | None = _parameter(None, "mm")
    core_conic_factor: float | None = _parameter(None)

    pump_inlet_angle: float = _parameter(49.0, "deg")
    pump_exit_angle: float = _parameter(82.5, "deg")
    pump_thickness: float = _parameter(1.0, "mm")
    pump_blades: int = _parameter(31)
    stator_inlet_angle: float = _parameter(80.5, "deg")
    stator_exit_angle: float = _parameter(149.5, "deg")
    stator_thickness: float = _parameter(1.0, "mm")
    stator_blades: int = _parameter(21)

    pump_speed: float = _parameter(2000.0, "rpm")
    density: float = _parameter(860.0, "kg/m^3")
    friction_factor: float = _parameter(0.053)
    shock_factor: float = _parameter(1.5)

    @classmethod
    def units(cls) -> dict[str, str]:
        return {each.name: each.metadata["unit"] for each in fields(cls)}

    def scaled(self, factor: float) -> dict[str, float]:
        """Its lengths, times `factor`. They leave every ratio as it is, and divide the K-factor by factor^2.5."""
        lengths = {name: getattr(self, name) for name, unit in self.units().items() if unit == "mm"}
        return {name: factor * value for name, value in lengths.items() if value is not None}

    @cached_property
    def torus(self) -> Torus:
        return Torus(**{each.name: getattr(self, each.name) for each in fields(Torus)})

    @cached_property
    def _edges(self) -> tuple[float, float]:
        outer = _OUTER_EDGE if self.inlet_radius is None else self.torus.place_of(self.inlet_radius)
        inner = _INNER_EDGE if self.exit_radius is None else self.torus.place_of(self.exit_radius)
        if not outer < inner < 180 - 2 * _GAP:
            raise RunFailed("the turbine's exit radius must be below its inlet radius, and leave room for the stator")
        return outer, inner

    @cached_property
    def turbine(self) -> Blade:
        passage = self.torus.passage(*self._edges)
        given = [
            {key: value for key in Profile._fields if (value := getattr(self, f"{wall}_{key}")) is not None}
            for wall in ("shell", "core")
        ]
        mean = Blade.from_means(
            passage,
            inlet_angle=self.inlet_angle,
            exit_angle=self.exit_angle,
            scroll_angle=self.scroll_angle,
            bias_angle=self.bias_angle,
            thickness=0.0,
            count=self.blades,
            conic_factor=self.conic_factor,
        )
        shell, core = mean.shell._replace(**given[0]), mean.core._replace(**given[1])
        return Blade(passage, shell, core, self.bias_angle, self.thickness, self.blades)

    @cached_property
    def pump(self) -> Blade:
        return self._plain_blade("pump", 360 - self._edges[1], 360 - self._edges[0])

    @cached_property
    def stator(self) -> Blade:
        return self._plain_blade("stator", self._edges[1] + _GAP, 360 - self._edges[1] - _GAP)

    def _plain_blade(self, element: str, start: float, end: float) -> Blade:
        try:
            return Blade.from_means(
                self.torus.passage(start, end),
                inlet_angle=getattr(self, f"{element}_inlet_angle"),
                exit_angle=getattr(self, f"{element}_exit_angle"),
                scroll_angle=None,
                bias_angle=0.0,
                thickness=getattr(self, f"{element}_thickness"),
                count=getattr(self, f"{element}_blades"),
            )
        except RunFailed as failure:
            raise RunFailed(f"{element}: {failure}") from None

    @cached_property
    def circuit(self) -> Circuit:
        if min(self.pump_speed, self.density, self.friction_factor, self.shock_factor) <= 0:
            raise RunFailed("the pump speed, the density and the loss factors must be above 0")
        return Circuit(
            turbine=Row.of_blade(self.turbine, self.friction_factor),
            pump=Row.of_blade(self.pump, self.friction_factor, pump=True),
            stator=Row.of_blade(self.stator, self.friction_factor),
            area=self.torus.area / 1e6,
            diameter=self.active_diameter / 1e3,
            density=self.density,
            pump_rpm=self.pump_speed,
            shock_factor=self.shock_factor,
        )
