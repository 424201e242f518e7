"""Measurements of any blade section's outline.

An outline is a closed loop of x + iy, in chords: from the trailing edge over the suction side, which faces +y,
and back along the pressure side. It runs anticlockwise, and its last point repeats its first.
"""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy.interpolate import CubicSpline

from turbostudy.arrays import Floats, Mask
from turbostudy.errors import RunFailed


class Circles(NamedTuple):
    """For each point of an outline, the largest circle inside the section that touches it there."""

    centre: Floats
    radius: Floats


def loop(suction: Floats, pressure: Floats) -> Floats:
    """The outline of two sides that run from the leading edge."""
    return np.concatenate([suction[::-1], pressure[1:]])


def arc_length(curve: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(abs(np.diff(curve)))])


def area(outline: Floats) -> float:
    return float((outline[:-1].conj() * outline[1:]).imag.sum() / 2)


def tangents(curve: Floats) -> Floats:
    slope = np.gradient(curve, arc_length(curve), edge_order=2)
    return slope / abs(slope)


def curvature(curve: Floats) -> Floats:
    """Of the circle through each point and its neighbours; positive where an outline is convex."""
    steps = np.diff(curve)
    inner = 2 * np.sin(np.angle(steps[1:] / steps[:-1])) / abs(curve[2:] - curve[:-2])
    return np.concatenate([inner[:1], inner, inner[-1:]])


def inscribed_circles(outline: Floats) -> Circles:
    inward = 1j * tangents(outline)
    offsets = (outline - outline[:, None]) * inward.conj()[:, None]
    ahead = offsets.real > 1e-12
    radius = np.where(ahead, abs(offsets) ** 2 / np.where(ahead, 2 * offsets.real, 1), np.inf).min(axis=1)
    return Circles(outline + radius * inward, radius)


def _distances(points: Floats, curve: Floats) -> Floats:
    """(points, segments)."""
    steps = np.diff(curve)
    relative = (points[:, None] - curve[:-1]) / steps
    return abs((relative - np.clip(relative.real, 0, 1)) * steps)


def _cross(one: Floats, other: Floats) -> Mask:
    """(segments, segments): whether each of one curve crosses each of another."""

    def straddles(curve: Floats, points: Floats) -> Mask:
        side = ((points - curve[:-1, None]) * np.diff(curve).conj()[:, None]).imag
        return side[:, :-1] * side[:, 1:] < -1e-24

    return straddles(one, other) & straddles(other, one).T


def _neighbour(outline: Floats, pitch: float) -> Any:
    return outline + 1j * pitch


def throat_width(outline: Floats, pitch: float) -> float:
    """The least distance between neighbouring blades."""
    return float(_distances(_neighbour(outline, pitch), outline).min())


def require_valid(outline: Floats, pitch: float) -> None:
    if _cross(outline, outline).any() or area(outline) <= 0:
        raise RunFailed("the section's two sides cross; make it thicker, or change its stagger")
    if _cross(outline, _neighbour(outline, pitch)).any():
        raise RunFailed("neighbouring blades overlap; use fewer or thinner blades")


def spread(curve: Floats, count: int, longest: float, turn: float, at_ends: float) -> Floats:
    """`count` points along a smooth curve, closer where it bends and near its ends.

    Steps are in proportion to `longest` where it is straight, to `turn` radians where it is tight, and to
    `at_ends`; one step is within about a fifth of the next.
    """

    s = arc_length(curve)
    step = 1 / (1 / longest + abs(curvature(curve)) / turn)
    step[[0, -1]] = np.minimum(step[[0, -1]], at_ends)
    slope = 0.2 * s
    step = np.minimum(
        np.minimum.accumulate(step - slope) + slope, np.minimum.accumulate((step + slope)[::-1])[::-1] - slope
    )
    steps = np.concatenate([[0.0], np.cumsum(np.diff(s) * 2 / (step[1:] + step[:-1]))])
    return CubicSpline(s, curve)(np.interp(np.linspace(0, steps[-1], count), steps, s))
