"""Blade rows as files for a mesher or CAD."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint
from turbostudy.files import make_folder, replacing
from turbostudy.physics.geometry.blade_row import BladeRow

FORMATS = ("csv", "ibl", "curve", "stl")
PER_METRE = {"m": 1.0, "cm": 100.0, "mm": 1000.0, "in": 1000 / 25.4}
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def write_row(row: BladeRow, folder: Path, kind: str, *, wheel: bool = False, unit: str = "mm") -> list[Path]:
    """Write one blade, or with `wheel` all of them, and return the files. TurboGrid's curves are always of one."""
    for given, known in ((kind, FORMATS), (unit, tuple(PER_METRE))):
        if given not in known:
            raise InputError(f"geometry cannot be written as '{given}'; {hint(given, known)}")
    scale = PER_METRE[unit]
    blades = scale * (row.wheel() if wheel else row.sections[None])
    name = "".join(letter if letter.isalnum() else "_" for letter in row.name)
    if kind == "curve":
        contents = {f"{name}_profile.curve": "".join(_profiles(blades[0])).encode()}
        for wall, points in (("hub", row.hub), ("shroud", row.shroud)):
            z, radius = scale * points.T
            contents[f"{name}_{wall}.curve"] = _lines(np.column_stack([radius, 0 * z, z])).encode()
    elif kind == "stl":
        contents = {f"{name}.stl": _stl(blades, unit)}
    else:
        contents = {f"{name}.{kind}": "".join(_csv(blades, unit) if kind == "csv" else _ibl(blades)).encode()}
    make_folder(folder)
    for file, content in contents.items():
        with replacing(folder / file) as scratch:
            scratch.write_bytes(content)
    return [folder / file for file in contents]


def _lines(points: Floats, start: str = "", separator: str = " ") -> str:
    return "".join(f"{start}{x:.9f}{separator}{y:.9f}{separator}{z:.9f}\n" for x, y, z in points.tolist())


def _csv(blades: Floats, unit: str) -> Iterator[str]:
    yield f"blade,section,x [{unit}],y [{unit}],z [{unit}]\n"
    for blade, sections in enumerate(blades, 1):
        for section, points in enumerate(sections, 1):
            yield _lines(points, f"{blade},{section},", ",")


def _ibl(blades: Floats) -> Iterator[str]:
    """Each side and each edge is a curve of its own, so that Creo's splines do not overshoot at the corners."""
    yield "open\narclength\n"
    half = blades.shape[2] // 2
    loops = blades.reshape(-1, 2 * half, 3)
    curves = (part for loop in loops for part in (loop[:half], loop[half - 1 : half + 1], loop[half:], loop[[-1, 0]]))
    for number, points in enumerate(curves, 1):
        yield f"\nbegin section ! {number}\nbegin curve\n{_lines(points)}"


def _profiles(sections: Floats) -> Iterator[str]:
    for number, points in enumerate(sections, 1):
        yield f"# Profile {number}\n{_lines(np.vstack([points, points[:1]]))}"


def _triangles(sections: Floats) -> Floats:
    """(triangles, 3, 3): a closed skin, wound so that normals point outwards."""
    index = np.arange(sections.shape[0] * sections.shape[1]).reshape(sections.shape[:2])
    following, half = np.roll(index, -1, axis=1), sections.shape[1] // 2
    quads = [np.stack([index[:-1], following[:-1], following[1:], index[1:]], axis=-1).reshape(-1, 4)]
    for loop in (index[0, ::-1], index[-1]):
        side, other = loop[:half], loop[::-1][:half]
        quads.append(np.column_stack([side[:-1], side[1:], other[1:], other[:-1]]))
    corners = np.concatenate(quads)
    triangles = sections.reshape(-1, 3)[np.concatenate([corners[:, [0, 1, 2]], corners[:, [0, 2, 3]]])]
    return triangles if np.linalg.det(triangles).sum() > 0 else triangles[:, ::-1]


def _stl(blades: Floats, unit: str) -> bytes:
    triangles = np.concatenate([_triangles(sections) for sections in blades])
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facets = np.zeros(len(triangles), _FACET)
    facets["corners"] = triangles
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    return f"turbostudy, in {unit}".encode().ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()
