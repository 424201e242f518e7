"""A section given by points, with the parameters that the correlations need measured from them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.interpolate import Akima1DInterpolator

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics.cascade import outline as shapes
from turbostudy.physics.cascade.sections import SHAPE_FACTORS, BladeSection
lazy from turbostudy.physics.columns import required
lazy from turbostudy.tables import read_table

FAMILIES = ("turbine", *SHAPE_FACTORS)
_FEWEST, _MOST = 20, 5000


class _Edge(NamedTuple):
    diameter: float
    angle: float  # of the camber line, pointing into the blade
    wedge: float


@dataclass(frozen=True, eq=False)
class TabulatedSection:
    """A section given by points: make one with `from_points` or `read`. `family` says which correlations apply."""

    family: str
    solidity: float
    suction: Floats  # x + iy in chords, from the leading edge
    pressure: Floats

    @classmethod
    def from_points(cls, x: Floats, y: Floats, family: str, solidity: float) -> Self:
        """Points once round the blade, from anywhere and either way, with x along the axis in the flow's direction.

        A blade whose suction side faces -y is mirrored, so that its camber is positive.
        """
        if family not in FAMILIES:
            raise InputError(f"there is no section '{family}'; {hint(family, FAMILIES)}")
        loop = np.asarray(x, float) + 1j * np.asarray(y, float)
        if not np.isfinite(loop).all():
            raise InputError(f"point {np.argmin(np.isfinite(loop)) + 1} is not a pair of numbers; correct or remove it")
        if len(loop):
            loop = loop[abs(loop - np.roll(loop, 1)) > 1e-9 * abs(loop - loop[0]).max()]
        if not _FEWEST <= len(loop) <= _MOST:
            raise InputError(f"has {len(loop)} distinct points; give {_FEWEST} to {_MOST}, once round the blade")
        steps = abs(loop - np.roll(loop, 1))
        if steps.max() > 0.4 * abs(loop - loop[0]).max():
            raise InputError(
                f"the outline jumps at point {steps.argmax() + 1}; list them in order, once round the blade"
            )
        for blur in (0, 0.005, 0.02):  # rounding can make the two sides of a sharp trailing edge cross
            suction, pressure = _sides(loop, blur)
            chord = suction[-1] - suction[0]
            if ((suction + pressure - 2 * suction[0]) / chord).imag.mean() < -1e-6:
                suction, pressure = pressure.conj(), suction.conj()
            section = cls(family, solidity, *((side - suction[0]) / abs(chord) for side in (suction, pressure)))
            with suppress(RunFailed), np.errstate(invalid="ignore"):
                shapes.require_valid(section._loop, 10.0)
                if np.isfinite(section._circles.radius).all():
                    return section
        raise InputError("the outline crosses itself; list the points in order, once round the blade, to 4 or 5 digits")

    @classmethod
    def read(cls, path: Path, family: str, solidity: float) -> Self:
        """From a table with the columns x and y."""

        table = read_table(path)
        x, y = required(table, "x"), required(table, "y")
        with located(path):
            return cls.from_points(x, y, family, solidity)

    def staggered(self, stagger: float) -> Self:
        turn = np.exp(1j * np.radians(stagger - self.stagger))
        return replace(self, suction=self.suction * turn, pressure=self.pressure * turn)

    def surfaces(self, points: int = 81) -> tuple[Floats, Floats]:
        return _resampled(self.suction, points), _resampled(self.pressure, points)

    def check(self) -> None:
        shapes.require_valid(self._loop, 1 / self.solidity)

    def outline(self, points: int = 81) -> Floats:
        return shapes.loop(*self.surfaces(points))

    def equivalent(self) -> BladeSection:
        """The compressor section of its family with the same angles, thickness and edges."""
        edges = self.leading_edge, self.trailing_edge
        return BladeSection(self.family, self.metal_in, self.metal_out, self.solidity, self.thickness, *edges)

    @cached_property
    def _loop(self) -> Floats:
        return shapes.loop(self.suction, self.pressure)

    @cached_property
    def _circles(self) -> shapes.Circles:
        """Along the suction side, from the leading edge."""
        return shapes.Circles(*(each[len(self.suction) - 1 :: -1] for each in shapes.inscribed_circles(self._loop)))

    @cached_property
    def _edges(self) -> tuple[_Edge, _Edge]:
        centre, radius = self._circles
        nose, tail = _edge(centre, radius, self.suction[0]), _edge(centre, radius, self.suction[-1])
        if self.family != "naca65":
            return nose, tail
        half = 2 * np.degrees(np.arctan(2 * (centre / self.suction[-1]).imag.max()))  # of the arc that is as high
        return nose._replace(angle=self.stagger + half), tail._replace(angle=self.stagger - half + 180)

    @property
    def stagger(self) -> float:
        return float(np.angle(self.suction[-1], deg=True))

    @property
    def thickness(self) -> float:
        across = abs(self.suction[:, None] - self.pressure).min(axis=1).max()  # rough points can tilt a circle outwards
        return float(min(2 * self._circles.radius.max(), 1.02 * across))

    @property
    def metal_in(self) -> float:
        return self._edges[0].angle

    @property
    def metal_out(self) -> float:
        return self._edges[1].angle % 360 - 180

    @property
    def leading_edge(self) -> float:
        return self._edges[0].diameter

    @property
    def trailing_edge(self) -> float:
        return self._edges[1].diameter

    @property
    def wedge_angle(self) -> float:
        return max(self._edges[0].wedge, 1.0)

    @cached_property
    def throat_opening(self) -> float:
        return shapes.throat_width(self.outline(), 1 / self.solidity) * self.solidity

    @property
    def back_curvature(self) -> float:
        """The mean, between the point nearest to the next trailing edge and the start of its own."""
        first = np.argmin(abs(self.suction - self.suction[-1] - 1j / self.solidity))
        back = self.suction[first:][abs(self.suction[first:] - self.suction[-1]) > 2 * self.trailing_edge + 0.01]
        if len(back) < 3:
            return 0.0
        along = shapes.tangents(back)
        return float(np.angle(along[0] / along[-1]) / shapes.arc_length(back)[-1])


def _resampled(side: Floats, points: int) -> Floats:

    s = shapes.arc_length(side)
    wanted = s[-1] * (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    return Akima1DInterpolator(s, np.column_stack([side.real, side.imag]))(np.minimum(wanted, s[-1])) @ [1, 1j]


def _sides(loop: Floats, blur: float) -> tuple[Floats, Floats]:
    """Split at the two tips: the middles of the two sharpest half turns, one at each end.

    Points within `blur` chords of the trailing edge are left out.
    """
    loop = loop if shapes.area(np.append(loop, loop[0])) > 0 else loop[::-1]
    one = loop[np.argmax(abs(loop - loop.mean()))]
    other = loop[np.argmax(abs(loop - one))]
    steps = np.roll(loop, -1) - loop
    turns = np.angle(steps / np.roll(steps, 1))
    if blur:
        gaps = abs(loop - max(one, other, key=lambda point: point.real))
        return _sides(loop[(gaps > blur * abs(one - other)) | (np.arange(len(loop)) == gaps.argmin())], 0)
    tips = []
    for end in sorted((one, other), key=lambda point: point.real):
        near = np.roll(np.arange(len(loop)), len(loop) // 2 - int(np.argmin(abs(loop - end))))
        turned = np.cumsum(np.maximum(turns[near], 0) * (abs(loop[near] - end) < 0.12 * abs(one - other)))
        tips.append(int(near[np.searchsorted(turned, turned[-1] / 2)]))
    loop, nose = np.roll(loop, -tips[1]), (tips[0] - tips[1]) % len(loop)
    if not 3 < nose < len(loop) - 3:
        raise InputError("the points do not go round a blade; list one side and then the other, back to the start")
    return _resampled(loop[nose::-1], 161), _resampled(np.append(loop[nose:], loop[0]), 161)


def _edge(centre: Floats, radius: Floats, tip: complex) -> _Edge:
    """Extrapolate the inscribed circles just behind an edge to the one that passes through its tip."""
    reach = abs(centre - tip)
    clear = reach - radius
    kept = (clear > 0.015) & (clear < 0.12)
    line, size = (np.polynomial.Polynomial.fit(clear[kept], each[kept], 2) for each in (centre, radius))
    heading = line.deriv()(0.0)
    wedge = 2 * np.degrees(np.arcsin(np.clip(size.deriv()(0.0) / abs(heading), -1, 1)))
    return _Edge(max(2 * float(size(0.0)), 0.001), float(np.angle(heading, deg=True)), float(wedge))
