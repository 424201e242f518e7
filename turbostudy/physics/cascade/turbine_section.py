"""A turbine section from engineering parameters (Pritchard, ASME 85-GT-219).

Lengths are in chords and angles in degrees from the axis, as in `sections`: the exit angle and the stagger are
negative. The edges are circles. The suction side is a cubic up to the throat and an arc behind it; the pressure
side is a cubic. Slope is continuous all round, and curvature steps at the five joints.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.cascade.outline import inscribed_circles, loop, require_valid, throat_width
from turbostudy.physics.cascade.parameters import TURBINE

_STEEPEST = math.radians(88)


class _Joint(NamedTuple):
    point: complex
    angle: float  # of the surface, in radians


def _on_circle(centre: complex, radius: float, angle: float) -> _Joint:
    """Where a circle's slope is `angle`: on top, or underneath if the radius is negative."""
    return _Joint(centre + 1j * radius * cmath.exp(1j * angle), angle)


@dataclass(frozen=True)
class TurbineSection:
    """A turbine section in cascade, from Pritchard's eleven parameters less the size.

    Solidity stands for his radius and blade count, and stagger for his two chords. The defaults are his example.

    The edges are diameters, and `wedge_angle` is the whole angle at the leading edge. `opening` is throat over
    pitch; left out, it is cos(metal_out) less the trailing edge over the pitch.
    """

    metal_in: float = 35.0
    metal_out: float = -57.0
    stagger: float = -28.2
    solidity: float = 1.845
    leading_edge: float = 0.0496
    trailing_edge: float = 0.0256
    wedge_angle: float = 18.0
    unguided_turning: float = 6.5
    opening: float | None = None

    def __post_init__(self) -> None:
        for name, parameter in TURBINE.items():
            if (value := getattr(self, name)) is not None:
                parameter.check(name, value)

    @property
    def _nose(self) -> complex:
        return complex(self.leading_edge / 2)

    @property
    def _tail(self) -> complex:
        return cmath.exp(1j * math.radians(self.stagger)) - self.trailing_edge / 2

    def _back(self, half_wedge: float) -> tuple[_Joint, _Joint]:
        """The two ends of the suction side's arc: at the throat, and at the trailing edge."""
        radius, last = self.trailing_edge / 2, math.radians(self.metal_out) - half_wedge
        width = math.cos(math.radians(self.metal_out)) / self.solidity - self.trailing_edge
        if self.opening is not None:
            width = self.opening / self.solidity
        first = last + math.radians(self.unguided_turning)
        return _on_circle(self._tail + 1j / self.solidity, -width - radius, first), _on_circle(self._tail, radius, last)

    @cached_property
    def _exit_half_wedge(self) -> float:
        """The one with which a single arc meets both ends of the back at their slopes."""
        half_wedge = math.radians(self.unguided_turning) / 2
        for _ in range(50):
            throat, edge = self._back(half_wedge)
            miss = (throat.angle + edge.angle) / 2 - cmath.phase(edge.point - throat.point)
            half_wedge += miss / 2
            if abs(miss) < 1e-12:
                if half_wedge <= 0:
                    raise RunFailed("the throat is too wide for the exit angle; reduce the opening")
                return half_wedge
        raise RunFailed("no arc joins the throat to the trailing edge; bring the opening nearer to cos(metal_out)")

    def surfaces(self, points: int = 81) -> tuple[Floats, Floats]:
        """The suction and pressure sides as x + iy, from the leading edge. Raises RunFailed if there is no blade."""
        inlet, outlet = math.radians(self.metal_in), math.radians(self.metal_out)
        half_wedge, nose, tail = math.radians(self.wedge_angle) / 2, self.leading_edge / 2, self.trailing_edge / 2
        throat, back = self._back(self._exit_half_wedge)
        upper, lower = (
            _on_circle(self._nose, nose, inlet + half_wedge),
            _on_circle(self._nose, -nose, inlet - half_wedge),
        )
        belly = _on_circle(self._tail, -tail, outlet + self._exit_half_wedge)
        if max(abs(joint.angle) for joint in (upper, lower, back)) > _STEEPEST:
            raise RunFailed("a surface turns past the tangential direction; reduce the wedge or the metal angles")
        if throat.point.real < upper.point.real + 0.02:
            raise RunFailed("the throat lies at or ahead of the leading edge; raise the solidity or reduce the stagger")
        front, rear, edge = points // 6, points // 5, points // 8
        radius = abs(back.point - throat.point) / (2 * math.sin((throat.angle - back.angle) / 2))
        suction = [
            _arc(self._nose, nose, inlet + math.pi / 2, upper.angle, front),
            _cubic(upper, throat, points - front - rear - edge - 1),
            _arc(_on_circle(back.point, -radius, back.angle).point, radius, throat.angle, back.angle, rear),
            _arc(self._tail, tail, back.angle, outlet - math.pi / 2, edge),
        ]
        pressure = [
            _arc(self._nose, -nose, inlet - math.pi / 2, lower.angle, front),
            _cubic(lower, belly, points - front - edge - 1),
            _arc(self._tail, -tail, belly.angle, outlet + math.pi / 2, edge),
        ]
        end = [self._tail + tail * cmath.exp(1j * outlet)]
        return np.concatenate([*suction, end]), np.concatenate([*pressure, end])

    def check(self) -> None:
        """Raises RunFailed if these parameters give no blade, or blades that overlap."""
        _ = self._checked

    def outline(self, points: int = 81) -> Floats:
        self.check()
        return loop(*self.surfaces(points))

    @cached_property
    def _checked(self) -> Floats:
        outline = loop(*self.surfaces(61))
        require_valid(outline, 1 / self.solidity)
        return outline

    @cached_property
    def thickness(self) -> float:
        return 2 * float(inscribed_circles(self._checked).radius.max())

    @cached_property
    def throat_opening(self) -> float:
        """The narrowest width over the pitch: `opening`, unless the passage is narrower upstream."""
        throat, _ = self._back(self._exit_half_wedge)
        designed = abs(self._tail + 1j / self.solidity - throat.point) - self.trailing_edge / 2
        found = throat_width(self._checked, 1 / self.solidity)
        return (found if found < 0.998 * designed else designed) * self.solidity

    @property
    def back_curvature(self) -> float:
        """Of the suction side between the throat and the trailing edge."""
        throat, edge = self._back(self._exit_half_wedge)
        return 2 * math.sin((throat.angle - edge.angle) / 2) / abs(edge.point - throat.point)


def _arc(centre: complex, radius: float, start: float, end: float, points: int) -> NDArray[Any]:
    """Between two slopes, without its last point."""
    return centre + 1j * radius * np.exp(1j * np.linspace(start, end, points, endpoint=False))


def _cubic(start: _Joint, end: _Joint, points: int) -> Floats:
    """y(x) through two joints, without its last point."""
    even = np.linspace(0, 1, points, endpoint=False)
    u = even - 0.7 * np.sin(2 * np.pi * even) / (2 * np.pi)
    run, rise = (end.point - start.point).real, (end.point - start.point).imag
    bow = u * (1 - u) * ((1 - u) * (run * math.tan(start.angle) - rise) - u * (run * math.tan(end.angle) - rise))
    return start.point + u * (run + 1j * rise) + 1j * bow
