"""A two-dimensional mesh of one passage: layers of quadrilaterals on the blade, and polygons beyond.

The polygons are the dual of a periodic triangulation, so they are no more skewed at high stagger than at low, and
the periodic boundary follows their edges. Lengths are in chords.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import Delaunay, KDTree

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import RunFailed
from turbostudy.physics.cascade.outline import spread, throat_width

_UPSTREAM, _DOWNSTREAM = 0.5, 0.5
_GROWTH = 0.2  # of a polygon's size with its distance from the layers
_SMOOTHINGS = 8


@dataclass(frozen=True)
class Mesh:
    """An edge runs between two points, anticlockwise round its cell.

    `inner` is (edges, 4): the points, the cell and the cell beyond, which has the higher number. Each of `patches`
    (blade, inlet, outlet, upper, lower) is (edges, 3); those of upper and lower are in matching order.
    """

    points: Floats  # x + iy
    inner: Ints
    patches: dict[str, Ints]
    pitch: float

    @property
    def cells(self) -> int:
        return int(self.inner[:, 3].max()) + 1

    @property
    def _edges(self) -> Ints:
        return np.vstack([self.inner[:, :3], self.inner[:, [1, 0, 3]], *self.patches.values()])

    def areas(self) -> Floats:
        start, end, cell = self._edges.T
        return np.bincount(cell, (self.points[start].conj() * self.points[end]).imag / 2).astype(float)

    def axial_positions(self) -> Floats:
        """Of each cell: the mean of its corners."""
        start, _, cell = self._edges.T
        return np.bincount(cell, self.points[start].real) / np.bincount(cell)


def passage_mesh(outline: Floats, pitch: float, first_layer: float = 2e-4, refinement: float = 1.0) -> Mesh:
    """`outline` is as in `outline`, with a rounded trailing edge. `refinement` divides every spacing."""
    wall = spread(outline, round(120 * refinement) + 1, 0.035, 0.3, 1.0)[:-1]
    ahead, behind = np.roll(wall, -1) - wall, wall - np.roll(wall, 1)
    outward = -1j * (ahead / abs(ahead) ** 2 + behind / abs(behind) ** 2)
    outward /= abs(outward)
    layers, depth = round(14 * refinement), min(0.03, throat_width(outline, pitch) / 6)
    ratio = brentq(lambda r: first_layer / refinement * (r**layers - 1) / (r - 1) - depth, 0.5001, 3)
    heights = depth * (ratio ** np.arange(layers + 1) - 1) / (ratio**layers - 1)
    grid = wall + heights[:, None] * outward
    rim = grid[-1] + 0.75 * (heights[-1] - heights[-2]) * outward
    ring, size = (rim + np.roll(rim, -1)) / 2, 0.032 / refinement

    across = round(pitch / size)
    column = 1j * pitch * (np.arange(across) / across - 0.5)
    inlet, outlet = ring[ring.real.argmin()] - _UPSTREAM + column, ring[ring.real.argmax()] + _DOWNSTREAM + column
    fixed = np.concatenate([ring, inlet, outlet])
    seeds = _smoothed(np.concatenate([fixed, _fill(ring, fixed, pitch, size)]), len(ring), len(fixed), pitch)
    mesh = _assemble(grid, seeds, across, pitch)
    if mesh.areas().min() <= 0:
        raise RunFailed("the mesh folds over; the passage is too narrow or the pressure side too tightly curved")
    return mesh


def _tiled(points: Floats, pitch: float) -> Floats:
    """The points, then their images above, then those below."""
    return np.concatenate([points, points + 1j * pitch, points - 1j * pitch])


def _pairs(points: Floats) -> Floats:
    return np.column_stack([points.real, points.imag])


def _fill(ring: Floats, fixed: Floats, pitch: float, size: float) -> Floats:
    """Points packed outwards from the ring, each a local cell size from the last."""
    order = np.arange(int(80 * pitch * np.ptp(fixed.real) / size**2))
    x = fixed.real.min() + np.ptp(fixed.real) * (order * 0.7548776662 % 1)  # an evenly spread sequence
    nose, tail = ring.real.argmin(), ring.real.argmax()
    sides = np.split(np.roll(ring, -tail), [(nose - tail) % len(ring)])
    middle = sum(np.interp(x, np.sort(side.real), side.imag[side.real.argsort()]) for side in sides) / 2
    candidates = x + 1j * (middle + pitch * (order * 0.5698402910 % 1 - 0.5))
    rings, steps = _tiled(ring, pitch), np.tile(np.roll(ring, -1) - np.roll(ring, 1), 3) / 2
    distance, nearest = KDTree(_pairs(rings)).query(_pairs(candidates))
    local = np.minimum(0.8 * abs(steps[nearest]) + _GROWTH * distance, size)
    height = -((candidates - rings[nearest]) / steps[nearest]).imag * abs(steps[nearest])
    free = (height > 0.75 * local) & (np.minimum(x - fixed.real.min(), fixed.real.max() - x) > 0.75 * size)
    tree, chosen = KDTree(_pairs(_tiled(candidates, pitch))), []
    for index in distance.argsort().tolist():
        if free[index]:
            chosen.append(point := candidates[index])
            free[np.array(tree.query_ball_point((point.real, point.imag), 0.9 * local[index])) % len(free)] = False
    return np.array(chosen)


def _triangles(seeds: Floats, ring: int, pitch: float) -> Ints:
    """Anticlockwise, of the tiled seeds: those outside the blades that touch an original seed."""
    tiled = _tiled(seeds, pitch)
    corners = Delaunay(_pairs(tiled)).simplices
    in_blade = (corners % len(seeds) < ring).all(axis=1) & (np.ptp(corners // len(seeds), axis=1) == 0)
    sides = tiled[corners[:, 1:]] - tiled[corners[:, :1]]
    flat = (sides[:, 0].conj() * sides[:, 1]).imag < 1e-12
    return corners[(corners < len(seeds)).any(axis=1) & ~in_blade & ~flat]


def _smoothed(seeds: Floats, ring: int, fixed: int, pitch: float) -> Floats:
    for _ in range(_SMOOTHINGS):
        corners = _triangles(seeds, ring, pitch)
        total = np.zeros(3 * len(seeds), complex)
        np.add.at(total, corners, _tiled(seeds, pitch)[corners].mean(axis=1, keepdims=True))
        free = slice(fixed, len(seeds))
        seeds = np.concatenate([seeds[:fixed], total[free] / np.bincount(corners.ravel())[free]])
    return seeds


def _assemble(grid: Floats, seeds: Floats, across: int, pitch: float) -> Mesh:
    """Cells and points are numbered layer by layer; each seed's cell then has a corner in each of its triangles."""
    around, count, tiled = grid.shape[1], len(seeds), _tiled(seeds, pitch)
    number = np.arange(grid.size).reshape(grid.shape)
    following, first = np.roll(number, -1, axis=1), grid.size - around
    inner: list[tuple] = [
        *zip(number[1:].flat, following[1:].flat, number[:-1].flat, number[1:].flat, strict=True),
        *zip(following[1:].flat, following[:-1].flat, number[:-1].flat, following[:-1].flat, strict=True),
    ]
    patches: dict[str, list] = defaultdict(list, blade=list(zip(following[0], number[0], number[0], strict=True)))
    corners = _triangles(seeds, around, pitch)
    points = [*grid.flat, *tiled[corners].mean(axis=1)]
    left = {(t[k - 1], t[k]): grid.size + n for n, t in enumerate(corners.tolist()) for k in range(3)}
    for a in range(around):
        if ((a - 1) % around, a) in left or (a, (a - 1) % around) not in left:
            raise RunFailed("the mesh does not close round the blade; its trailing edge must be rounded")
        left[(a - 1) % around, a] = first + a
    for name, start, way in (("inlet", around, -1), ("outlet", around + across, 1)):
        line = [start + across - 1 + 2 * count, *range(start, start + across), start + count][::-way]
        for k in range(across + 1):
            left[line[k], line[k + 1]] = len(points)
            points.append((tiled[line[k]] + tiled[line[k + 1]]) / 2 + way * pitch / across / 2)
            if k:
                patches[name].append((len(points) - 1, len(points) - 2, first + line[k]))
    periodic: dict[str, dict] = {"upper": {}, "lower": {}}
    for (a, b), end in left.items():
        if a < count:
            edge = left[b, a], end, first + a
            if count <= b < 2 * count:
                periodic["upper"][a, b % count] = edge
            elif b >= count:
                periodic["lower"][b % count, a] = edge
            elif a < b:
                inner.append((*edge, first + b))
    patches |= {name: [edges[key] for key in sorted(periodic["upper"])] for name, edges in periodic.items()}
    edges = np.array(inner)
    edges = np.where(edges[:, 2:3] < edges[:, 3:], edges, edges[:, [1, 0, 3, 2]])
    edges = edges[np.lexsort((edges[:, 3], edges[:, 2]))]
    return Mesh(np.array(points), edges, {name: np.array(each) for name, each in patches.items()}, pitch)
