"""Pictures of converters: the torus, the turbine blade and the performance curves."""

from collections.abc import Mapping

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.physics.torque_converter.blade import Blade
from turbostudy.physics.torque_converter.calibration import MeasuredCurve
from turbostudy.physics.torque_converter.converter import Converter
from turbostudy.pictures import Picture, Series

_SPEED_RATIOS = np.linspace(0, 0.95, 96)


def _outline(shell: Floats, core: Floats) -> Floats:
    """Round a blade's edges, then a lift of the pen."""
    return np.concatenate([shell[::3], core[::-3], shell[:1], [np.nan]])


def _wheel(name: str, blade: Blade, turned: range, style: str = "line") -> Series:
    shell, core = blade.passage.shell.r, blade.passage.core.r
    radius = np.tile(_outline(shell, core), len(turned))
    angle = np.concatenate([_outline(*blade.wraps) + 2 * np.pi * index / blade.count for index in turned])
    return Series(name, radius * np.sin(angle), radius * np.cos(angle), style)  # type: ignore[arg-type]


def geometry_pictures(converters: Mapping[str, Converter]) -> list[Picture]:
    """The blades of all, and the torus and the wheel of the last."""
    last_name, last = list(converters.items())[-1]
    section = [Series("Design path", (path := last.torus.passage(0, 360).path).z, path.r, "outline")]
    for name, blade in (("Turbine", last.turbine), ("Pump", last.pump), ("Stator", last.stator)):
        shell, core = blade.passage.shell, blade.passage.core
        section.append(Series(name, _outline(shell.z, core.z), _outline(shell.r, core.r)))
    curves = []
    for name, converter in converters.items():
        distance = converter.turbine.passage.path.distance
        curves.append(Series(name, distance, converter.turbine.design_curve.at(distance)[0]))
    wheel = [_wheel(f"{last_name}, other blades", last.turbine, range(1, int(last.blades)), "outline")]
    wheel += [_wheel(name, converter.turbine, range(1)) for name, converter in converters.items()]
    return [
        Picture(
            "Torus",
            "Axial position (mm)",
            "Radius (mm)",
            section,
            "The three elements between shell and core.",
            True,
        ),
        Picture(
            "Turbine blade on the design path",
            "Meridional distance (mm)",
            "Circumferential distance (mm)",
            curves,
            "The conic design curve. Flow runs to the right, and the wheel turns upwards.",
            True,
        ),
        Picture("Turbine wheel, along the axis", "x (mm)", "y (mm)", wheel, "The wheel turns clockwise.", True),
    ]


def performance_pictures(converters: Mapping[str, Converter], measured: MeasuredCurve | None = None) -> list[Picture]:
    curves = {name: converter.circuit.curve(_SPEED_RATIOS) for name, converter in converters.items()}
    pictures = []
    for quantity, title, unit in (
        ("torque_ratio", "Torque ratio", ""),
        ("efficiency", "Efficiency", ""),
        ("k_factor", "K-factor", " (rpm/√(N m))"),
    ):
        series = [Series(name, _SPEED_RATIOS, getattr(curve, quantity)) for name, curve in curves.items()]
        if measured is not None:
            efficiency = measured.torque_ratio * measured.speed_ratio
            series.append(Series("Measured", measured.speed_ratio, getattr(measured, quantity, efficiency), "points"))
        pictures.append(Picture(title, "Speed ratio", title + unit, series, "Simulated by the mean-path model."))
    return pictures
