"""The torus in the meridional plane: its shell, and the core and design path that keep the flow area constant.

Lengths are in millimetres. z is axial, positive on the turbine's side. A place on the torus is the angle
ψ of the shell's outward normal from radial: 0 at the outer diameter, 180° at the inner.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed

STATIONS = 121


@dataclass(frozen=True, eq=False)
class Meridian:
    """A curve in the meridional plane, in the direction of flow."""

    z: Floats
    r: Floats

    @cached_property
    def distance(self) -> Floats:
        return np.append(0.0, np.hypot(np.diff(self.z), np.diff(self.r)).cumsum())

    @property
    def length(self) -> float:
        return float(self.distance[-1])


@dataclass(frozen=True)
class Passage:
    """A stretch of the torus. Points with the same index lie on one normal to the shell."""

    shell: Meridian
    path: Meridian
    core: Meridian

    @property
    def width(self) -> Floats:
        return np.hypot(self.shell.z - self.core.z, self.shell.r - self.core.r)


@dataclass(frozen=True)
class Torus:
    """The flow path. Each half of the shell is an outer and an inner arc, joined by the arc that touches both."""

    active_diameter: float
    inner_diameter: float
    aspect_ratio: float  # the shell's axial width over its radial height; 1 is a circle
    outer_arc_radius: float
    inner_arc_radius: float
    area_factor: float  # the flow area over the area of the active diameter

    def __post_init__(self) -> None:
        if not 0 < self.inner_diameter < self.active_diameter:
            raise RunFailed("the inner diameter must lie between 0 and the active diameter")
        if not 0 < self.aspect_ratio <= 1:
            raise RunFailed(f"the aspect ratio, {self.aspect_ratio:g}, must be above 0 and at most 1")
        if not all(0 < arc < self._half_width for arc in (self.outer_arc_radius, self.inner_arc_radius)):
            raise RunFailed(f"the arc radii must be below half the torus's width, {self._half_width:.1f} mm")
        if not 0 < self.area_factor < 0.5:
            raise RunFailed(f"the area factor, {self.area_factor:g}, must lie between 0 and 0.5")

    @property
    def area(self) -> float:
        return self.area_factor * np.pi * self.active_diameter**2 / 4

    @property
    def _half_width(self) -> float:
        return self.aspect_ratio * (self.active_diameter - self.inner_diameter) / 4

    @cached_property
    def _arcs(self) -> tuple[Floats, Floats]:
        """(centre z, centre r, radius) of the outer, joining and inner arcs, and ψ where they meet."""
        outer, inner, width = self.outer_arc_radius, self.inner_arc_radius, self._half_width
        top, bottom = self.active_diameter / 2 - outer, self.inner_diameter / 2 + inner

        def rise(radius: float, depth: float) -> float:
            """From the joining arc's centre, at z = -depth, to that of an arc which touches it."""
            return float(np.sqrt((width - radius) * (width - radius + 2 * depth)))

        def excess(depth: float) -> float:
            return rise(outer, depth) + rise(inner, depth) - (top - bottom)

        depth = 0.0 if excess(0.0) >= 0 else brentq(excess, 0.0, 1e12)
        arcs = np.array([[0, top, outer], [-depth, top - rise(outer, depth), width + depth], [0, bottom, inner]])
        return arcs, np.array([np.arctan2(depth, rise(outer, depth)), np.arctan2(depth, -rise(inner, depth))])

    def passage(self, start: float, end: float) -> Passage:
        """The stretch from ψ = start to ψ = end, in degrees; 180 to 360 is the pump's side."""
        psi = np.radians(np.linspace(start, end, STATIONS))
        side, sin, cos = np.sign(np.sin(psi)), np.sin(psi), np.cos(psi)
        arcs, joints = self._arcs
        centre_z, centre_r, radius = arcs[np.searchsorted(joints, np.arccos(cos))].T
        z, r = side * centre_z + radius * sin, centre_r + radius * cos

        def inwards(area: float) -> Meridian:
            """The curve that leaves `area` between itself and the shell: π d (2r - d cos ψ) = area."""
            room = r**2 - area * cos / np.pi
            depth = area / np.pi / (r + np.sqrt(np.maximum(room, 0)))
            if (room <= 0).any() or (depth >= np.minimum(radius, self._half_width)).any():
                raise RunFailed("the flow area leaves no room for the core; lower the area factor or enlarge the arcs")
            return Meridian(z - depth * sin, r - depth * cos)

        return Passage(Meridian(z, r), inwards(self.area / 2), inwards(self.area))

    def place_of(self, radius: float) -> float:
        """ψ, in degrees, where the design path on the turbine's side has this radius."""
        radii = self.passage(0.0, 180.0).path.r
        falling = slice(int(radii.argmin()) + 1)
        if not radii.min() <= radius <= radii[0]:
            raise RunFailed(f"radius {radius:g} mm is off the design path, {radii.min():.1f} to {radii[0]:.1f} mm")
        return float(np.interp(-radius, -radii[falling], np.linspace(0, 180, STATIONS)[falling]))
