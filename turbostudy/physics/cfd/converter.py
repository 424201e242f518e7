"""A torque converter's performance from its three torques at each speed ratio.

K-factor is rpm / √(pump torque); the pump torque factor is pump torque / (ρ Ω² D⁵), with Ω in rad/s.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.interpolate import CubicSpline

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.pictures import Picture, Series

_UNLOADED = 0.005  # a stator torque, over the pump's, that counts as none
_NEAR_STALL = 0.15  # the highest speed ratio from which stall is extrapolated


@dataclass(frozen=True)
class ConverterPoint:
    """A torque converter's performance at one speed ratio."""

    speed_ratio: float
    torque_ratio: float
    pump_torque: float  # N m, of the whole wheel
    stator_share: float  # the stator's torque over the pump's; negative when a fixed stator is past coupling
    k_factor: float | None = None
    torque_factor: float | None = None

    @classmethod
    def of_torques(
        cls,
        speed_ratio: float,
        pump: float,
        turbine: float,
        stator: float,
        *,
        pump_speed: float | None = None,
        diameter: float | None = None,
        density: float = 860.0,
        balance: float = 0.02,
    ) -> Self:
        """From whole-wheel torques in N m: on the fluid, on the blades, or signed so that turbine = pump + stator.

        `pump_speed` is in rpm and `diameter` in mm. Fails unless the torques cancel to within `balance` of the largest.
        """
        at = f"at speed ratio {speed_ratio:g}"
        if not 0 <= speed_ratio <= 1:
            raise RunFailed(f"the speed ratio, {speed_ratio:g}, must be from 0 to 1")
        if not (pump and math.isfinite(pump + turbine + stator)):
            raise RunFailed(f"{at} a torque is missing, or the pump's is zero")
        ratio, share = turbine / pump, stator / pump
        readings = [(-ratio, share)]
        if ratio > 0:  # the turbine's is then its output; and if all are magnitudes, the stator's sign is lost
            readings += [(ratio, share), (ratio, -share)] if ratio < 1 else [(ratio, share)]
        ratio, share = min(readings, key=lambda each: abs(1 + each[1] - each[0]))
        if (error := abs(1 + share - ratio) / max(1, abs(ratio), abs(share))) > balance:
            raise RunFailed(
                f"{at} the torques are out of balance by {error:.1%}, where {balance:.1%} is allowed; if they are "
                "of single passages, give the blade counts as `passages`"
            )
        if ratio * speed_ratio > 1:
            raise RunFailed(f"{at} the efficiency is {ratio * speed_ratio:.3f}; check which torque is which")
        k_factor = pump_speed and pump_speed / math.sqrt(abs(pump))
        scale = pump_speed and diameter and density * (pump_speed * math.pi / 30) ** 2 * (diameter / 1e3) ** 5
        return cls(speed_ratio, ratio, abs(pump), share, k_factor, scale and abs(pump) / scale)

    @property
    def efficiency(self) -> float:
        return self.torque_ratio * self.speed_ratio

    @property
    def past_coupling(self) -> bool:
        """Whether the stator was held fixed where a real one would freewheel, which understates efficiency."""
        return self.stator_share < -_UNLOADED


class ConverterCurve:
    """Points in order of speed ratio. `curve[name]` gives any quantity of theirs as an array."""

    def __init__(self, points: Iterable[ConverterPoint]) -> None:
        self.points = sorted(points, key=lambda point: point.speed_ratio)
        if (repeated := np.diff(self["speed_ratio"]) == 0).any():
            raise RunFailed(f"speed ratio {self['speed_ratio'][repeated.argmax()]:g} occurs twice")

    def __getitem__(self, quantity: str) -> Floats:
        """A quantity at every point, NaN where it is not known."""
        return np.array([getattr(point, quantity) for point in self.points], dtype=float)

    def characteristics(self) -> dict[str, float]:
        """Those figures that the points allow: stall needs one near it, and the peak needs three."""
        figures = {}
        ratios = self["speed_ratio"]
        if ratios[0] == 0 or (len(ratios) > 1 and ratios[0] <= _NEAR_STALL):
            for name in ("torque_ratio", "k_factor", "torque_factor"):
                values = self[name]
                slope = (values[1] - values[0]) / (ratios[1] - ratios[0]) if ratios[0] else 0.0
                figures[f"stall_{name}"] = float(values[0] - slope * ratios[0])
        figures |= self._peak()
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    def _peak(self) -> dict[str, float]:
        """Up to coupling, on a spline of torque ratio. Freewheeling points lie past a kink, so they only bound it."""

        ratios, shares = self["speed_ratio"], self["stator_share"]
        held = np.ones(len(ratios), dtype=bool) if self["past_coupling"].any() else shares > _UNLOADED
        if held.sum() < 3:
            return {}
        grid = np.linspace(ratios[0], ratios[min(np.flatnonzero(held)[-1] + 1, len(ratios) - 1)], 4001)
        torque_ratio = CubicSpline(ratios[held], self["torque_ratio"][held])(grid)
        loaded = np.minimum.accumulate(CubicSpline(ratios[held], shares[held])(grid)) >= 0
        efficiency = np.where(loaded, grid * torque_ratio, -np.inf)
        return {"peak_efficiency": float(efficiency.max()), "peak_speed_ratio": float(grid[efficiency.argmax()])}


def curve_pictures(curves: Mapping[str, ConverterCurve], test: Mapping[str, Floats], source: str = "") -> list[Picture]:
    """CFD curves over a test's, which gives any of their quantities against speed_ratio and comes from `source`."""
    pictures = []
    for quantity, title, unit in (
        ("torque_ratio", "Torque ratio", ""),
        ("efficiency", "Efficiency", ""),
        ("k_factor", "K-factor", " (rpm/√(N m))"),
        ("torque_factor", "Pump torque factor", ", T / (ρ Ω² D⁵)"),
    ):
        series = [Series(name, curve["speed_ratio"], curve[quantity]) for name, curve in curves.items()]
        if not any(np.isfinite(each.y).any() for each in series):
            continue
        caption = "Lines join the solver's speed ratios."
        flagged = [point for curve in curves.values() for point in curve.points if point.past_coupling]
        if flagged:
            x, y = ([getattr(point, name) for point in flagged] for name in ("speed_ratio", quantity))
            series.append(Series("Fixed stator past coupling", x, y, "points"))
            caption += " Past coupling a real stator freewheels, so the marked points do not count towards the peak."
        if quantity in test and np.isfinite(test[quantity]).any():
            series.append(Series("Test", test["speed_ratio"], test[quantity], "points"))
            caption += f" The test curve is from {source}."
        pictures.append(Picture(title, "Speed ratio", title + unit, series, caption))
    return pictures
