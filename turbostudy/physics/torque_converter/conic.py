"""The blade's two-dimensional design curve, and its mapping onto the torus.

x is meridional distance and y developed circumferential distance, positive towards rotation. Blade angles
are in degrees from the circumferential direction: 90 is meridional, and dy/dx = tan(angle - 90).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.torque_converter.torus import Meridian


def slope_of(angle: float) -> float:
    if not 0 < angle < 180:
        raise RunFailed(f"a blade angle of {angle:g}° passes no flow; it must lie between 0° and 180°")
    return float(np.tan(np.radians(angle - 90)))


@dataclass(frozen=True)
class Conic:
    """The conic arc from (0, 0) to (length, offset) with given end angles, as a rational quadratic Bézier.

    It crosses the line from the chord's middle to the tangents' meeting point at `conic_factor` of the
    way: an ellipse below ½, a parabola at ½, a hyperbola above.
    """

    length: float
    inlet_angle: float
    exit_angle: float
    offset: float
    conic_factor: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.conic_factor < 1:
            raise RunFailed(f"the conic factor, {self.conic_factor:g}, must lie between 0 and 1")
        low, high = sorted(self.length * slope for slope in self._slopes)
        if not (np.isclose(self.offset, low) if self._straight else low < self.offset < high):
            raise RunFailed(
                f"no blade without an inflection joins {self.inlet_angle:g}° to {self.exit_angle:g}° with an "
                f"offset of {self.offset:.4g} mm; it must lie between {low:.4g} and {high:.4g} mm"
            )

    @property
    def _slopes(self) -> tuple[float, float]:
        return slope_of(self.inlet_angle), slope_of(self.exit_angle)

    @property
    def _straight(self) -> bool:
        return abs(self.inlet_angle - self.exit_angle) < 1e-6

    @property
    def corner(self) -> tuple[float, float]:
        """Where the end tangents meet."""
        first, last = self._slopes
        x = self.length / 2 if self._straight else (self.offset - self.length * last) / (first - last)
        return x, first * x

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """y and dy/dx at each x from 0 to `length`."""
        corner_x, corner_y = self.corner
        weight = self.conic_factor / (1 - self.conic_factor)
        # With the Bézier parameter as a ratio u : v, x is met where (length - x)u² + 2buv - xv² = 0.
        b, rest = weight * (corner_x - x), np.maximum(self.length - x, 0)
        root = np.sqrt(b**2 + x * rest)
        u, v = np.where(b > 0, x, root - b), np.where(b > 0, root + b, rest)
        y = (2 * weight * u * v * corner_y + u**2 * self.offset) / (v**2 + 2 * weight * u * v + u**2)

        def tangent(corner: float, end: float) -> Floats:
            return weight * v**2 * corner + u * v * end + weight * u**2 * (end - corner)

        return y, tangent(corner_y, self.offset) / tangent(corner_x, self.length)

    def wrap(self, meridian: Meridian) -> Floats:
        """The angle about the axis, in radians, at each point: ∫dy/r, which keeps the blade angle."""
        steps = np.diff(self.at(meridian.distance)[0]) * (1 / meridian.r[1:] + 1 / meridian.r[:-1]) / 2
        return np.append(0.0, steps.cumsum())

    def scroll_angle(self, meridian: Meridian) -> float:
        """Degrees about the axis from the leading edge to the trailing edge."""
        return float(np.degrees(self.wrap(meridian)[-1]))

    @classmethod
    def balanced(cls, length: float, inlet_angle: float, exit_angle: float, conic_factor: float = 0.5) -> Self:
        """The curve whose end tangents meet half-way along."""
        offset = length * (slope_of(inlet_angle) + slope_of(exit_angle)) / 2
        return cls(length, inlet_angle, exit_angle, offset, conic_factor)

    def with_scroll(self, meridian: Meridian, scroll_angle: float) -> Conic:
        """The same curve with the offset that gives this scroll angle."""
        first, last = (self.length * slope for slope in self._slopes)

        def moved(share: float) -> Conic:
            return replace(self, offset=first + share * (last - first))

        ends = (1e-6, 1 - 1e-6)
        low, high = sorted(moved(share).scroll_angle(meridian) for share in ends)
        if self._straight and np.isclose(scroll_angle, low):
            return self
        if not low < scroll_angle < high:
            raise RunFailed(
                f"no blade without an inflection joins {self.inlet_angle:g}° to {self.exit_angle:g}° with a "
                f"scroll angle of {scroll_angle:g}°; it must lie between {low:.1f}° and {high:.1f}°"
            )
        return moved(brentq(lambda share: moved(share).scroll_angle(meridian) - scroll_angle, *ends))
