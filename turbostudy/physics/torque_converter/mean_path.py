"""Steady performance on the mean path (Kotwicki, SAE 820393; Hrovat and Tobler 1985).

SI units. v is the meridional velocity, the same all round the circuit; L is angular momentum per unit
mass; slopes are tangents of angles from the meridional direction, positive towards rotation.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.torque_converter.blade import Blade

_DEVIATION = 0.2  # Carter's coefficient


@dataclass(frozen=True)
class Row:
    """One element, as the mean path sees it."""

    inlet_radius: float
    exit_radius: float
    inlet_slope: float  # relative swirl over v that meets the blades without shock
    exit_slope: float  # relative swirl over v on leaving
    resistance: float  # friction and mixing loss over v²/2
    slip: float = 0.0  # the share of blade speed missing from the exit swirl

    @classmethod
    def ideal(cls, radii: tuple[float, float], angles: tuple[float, float], friction: float) -> Self:
        """Thin blades that guide perfectly, with angles in degrees from the meridional direction."""
        slopes = np.tan(np.radians(angles))
        return cls(radii[0], radii[1], slopes[0], slopes[1], friction * float(np.mean(1 + slopes**2)))

    @classmethod
    def of_blade(cls, blade: Blade, friction_factor: float, *, pump: bool = False) -> Self:
        """With blockage, friction along the blade, exit mixing, and slip (Wiesner 1967) or deviation."""
        path, width, secant, tilt = blade.passage.path, blade.passage.width, blade.secant, np.cos(blade.lean)
        pitch = 2 * np.pi * path.r / blade.count
        open_share = 1 - blade.thickness * secant / (pitch * tilt)
        if open_share.min() <= 0:
            raise RunFailed("the blades lean so far that they close the passage; reduce the bias or the thickness")
        gap = open_share * pitch / secant
        hydraulic_diameter = 2 * width * gap / (width / tilt + gap)
        friction = np.trapezoid((secant / open_share) ** 2 * secant / hydraulic_diameter, path.distance)
        mixing = (1 / open_share[-1] - 1) ** 2
        inlet, exit_ = np.radians([blade.design_curve.inlet_angle - 90, blade.design_curve.exit_angle - 90])
        slip = np.sqrt(np.cos(exit_)) / blade.count**0.7 if pump else 0.0
        if not pump:
            exit_ += _DEVIATION * (inlet - exit_) * min(pitch.mean() / np.trapezoid(secant, path.distance), 2.0)
        slopes = np.tan([inlet, exit_]) / open_share[[0, -1]]
        return cls(path.r[0] / 1e3, path.r[-1] / 1e3, slopes[0], slopes[1], friction_factor * friction + mixing, slip)

    def leaving(self, speed: Any, v: Any) -> Any:
        return self.exit_radius * (speed * self.exit_radius * (1 - self.slip) + v * self.exit_slope)

    def shock(self, arriving: Any, speed: Any, v: Any) -> Any:
        """The swirl velocity that the leading edge must remove."""
        return arriving / self.inlet_radius - speed * self.inlet_radius - v * self.inlet_slope


class Curve(NamedTuple):
    """Performance by speed ratio. Torques act on the fluid, in N m, and sum to zero."""

    speed_ratio: Floats
    velocity: Floats
    pump_torque: Floats
    turbine_torque: Floats
    stator_torque: Floats
    torque_ratio: Floats
    efficiency: Floats
    k_factor: Floats  # rpm / √(pump torque)
    torque_factor: Floats  # pump torque / (ρ Ω² D⁵), with Ω in rad/s
    lost_power: Floats  # W


@dataclass(frozen=True)
class Circuit:
    """The three elements and the fluid that circulates through them. `area` is the flow's, in m²."""

    pump: Row
    turbine: Row
    stator: Row
    area: float
    diameter: float
    density: float = 860.0
    pump_rpm: float = 2000.0
    shock_factor: float = 1.0

    def _state(self, speed_ratio: Any, v: Any, freewheeling: bool) -> tuple[Any, Any, Any, Any, Any]:
        """L leaving the pump, turbine and stator; the head that drives the flow; and the losses."""
        pump_speed = self.pump_rpm * np.pi / 30
        turbine_speed, stator = speed_ratio * pump_speed, self.stator
        from_pump, from_turbine = self.pump.leaving(pump_speed, v), self.turbine.leaving(turbine_speed, v)
        stator_speed = (from_turbine - stator.leaving(0.0, v)) / stator.exit_radius**2 if freewheeling else 0.0
        from_stator = from_turbine if freewheeling else stator.leaving(0.0, v)
        head = pump_speed * (from_pump - from_stator) + turbine_speed * (from_turbine - from_pump)
        shocks = (
            self.pump.shock(from_stator, pump_speed, v) ** 2
            + self.turbine.shock(from_pump, turbine_speed, v) ** 2
            + stator.shock(from_turbine, stator_speed, v) ** 2
        )
        resistance = self.pump.resistance + self.turbine.resistance + stator.resistance
        return (
            from_pump,
            from_turbine,
            from_stator,
            head,
            (self.shock_factor * shocks + resistance * v**2) / 2,
        )

    def _curve(self, speed_ratio: Any, freewheeling: bool) -> Curve:
        """Head less loss is quadratic in v; the stable root is where it falls. NaN if that is not positive."""
        below, at_rest, above = (np.subtract(*self._state(speed_ratio, v, freewheeling)[3:]) for v in (-1.0, 0.0, 1.0))
        a, b = (above + below) / 2 - at_rest, (above - below) / 2
        with np.errstate(invalid="ignore", divide="ignore"):
            v = (-b - np.sqrt(b**2 - 4 * a * at_rest)) / (2 * a)
            v = np.where(v > 0, v, np.nan)
            pump, turbine, stator, _, loss = self._state(speed_ratio, v, freewheeling)
            flow = self.density * self.area * v
            torques = flow * (pump - stator), flow * (turbine - pump), flow * (stator - turbine)
            ratio = -torques[1] / torques[0]
            scale = self.density * (self.pump_rpm * np.pi / 30) ** 2 * self.diameter**5
            k_factor = self.pump_rpm / np.sqrt(torques[0])
        return Curve(speed_ratio, v, *torques, ratio, ratio * speed_ratio, k_factor, torques[0] / scale, flow * loss)

    def curve(self, speed_ratios: Any, *, freewheel: bool = True) -> Curve:
        """Past coupling the stator freewheels, unless it is fixed as on some rigs. NaN where no flow circulates."""
        ratios = np.asarray(speed_ratios, dtype=float)
        held = self._curve(ratios, False)
        if not freewheel:
            return held
        free = self._curve(ratios, True)
        return Curve(*(np.where(held.stator_torque > 0, a, b) for a, b in zip(held, free, strict=True)))

    def coupling_speed_ratio(self) -> float:
        """Where the stator's torque falls to zero."""
        ratios = np.linspace(0, 1, 201)
        curve = self._curve(ratios, False)
        if not curve.pump_torque[0] > 0:
            raise RunFailed("no flow circulates at stall: the losses exceed the pump's head")
        if not curve.stator_torque[0] > 0:
            raise RunFailed("the stator takes no torque at stall, so the unit does not multiply torque")
        past = int(np.argmin((curve.stator_torque > 0) & (curve.pump_torque > 0)))
        if not curve.stator_torque[past] <= 0:
            raise RunFailed("the converter has no coupling point: the stator is still loaded when the flow stops")
        return float(brentq(lambda ratio: self._curve(ratio, False).stator_torque, ratios[past - 1], ratios[past]))

    def characteristics(self) -> dict[str, float]:
        """The figures by which converters are compared. Peak efficiency is taken up to coupling."""
        coupling = self.coupling_speed_ratio()
        peak = minimize_scalar(
            lambda ratio: -self._curve(ratio, False).efficiency, bounds=(0, coupling), options={"xatol": 1e-8}
        )
        stall = self._curve(0.0, False)
        return {
            "stall_torque_ratio": float(stall.torque_ratio),
            "peak_efficiency": float(-peak.fun),
            "stall_k_factor": float(stall.k_factor),
            "coupling_speed_ratio": coupling,
        }
