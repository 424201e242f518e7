"""Pictures of cascades, and a section as a row of blades."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.cascade.blade_to_blade import BladeToBlade
from turbostudy.physics.cascade.correlations import AnySection
from turbostudy.physics.cascade.flow import Inflow, Performance
from turbostudy.physics.cascade.outline import curvature
from turbostudy.physics.geometry import BladeRow
from turbostudy.pictures import Picture, Series

Cascades = Mapping[str, tuple[AnySection, Inflow]]
_AXIAL = "Axial position (chords)"
_SWEEP = np.linspace(-15, 15, 13)


def geometry_pictures(cascades: Cascades) -> list[Picture]:
    blades, rows, bends = [], [], []
    for name, (section, _) in cascades.items():
        outline = section.outline()
        blades.append(Series(name, outline.real, outline.imag))
        row = np.concatenate([np.append(outline + 1j * k / section.solidity, math.nan) for k in range(2)])
        rows.append(Series(name, row.real, row.imag))
        suction, _ = section.surfaces()
        clear = np.minimum(abs(suction - suction[0]), abs(suction - suction[-1])) > 1.2 * max(
            section.leading_edge, section.trailing_edge, 0.02
        )
        bends.append(Series(name, suction.real[clear], -curvature(suction)[clear]))
    return [
        Picture("Blade section", _AXIAL, "Tangential position (chords)", blades, to_scale=True),
        Picture("Cascade", _AXIAL, "Tangential position (chords)", rows, "Flow runs to the right.", to_scale=True),
        Picture("Curvature of the suction side", _AXIAL, "Curvature × chord", bends, "Between the rounded edges."),
    ]


def mach_picture(cascades: Cascades) -> list[Picture]:
    """Of those that lie in the blade-to-blade calculation's range."""
    series = []
    for name, (section, inflow) in cascades.items():
        with suppress(RunFailed):
            solution = BladeToBlade(section).solve(inflow)
            series.append(Series(name, solution.points.real, solution.mach))
    caption = "Simulated by the blade-to-blade calculation, at the first operating point. The suction side is above."
    return [Picture("Surface Mach number", _AXIAL, "Isentropic Mach number", series, caption)] if series else []


def loss_picture(cascades: Cascades, predict: Callable[[AnySection, Inflow], Performance]) -> Picture:
    series = []
    for name, (section, inflow) in cascades.items():
        angles, losses = np.clip(inflow.inlet_angle + _SWEEP, -80, 80), np.full(len(_SWEEP), math.nan)
        for index, angle in enumerate(angles):
            with suppress(RunFailed):
                losses[index] = predict(section, inflow._replace(inlet_angle=angle)).loss
        series.append(Series(name, angles, losses))
    caption = "Simulated about the first operating point. A curve ends at choke, or where the model's range does."
    return Picture("Loss against inlet angle", "Inlet angle (deg)", "Loss coefficient", series, caption)


def blade_row(section: AnySection, chord: float, count: int, span: float) -> BladeRow:
    """The section wrapped on three cylinders, the middle one of which gives its pitch. Lengths in metres."""
    middle = count * chord / (2 * math.pi * section.solidity)
    if span >= 1.6 * middle:
        raise RunFailed(f"{count} blades leave no hub for a span of {span * 1000:.4g} mm; use more blades")
    suction, pressure = section.surfaces(82)
    points = chord * np.concatenate([suction[:-1], pressure[:0:-1]])
    radii = middle + span * np.array([[-0.5], [0.0], [0.5]])
    wrapped = radii * np.exp(1j * points.imag / radii)
    sections = np.stack([wrapped.real, wrapped.imag, np.broadcast_to(points.real, wrapped.shape)], axis=-1)

    def wall(radius: float) -> Floats:
        return np.array([[-chord, radius], [points.real.max() + chord, radius]])

    return BladeRow("blade", count, sections, wall(middle - span / 2), wall(middle + span / 2))
