"""Pictures of compressors and their flow."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.physics.compressor.closure import Closure, Correlations, terms_of
from turbostudy.physics.compressor.constants import LOSS_SOURCES
from turbostudy.physics.compressor.correlations import TERMS
from turbostudy.physics.compressor.element_tables import ElementData
from turbostudy.physics.compressor.machine import Row
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.gas import STANDARD_PRESSURE, dynamic_head
from turbostudy.pictures import Field, Picture, Series

FLOW_LABEL = "Corrected mass flow (kg/s)"
_SPAN_LABEL = "Span from the hub (%)"
PERFORMANCE = {"pressure_ratio": "Total pressure ratio", "efficiency": "Adiabatic efficiency"}
PROFILES = {
    "deviation_deg": "Deviation (deg)",
    "loss_coeff": "Loss coefficient",
    "incidence_deg": "Incidence (deg)",
    "mach_in": "Inlet Mach number",
}


def joined(curves: Any) -> Floats:
    """Curves as one, with the pen lifted between them."""
    return np.concatenate([np.append(curve, np.nan) for curve in curves])


def performance_pictures(lines: Mapping[str, Sequence[OperatingPoint]]) -> list[Picture]:
    """Speed lines by name."""
    return [
        Picture(
            label,
            FLOW_LABEL,
            label,
            [
                Series(name, [p.mass_flow for p in line], [getattr(p, key) for p in line])
                for name, line in lines.items()
            ],
            "Each line runs from the predicted stall limit to open throttle.",
        )
        for key, label in PERFORMANCE.items()
    ]


def blade_pictures(versions: Mapping[str, Row]) -> list[Picture]:
    """Metal angles along the span, and sections at hub, middle and tip, of named versions of one row."""
    first = next(iter(versions.values()))
    angles, shapes = [], []
    for name, row in versions.items():
        angles.append(Series(name, joined([row.metal_in, row.metal_out]), joined([100 * row.span] * 2)))
        chosen = (0, int(np.abs(row.span - 0.5).argmin()), -1)
        loops = [1000 * row.chord[k] * row.sections[k].outline(41) for k in chosen]
        loops = [loop - loop.mean() + place * 1100 * first.chord.max() for place, loop in enumerate(loops)]
        shapes.append(Series(name, joined([loop.real for loop in loops]), joined([loop.imag for loop in loops])))
    return [
        Picture(f"Metal angles of {first.name}", "Exit and inlet angle (deg)", _SPAN_LABEL, angles),
        Picture(f"Sections of {first.name}", "mm", "mm", shapes, "Hub, middle and tip.", to_scale=True),
    ]


def profile_pictures(
    row: str, predicted: Mapping[str, pd.DataFrame], measured: Mapping[str, pd.DataFrame]
) -> list[Picture]:
    """Along one row's span, from tables like `OperatingPoint.profiles`, by the points' names."""
    styled: list[tuple[Any, Mapping[str, pd.DataFrame]]] = [("line", predicted), ("points", measured)]
    parts = [(name, table[table["row"] == row], style) for style, tables in styled for name, table in tables.items()]
    return [
        Picture(
            f"{label.partition(' (')[0]} of {row}",
            label,
            _SPAN_LABEL,
            [Series(name, part[key], 100 - part["span_pct_from_tip"], style) for name, part, style in parts],
        )
        for key, label in PROFILES.items()
    ]


def meridional_pictures(point: OperatingPoint) -> list[Picture]:
    z, r = point.nodes["z"], point.nodes["r"]
    grid = Series("Grid", joined([*z, *z.T]), joined([*r, *r.T]), "outline")
    edges = [[edge - 1, edge] for edge in point.grid.rows["edge"]]
    x, y = (joined([[*at[a], *at[b][::-1], at[a][0]] for a, b in edges]) for at in (z, r))
    fields = {
        "Mach number": (point.mach, "Relative to the rotor at its edges, and absolute elsewhere."),
        "Total pressure ratio": (point.total_pressure / STANDARD_PRESSURE, "Absolute, over the inlet's."),
    }
    return [
        Picture(
            title,
            "z (m)",
            "r (m)",
            [grid, Series("Blades", x, y, "edge")],
            f"{caption} Values between stations are interpolated.",
            to_scale=True,
            field=_resampled(z, r, values),
        )
        for title, (values, caption) in fields.items()
    ]


def _resampled(z: Floats, r: Floats, values: Floats) -> Field:
    """From (stations, streamlines) to a rectangular grid, with NaN outside the walls."""
    x, y = np.linspace(z.min(), z.max(), 160), np.linspace(r.min(), r.max(), 80)
    radii, along = (np.array([np.interp(x, *pair) for pair in zip(z.T, each.T, strict=True)]).T for each in (r, values))
    columns = [np.interp(y, *pair, left=np.nan, right=np.nan) for pair in zip(radii, along, strict=True)]
    return Field(x, y, np.transpose(columns).round(4))


def loss_breakdown(closure: Closure, point: OperatingPoint) -> pd.DataFrame:
    """Mass-averaged loss coefficients: a line a row, a column a source. They add up to the row's whole loss."""
    table = pd.DataFrame(index=list(point.grid.names))
    if isinstance(closure, Correlations):
        terms = terms_of(point.elements.ravel()) * closure.weights[:, 1]
        means = pd.DataFrame(point.weights @ terms.reshape(*point.loss.shape, -1), table.index, TERMS.names)
        table = table.assign(**{source: means[list(names)].sum(axis=1) for source, names in LOSS_SOURCES.items()})
    table["Learned or capped" if len(table.columns) else "Learned"] = point.loss @ point.weights - table.sum(axis=1)
    heads = np.vectorize(dynamic_head)(point.elements["mach1"]) @ point.weights
    table["Choke"] = (1 - np.exp(-point.excess_entropy)) * (1 / heads - point.loss @ point.weights)
    return table.loc[:, table.abs().max() > 1e-4]


def loss_picture(closure: Closure, point: OperatingPoint, title: str) -> Picture:
    table = loss_breakdown(closure, point)
    series = [Series(str(source), list(table.index), values, "bars") for source, values in table.items()]
    return Picture(title, "", "Mass-averaged loss coefficient", series)


def parity_pictures(data: ElementData, predictions: Mapping[str, Floats], prefix: str = "") -> list[Picture]:
    """Each (elements, 2) prediction against the measured deviation and loss."""
    pictures = []
    for column, label in enumerate(("deviation (deg)", "loss coefficient")):
        measured = data.measured[:, column]
        series = [Series(name, measured, values[:, column].round(4), "points") for name, values in predictions.items()]
        ends = [measured.min(), measured.max()]
        title = f"{prefix}{label}" if prefix else label.capitalize()
        pictures.append(Picture(title, "Measured", "Predicted", [*series, Series("", ends, ends, "edge")]))
    return pictures
