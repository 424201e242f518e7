"""Compressor blade sections from their parameters, and the passage between two of them.

Lengths are in chords. x is meridional and y tangential, with the leading edge at the origin. Angles are in
degrees from x towards y, signed so that camber is positive; the suction side then faces +y.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.interpolate import PchipInterpolator

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, hint
from turbostudy.physics.cascade.outline import loop

SHAPE_FACTORS = {"naca65": 1.0, "c4": 1.1, "dca": 0.7, "mca": 0.7}  # Lieblein's Ksh

# Half thickness against chord, both in per cent, of the sections that are 10 % thick.
# fmt: off
_ORDINATES = {
    "naca65": (
        (0, 0.5, 0.75, 1.25, 2.5, 5, 7.5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 100),
        (0, 0.772, 0.932, 1.169, 1.574, 2.177, 2.647, 3.040, 3.666, 4.143, 4.503, 4.760, 4.924, 4.996, 4.963, 4.812,
         4.530, 4.146, 3.682, 3.156, 2.584, 1.987, 1.385, 0.810, 0.306, 0),
    ),
    "c4": (
        (0, 1.25, 2.5, 5, 7.5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100),
        (0, 1.65, 2.27, 3.08, 3.62, 4.02, 4.55, 4.83, 5.00, 4.89, 4.57, 4.05, 3.37, 2.54, 1.60, 1.06, 0.60),
    ),
}
# fmt: on
_PASSAGE_POINTS = 61


class Throat(NamedTuple):
    opening: float  # width times stream-tube area there, over pitch times area at the inlet
    position: float  # as a fraction of the axial chord


@dataclass(frozen=True)
class BladeSection:
    """A compressor section in cascade.

    `family` is "naca65", "c4", "dca" or "mca". NACA 65 takes the equivalent circular arc's metal angles.

    The edge thicknesses shape only the circular-arc families, and the last three fields only "mca", whose camber
    line is two arcs that meet at `transition_angle`. Positions are fractions of the camber line's length.
    """

    family: str
    metal_in: float
    metal_out: float
    solidity: float
    thickness: float
    leading_edge: float = 0.005
    trailing_edge: float = 0.005
    transition_angle: float | None = None
    transition_position: float = 0.5
    thickness_position: float = 0.5

    def __post_init__(self) -> None:
        if self.family not in SHAPE_FACTORS:
            raise InputError(f"there is no section '{self.family}'; {hint(self.family, SHAPE_FACTORS)}")
        if not (self.solidity > 0 and 0 < self.thickness < 0.5):
            raise InputError(
                f"solidity {self.solidity:.4g} must be above 0, and thickness {self.thickness:.4g} between 0 and "
                "0.5 of the chord"
            )

    @property
    def camber(self) -> float:
        return self.metal_in - self.metal_out

    def camber_line(self, along: Floats) -> Floats:
        """Points x + iy at these fractions of its length (of the chord, for NACA 65)."""
        if self.family == "naca65":  # the uniformly loaded mean line, as high as the equivalent arc
            x = np.clip(along, 1e-12, 1 - 1e-12)
            height = -(x * np.log(x) + (1 - x) * np.log(1 - x)) / np.log(2) * np.tan(np.radians(self.camber / 4)) / 2
            return (along + 1j * height) * np.exp(1j * np.radians(self.metal_in - self.camber / 2))
        joint, angle = 0.5, self.metal_in - self.camber / 2
        if self.family == "mca" and self.transition_angle is not None:
            joint, angle = self.transition_position, self.transition_angle
        along = np.append(along, 1.0)
        points = _arc(np.minimum(along, joint), joint, self.metal_in, angle)
        points += _arc(np.maximum(along - joint, 0), 1 - joint, angle, self.metal_out)
        return points[:-1] / abs(points[-1])

    def half_thickness(self, along: Floats) -> Floats:
        if self.family in _ORDINATES:
            x, y = np.array(_ORDINATES[self.family]) / 100
            half, nose, tail = PchipInterpolator(np.sqrt(x), y)(np.sqrt(along)) * self.thickness / 0.1, 0.0, y[-1]
        else:
            peak = self.thickness_position if self.family == "mca" else 0.5
            edge = np.where(along < peak, self.leading_edge, self.trailing_edge)
            from_peak = (along - peak) / np.where(along < peak, peak, 1 - peak)
            half = (self.thickness - (self.thickness - edge) * from_peak**2) / 2
            nose, tail = self.leading_edge / 2, self.trailing_edge / 2
        for radius, distance in ((nose, along), (tail, 1 - along)):
            if radius > 0:
                half = half * np.sqrt(1 - np.clip(1 - distance / radius, 0, 1) ** 2)
        return half

    def surfaces(self, points: int = 81) -> tuple[Floats, Floats]:
        """The suction and pressure sides as x + iy, from the leading edge, closer together near the edges."""
        return self._sides((1 - np.cos(np.linspace(0, np.pi, points))) / 2)

    def outline(self, points: int = 81) -> Floats:
        """A closed loop of x + iy: from the trailing edge over the suction side, and back along the other."""
        return loop(*self.surfaces(points))

    def _sides(self, along: Floats) -> tuple[Floats, Floats]:
        line = self.camber_line(along)
        tangent = np.gradient(line, along, edge_order=2)
        offset = 1j * tangent / abs(tangent) * self.half_thickness(along)
        return line + offset, line - offset

    @cached_property
    def _chord(self) -> complex:
        return complex(self.camber_line(np.ones(1))[0])

    @property
    def stagger(self) -> float:
        return float(np.angle(self._chord, deg=True))

    @cached_property
    def camber_position(self) -> float:
        """Carter's a/c: that of the parabola with the same angles between its ends and its chord."""
        front, rear = np.tan(np.radians([self.metal_in - self.stagger, self.stagger - self.metal_out]))
        return float(np.clip((front + 3 * rear) / (4 * (front + rear)), 0.25, 0.75)) if front + rear > 1e-3 else 0.5

    @cached_property
    def _passage(self) -> tuple[Floats, Floats, Floats]:
        """For points along the next blade's pressure side: the width, its middle's x, and the angle opposite."""
        margin = max(self.leading_edge, self.trailing_edge, 0.004) / 2  # the round edges are left out
        suction, own_pressure = self._sides(np.linspace(margin, 1 - margin, _PASSAGE_POINTS))
        pressure = own_pressure + 1j / self.solidity
        panels = np.diff(suction)
        relative = (pressure[:, None] - suction[:-1]) / panels
        foot = np.clip(relative.real, 0, 1)
        distance = abs((relative - foot) * panels)
        nearest = np.arange(len(pressure)), distance.argmin(axis=1)
        where = nearest[1] + foot[nearest]
        if (relative.imag[nearest] <= 0)[(where > 0) & (where < len(panels))].any():
            raise RunFailed("neighbouring blades overlap; use fewer or thinner blades")
        middle = (pressure + suction[nearest[1]] + foot[nearest] * panels[nearest[1]]).real / 2
        angle = np.interp(where, np.arange(len(panels)) + 0.5, np.angle(panels, deg=True))
        return distance[nearest], middle, angle

    def throat(self, contraction: float = 1.0) -> Throat:
        """The narrowest part of a passage whose stream tube ends with `contraction` times its inlet area."""
        width, middle, _ = self._passage
        position = np.clip(middle / self._chord.real, 0, 1)
        opening = width * self.solidity * (1 + (contraction - 1) * position)
        return Throat(float(opening.min()), float(position[opening.argmin()]))

    @property
    def shock_angle(self) -> float:
        """Of the suction surface where a shock from the next leading edge, normal to it, lands."""
        return float(self._passage[2][0])


def _arc(length: Floats, full_length: float, start: float, end: float) -> Floats:
    """The chords of the first `length` of an arc that turns from one angle to another."""
    turned = np.radians(end - start) * length / full_length
    return length * np.sinc(turned / (2 * np.pi)) * np.exp(1j * (np.radians(start) + turned / 2))


def transition_from_stagger(metal_in: Floats, metal_out: Floats, stagger: Floats, position: Floats) -> Floats:
    """The angle at which two arcs, joined at `position`, meet if their chord lies at `stagger` (small camber)."""
    return 2 * stagger - position * metal_in - (1 - position) * metal_out
