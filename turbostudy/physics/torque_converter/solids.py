"""A converter's blades with their thickness, for a mesher or CAD. The shell stands as hub and the core as shroud."""

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.geometry import BladeRow
from turbostudy.physics.torque_converter.blade import Blade
from turbostudy.physics.torque_converter.converter import Converter
from turbostudy.physics.torque_converter.torus import Meridian

_SECTIONS = 7
_WALL_BEYOND_EDGE = 0.01  # of the wall's length


def blade_rows(converter: Converter) -> list[BladeRow]:
    return [_row(name, getattr(converter, name)) for name in ("pump", "turbine", "stator")]


def _row(name: str, blade: Blade) -> BladeRow:
    """Each side is the camber surface turned about the axis, so that it stays on the walls, by half the thickness."""
    if blade.thickness <= 0:
        raise RunFailed(f"the {name}'s blades have no thickness, so they make no solid")
    shell, core = blade.camber_surface()
    camber = np.linspace(shell, core, _SECTIONS)
    normal = np.cross(np.gradient(camber, axis=1, edge_order=2), core - shell)
    x, y, z = np.moveaxis(camber, -1, 0)
    lever = np.abs(x * normal[..., 1] - y * normal[..., 0]) / np.linalg.norm(normal, axis=-1)
    turn = np.exp(0.5j * blade.thickness / lever)
    loop = np.concatenate([(x + 1j * y) * turn, ((x + 1j * y) / turn)[:, ::-1]], axis=1)
    sections = np.stack([loop.real, loop.imag, np.concatenate([z, z[:, ::-1]], axis=1)], axis=-1)
    return BladeRow(name, int(blade.count), sections / 1e3, _wall(blade.passage.shell), _wall(blade.passage.core))


def _wall(meridian: Meridian) -> Floats:
    points = np.column_stack([meridian.z, meridian.r])
    outwards = points[[0, -1]] - points[[1, -2]]
    ends = points[[0, -1]] + _WALL_BEYOND_EDGE * meridian.length * outwards / np.hypot(*outwards.T)[:, None]
    return np.vstack([ends[0], points, ends[1]]) / 1e3
