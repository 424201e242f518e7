"""The shape of the streamlines, their movement towards their share of the flow, and mixing across them.

`position` (stations, streamlines) is the fraction of each station's length from the hub.
"""

import math

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled
from turbostudy.physics.compressor.records import Records


@compiled
def trace(stations: Records, position: Floats, log_vm: Floats, nodes: Records) -> None:
    """Place the nodes, and find slope and curvature from three points. The end stations have no curvature."""
    count, streamlines = position.shape
    for i in range(count):
        at = stations[i]
        for j in range(streamlines):
            node = nodes[i, j]
            node.z = at.z_hub + position[i, j] * (at.z_tip - at.z_hub)
            node.r = at.r_hub + position[i, j] * (at.r_tip - at.r_hub)
            node.step = math.sqrt((node.z - nodes[i - 1, j].z) ** 2 + (node.r - nodes[i - 1, j].r) ** 2) if i else 0.0
    for i in range(count):
        at = stations[i]
        length = math.hypot(at.z_tip - at.z_hub, at.r_tip - at.r_hub)
        along_z, along_r = (at.z_tip - at.z_hub) / length, (at.r_tip - at.r_hub) / length
        first, second = max(i, 1), min(i + 1, count - 1)  # the nodes that end the segments before and after
        for j in range(streamlines):
            a, b = nodes[first, j], nodes[second, j]
            z1, r1 = (a.z - nodes[first - 1, j].z) / a.step, (a.r - nodes[first - 1, j].r) / a.step
            z2, r2 = (b.z - nodes[second - 1, j].z) / b.step, (b.r - nodes[second - 1, j].r) / b.step
            dz, dr = z1 * b.step + z2 * a.step, r1 * b.step + r2 * a.step
            size = math.sqrt(dz * dz + dr * dr)
            curvature = 2 * (z1 * r2 - r1 * z2) / (a.step + b.step)
            growth = (log_vm[second, j] - log_vm[first - 1, j]) / (a.step + b.step if second > first else a.step)
            node = nodes[i, j]
            node.normal = (dz * along_r - dr * along_z) / size
            node.bend = curvature * node.normal + growth * (dz * along_z + dr * along_r) / size


@compiled
def solve_tridiagonal(below: Floats, above: Floats, values: Floats) -> None:
    """In place: (1 + below + above)·x[k] - below·x[k-1] - above·x[k+1] = values[k]. `above` is overwritten."""
    for k in range(len(values)):
        pivot = 1 + below[k] + above[k]
        if k:
            pivot -= below[k] * above[k - 1]
            values[k] += below[k] * values[k - 1]
        above[k] /= pivot
        values[k] /= pivot
    for k in range(len(values) - 2, -1, -1):
        values[k] += above[k] * values[k + 1]


@compiled
def relax(stations: Records, nodes: Records, modes: Floats, shift: Floats) -> None:
    """Turn each streamline's distance from its share of the flow into a stable move, in place.

    Moving a streamline changes its curvature, which sends it back (1 - M²)(span/nπ)²·d²/dm² times as far in the
    nth spanwise sine mode. Wilkinson (1970) damps every move by the worst case of this. Solving it mode by mode
    instead makes the number of sweeps nearly independent of the stations' spacing.
    """
    count, streamlines = shift.shape
    below, above = np.zeros(count), np.zeros(count)
    amplitudes = np.zeros((len(modes), count))
    middle = streamlines // 2
    for n in range(len(modes)):
        for i in range(count):
            for j in range(streamlines):
                amplitudes[n, i] += modes[n, j] * shift[i, j]
            if 0 < i < count - 1:
                a, b = nodes[i, middle].step, nodes[i + 1, middle].step
                stiffness = 1.6 * ((stations[i].r_tip - stations[i].r_hub) / ((n + 1) * math.pi)) ** 2 / (a + b)
                below[i], above[i] = stiffness / a, stiffness / b
        solve_tridiagonal(below, above, amplitudes[n])
    for i in range(count):
        for j in range(streamlines):
            shift[i, j] = 0.0
            for n in range(len(modes)):
                shift[i, j] += modes[n, j] * amplitudes[n, i]


@compiled
def mix(line: Records, weights: Floats, spread: float, values: Floats) -> None:
    """Diffuse `values` across the span, in place, keeping their mass average (Gallimore and Cumpsty 1986).

    `spread` is the eddy diffusivity times the time taken, in m².
    """
    below, above = np.zeros(len(line)), np.zeros(len(line))
    for j in range(len(line) - 1):
        share = (line[j + 1].passed - line[j].passed) / line[len(line) - 1].passed
        exchange = spread * share / (line[j + 1].r - line[j].r) ** 2
        above[j], below[j + 1] = exchange / weights[j], exchange / weights[j + 1]
    solve_tridiagonal(below, above, values)
