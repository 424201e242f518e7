"""Potential flow through a row of blades, by panels of linearly varying vorticity.

The stream function is constant at the nodes, as in Drela's XFOIL, with the kernel of an infinite row. The trailing
edge is cut off, and its base sheds a wake of its own thickness. Lengths are in chords.

    speed       along the outline at each node, so negative over the suction side
    defect      speed times displacement thickness at each node; its growth is blown through the surface
    extra       an axial velocity that depends on x alone, which stands for changes of density and stream-tube height
"""

import cmath
import math

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled
from turbostudy.physics.cascade.outline import arc_length, spread, tangents

_STATIONS = 41


def cut_open(outline: Floats, trailing_edge: float, metal_out: float, count: int) -> Floats:
    """`count` nodes round an outline, ending either side of the trailing edge where its rounding begins."""
    behind = ((outline[0] - outline) * np.exp(-1j * np.radians(metal_out))).real - max(0.55 * trailing_edge, 0.004)
    first, last = np.flatnonzero(behind > 1e-4)[[0, -1]]
    ends = [
        outline[i] + (outline[j] - outline[i]) * behind[i] / (behind[i] - behind[j])
        for i, j in ((first, first - 1), (last, last + 1))
    ]
    return spread(np.concatenate([ends[:1], outline[first : last + 1], ends[1:]]), count, 0.035, 0.25, 0.012)


@compiled
def _log(z: complex) -> complex:
    return complex(0.5 * math.log(z.real**2 + z.imag**2), math.atan2(z.imag, z.real))


@compiled
def _influences(nodes: Floats, pitch: float, mean: Floats, moment: Floats) -> None:
    """Fill (node, panel) with the mean over the panel of log(1 - exp(2π(z - ζ)/pitch))/2π, and its real first moment.

    The last panel is the base. Imaginary parts are continuous through the inside of the blade.
    """
    count = len(nodes)
    for k in range(count):
        half = (nodes[(k + 1) % count] - nodes[k]) / 2
        middle, angle = nodes[k] + half, 0.0
        for step in range(1, count + 1):
            i = (k + step) % count
            row = _log(1 - cmath.exp(2 * math.pi * (nodes[i] - middle) / pitch))
            angle += (row.imag - angle + math.pi) % (2 * math.pi) - math.pi
            z = (nodes[i] - middle) / half * (1 + 1e-10)
            if z.real**2 + z.imag**2 > 400:
                near, tilt = -1 / (6 * z * z), -1 / (3 * z)
            else:
                ahead, behind = _log(1 + 1 / z), _log(1 - 1 / z)
                near = ((z + 1) * ahead - (z - 1) * behind) / 2 - 1
                tilt = (1 - z * z) * (behind - ahead) / 4 - z / 2
            mean[i, k] = (complex(row.real, angle) + near) / (2 * math.pi)
            moment[i, k] = tilt.real / (2 * math.pi)


class Panels:
    """speed = from_inlet @ (Vx, Vy) + from_defect @ defect + from_extra @ extra, with `extra` at `stations`."""

    def __init__(self, nodes: Floats, pitch: float) -> None:
        count = len(nodes)
        self.nodes, self.pitch, self.distance = nodes, pitch, arc_length(nodes)
        steps = np.roll(nodes, -1) - nodes
        lengths, along = abs(steps), tangents(nodes)
        leaving = (along[-1] - along[0]) / abs(along[-1] - along[0])
        base = leaving.conjugate() * steps[-1]  # its circulation and outflow, for a unit speed
        self.base_width = base.imag
        self.stations = np.linspace(nodes.real.min(), nodes.real.max(), _STATIONS)

        mean, moment = np.empty((count, count), complex), np.empty((count, count))
        _influences(nodes, pitch, mean, moment)
        vortices = np.zeros((count, count))
        vortices[:, :-1] -= ((mean.real - moment) * lengths / 2)[:, :-1]
        vortices[:, 1:] -= ((mean.real + moment) * lengths / 2)[:, :-1]
        own = np.eye(count)
        at_middles, at_edge = (own + np.roll(own, 1, axis=1)) / 2, (own[-1] - own[0]) / 2
        blown = np.roll(own, 1, axis=1) - own
        blown[-1] = 0

        system = np.zeros((count + 1, count + 1))
        system[:count, :count] = vortices + np.outer(
            mean.imag[:, -1] * base.imag - mean.real[:, -1] * base.real, at_edge
        )
        system[:count, count] = -1
        system[count, [0, count - 1]] = 1  # Kutta's condition
        # The sheets carry only the jump from `extra`, which is the flow inside the blade.
        extra = vortices * along.real + (mean.imag * steps.imag) @ at_middles
        extra -= np.outer(mean.real[:, -1] * steps[-1].real, at_middles[-1])
        spacing = self.stations[1] - self.stations[0]
        at_nodes = np.maximum(1 - abs(nodes.real[:, None] - self.stations) / spacing, 0)
        loads = np.column_stack([-nodes.imag, nodes.real, -mean.imag @ blown, extra @ at_nodes])
        answers = np.linalg.solve(system, np.vstack([loads, np.zeros(loads.shape[1])]))[:count]
        self.from_inlet, self.from_defect, self.from_extra = map(
            np.ascontiguousarray, np.hsplit(answers, [2, count + 2])
        )

        left = np.minimum(nodes.real, nodes.real + steps.real)
        upstream = np.clip((self.stations[:, None] - left) / np.maximum(abs(steps.real), 1e-12), 0, 1)
        upstream[-1] = 1
        circulation = lengths[:, None] * at_middles
        circulation[-1] = base.real * at_edge
        self._gap = pitch + upstream @ steps.imag
        self._circulation, self._blown = upstream @ circulation, upstream @ blown
        self._shed = np.outer(upstream[:, -1], base.imag * at_edge)

    def passage_mean(self, inlet: complex, speed: Floats, defect: Floats, expansion: Floats) -> Floats:
        """Vx + iVy across the passage at each station, where the volume flow is `expansion` times the inlet's."""
        axial = self.pitch * inlet.real * expansion + self._blown @ defect + self._shed @ speed
        return (axial + 1j * (self.pitch * inlet.imag + self._circulation @ speed)) / self._gap
