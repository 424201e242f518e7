"""A passage mesh as OpenFOAM's polyMesh, and the mixed-out result of an incompressible solution on it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.physics.cascade.mesh import Mesh

_DEPTH = 0.1  # of the one layer of cells, in chords


class MixedOut(NamedTuple):
    loss: float  # (p01 - p02)/(p02 - p2)
    exit_angle: float
    mass_imbalance: float  # between inlet and outlet, as a share of the flow


def write_poly_mesh(mesh: Mesh, case: Path) -> None:
    """The patches are blade, inlet, outlet, upper and lower (cyclic), and sides (empty)."""
    shift, folder = len(mesh.points), case / "constant" / "polyMesh"
    folder.mkdir(parents=True, exist_ok=True)

    def write(name: str, kind: str, items: Iterable[object]) -> None:
        lines = list(map(str, items))
        header = f"FoamFile {{ version 2.0; format ascii; class {kind}; object {name}; }}"
        (folder / name).write_text("\n".join([header, str(len(lines)), "(", *lines, ")\n"]), encoding="ascii")

    faces: list[list[int]] = []
    owners: list[int] = []
    following: list[dict[int, int]] = [{} for _ in range(mesh.cells)]
    for start, end, _, beyond in mesh.inner.tolist():
        following[beyond][end] = start
    for name, edges in {"inner": mesh.inner[:, :3], **mesh.patches}.items():
        for start, end, cell in edges.tolist():
            face = [start, end, end + shift, start + shift]
            faces.append(face[1:] + face[:1] if name == "lower" else face)  # a cyclic pair starts at matching points
            owners.append(cell)
            following[cell][start] = end
    for cell, chain in enumerate(following):
        polygon = [next(iter(chain))]
        while len(polygon) < len(chain):
            polygon.append(chain[polygon[-1]])
        faces += [polygon[::-1], [point + shift for point in polygon]]
        owners += [cell, cell]

    cyclic = "cyclic; neighbourPatch {}; transform translational; separationVector (0 {!r} 0)"
    kinds = {"blade": "wall", "sides": "empty"}
    kinds |= {"upper": cyclic.format("lower", -mesh.pitch), "lower": cyclic.format("upper", mesh.pitch)}
    patches, start = [], len(mesh.inner)
    for name, size in ({name: len(edges) for name, edges in mesh.patches.items()} | {"sides": 2 * mesh.cells}).items():
        patches.append(f"{name} {{ type {kinds.get(name, 'patch')}; nFaces {size}; startFace {start}; }}")
        start += size
    write("points", "vectorField", (f"({p.real!r} {p.imag!r} {z})" for z in (0, _DEPTH) for p in mesh.points.tolist()))
    write("faces", "faceList", (f"{len(face)}({' '.join(map(str, face))})" for face in faces))
    write("owner", "labelList", owners)
    write("neighbour", "labelList", mesh.inner[:, 3].tolist())
    write("boundary", "polyBoundaryMesh", patches)


def starting_fields(mesh: Mesh, inlet_angle: float, exit_angle: float) -> str:
    """The entries firstVelocity and firstPressure: flow of unit axial velocity that turns evenly along the blade."""
    blade = mesh.points[mesh.patches["blade"][:, 0]].real
    slopes = np.tan(np.radians([inlet_angle, exit_angle]))
    swirl = np.interp(mesh.axial_positions(), [blade.min(), blade.max()], slopes)
    velocities = " ".join(f"(1 {each:.4f} 0)" for each in swirl)
    pressures = " ".join(f"{each:.4f}" for each in (slopes[1] ** 2 - swirl**2) / 2)
    return (
        f"firstVelocity nonuniform List<vector> {mesh.cells}({velocities});\n"
        f"firstPressure nonuniform List<scalar> {mesh.cells}({pressures});\n"
    )


def _values(path: Path, after: str, count: int) -> Floats:
    """(count, components): the first list or uniform value after a word, in a field written as text."""
    text = path.read_text(encoding="ascii")
    found = re.search(rf"\b{after}\b.*?uniform\s+(?:List<\w+>\s*\d+)?([^;]*);", text, re.DOTALL)
    assert found is not None, f"{path} has no {after}"
    numbers = np.array(re.sub(r"[()]", " ", found[1]).split(), float)
    return numbers.reshape(count, -1) if "List" in found[0] else np.tile(numbers, (count, 1))


def mixed_out(mesh: Mesh, time: Path) -> MixedOut:
    """From the folder of one time: the uniform flows with the mass and momentum that cross each end."""
    velocity, pressure = (
        _values(time / "U", "internalField", mesh.cells),
        _values(time / "p", "internalField", mesh.cells),
    )
    states = []
    for name, sign in (("inlet", -1), ("outlet", 1)):
        cells = mesh.patches[name][:, 2]
        flux = sign * _values(time / "phi", name, len(cells))[:, 0] / (_DEPTH * mesh.pitch)
        axial, momentum = flux.sum(), flux @ velocity[cells, :2]
        mean = complex(axial, momentum[1] / axial)
        states.append((mean, pressure[cells].mean() + momentum[0] - axial**2 + abs(mean) ** 2 / 2))
    (entering, total_in), (leaving, total_out) = states
    loss = (total_in - total_out) / (abs(leaving) ** 2 / 2)
    return MixedOut(float(loss), float(np.angle(leaving, deg=True)), abs(leaving.real / entering.real - 1))
