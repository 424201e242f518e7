"""A machine as the solver sees it: straight stations between the walls, and tables of sections along each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.compressor.correlations import section_records
from turbostudy.physics.compressor.machine import Machine, Row
from turbostudy.physics.compressor.records import ROW, SECTION, STATION, Records, as_floats

_TABLE_POINTS = 81
_SHROUD_IN_THROAT = 0.6  # of its greatest thickness, on average across the passage; an estimate
_INLET_REACH, _EXIT_REACH = 1.2, 0.5  # of the ducts that are solved, in spans


@dataclass(frozen=True, eq=False)
class Grid:
    stations: Records
    rows: Records
    tables: Records  # (rows, points) of SECTION, evenly spaced from hub to casing
    places: Sequence[str]  # each station, in words
    names: Sequence[str] = ()  # each row

    @property
    def areas(self) -> Floats:
        return np.pi * (self.stations["r_tip"] ** 2 - self.stations["r_hub"] ** 2)


def duct_grid(hub: Floats, casing: Floats) -> Grid:
    """A duct with no blades, whose stations join these (z, r) points."""
    stations = _stations(np.hstack([hub, casing]))
    places = [f"station {index + 1}" for index in range(len(hub))]
    return Grid(stations, np.zeros(0, ROW), np.zeros((0, 2), SECTION), places)


def build_grid(machine: Machine, duct_stations: tuple[int, int] = (4, 2)) -> Grid:
    """Stations on every blade edge, in any long gap between rows, and this many ahead of and behind them."""
    ends = np.array([_edge_ends(machine, edge) for row in machine.rows for edge in (row.leading, row.trailing)])
    names = [f"the {edge} edge of {row.name}" for row in machine.rows for edge in ("leading", "trailing")]
    for (a, b), pair in zip(pairwise(ends), pairwise(names), strict=True):
        if min(b[0] - a[0], b[2] - a[2]) <= 0:
            raise RunFailed(f"{pair[1]} is not behind {pair[0]}; z must run through the whole machine")

    def duct(z_hub: float, z_tip: float) -> Floats:
        return np.array(
            [z_hub, _wall(machine.hub, ends[:, :2], z_hub), z_tip, _wall(machine.casing, ends[:, 2:], z_tip)]
        )

    def outside(edge: Floats, reach: float, count: int) -> list[Floats]:
        """The stations straighten as they leave the blade."""
        furthest = (max if reach > 0 else min)(edge[0], edge[2]) + reach * (edge[3] - edge[1])
        parts = (np.arange(1, count + 1) / count) ** 1.4
        return [duct(*(edge[::2] + part * (furthest - edge[::2]))) for part in parts]

    lines = outside(ends[0], -_INLET_REACH, duct_stations[0])[::-1]
    places, edges = ["the inlet duct"] * len(lines), []
    for index, end in enumerate(ends):
        if index and not index % 2:
            before = ends[index - 1]
            extra = int(min(end[0] - before[0], end[2] - before[2]) / (0.6 * (end[3] - end[1])))
            lines += [duct(*z) for z in np.linspace(before[::2], end[::2], min(extra, 4) + 2)[1:-1]]
            places += [f"the duct ahead of {machine.rows[index // 2].name}"] * (len(lines) - len(places))
        edges.append(len(lines))
        lines.append(end)
        places.append(names[index])
    lines += outside(ends[-1], _EXIT_REACH, duct_stations[1])
    places += ["the exit duct"] * duct_stations[1]

    stations, rows = _stations(np.array(lines)), np.zeros(len(machine.rows), ROW)
    for place, station in zip(places, stations, strict=True):
        if station["r_tip"] <= station["r_hub"]:
            raise RunFailed(f"the casing is not outside the hub in {place}; check the walls' tables")
    stage_length = np.mean(ends[-1, ::2] - ends[0, ::2]) / sum(row.rotor for row in machine.rows)
    tables = np.zeros((len(rows), _TABLE_POINTS), SECTION)
    for k, (row, edge) in enumerate(zip(machine.rows, edges[1::2], strict=True)):
        rows[k] = (row.rotor, -1.0 if row.rotor else row.sign, 1.0, 0.0, edge)
        stations["row"][edge] = k
        stations["behind"][edge:] = k
        stations["share"][edge + 1 :] -= row.bleed
        tables[k] = _table(row, k + 1, ends[2 * k], ends[2 * k + 1])
    stations["behind"][edges[-1] + 1 :] = -1
    stations["mixing"][1:] = machine.mixing * stage_length
    stations["blockage"][: edges[-1] + 1] = machine.inlet_blockage  # behind the last row, it has mixed out
    return Grid(stations, rows, tables, places, [row.name for row in machine.rows])


def _stations(lines: Floats) -> Records:
    stations = np.zeros(len(lines), STATION)
    stations["z_hub"], stations["r_hub"], stations["z_tip"], stations["r_tip"] = lines.T
    stations["share"], stations["row"], stations["behind"] = 1.0, -1, -1
    return stations


def _edge_ends(machine: Machine, edge: Floats) -> Floats:
    """z and r at the hub, then at the casing. A blade's table is trusted over a wall's unless it stops well short."""
    height = edge[-1, 1] - edge[0, 1]
    ends = []
    for wall, end, outwards in ((machine.hub, edge[0], -1), (machine.casing, edge[-1], 1)):
        radius = np.interp(end[0], *wall.T)
        short = outwards * (radius - end[1]) > 0.03 * height and wall[0, 0] <= end[0] <= wall[-1, 0]
        ends += [end[0], radius if short else end[1]]
    return np.array(ends)


def _wall(wall: Floats, ends: Floats, z: float) -> float:
    """The wall's radius, moved so as to pass through the blades' ends."""
    offsets = ends[:, 1] - np.interp(ends[:, 0], *wall.T)
    return float(np.interp(z, *wall.T) + np.interp(z, ends[:, 0], offsets))


def _table(row: Row, number: int, leading: Floats, trailing: Floats) -> Records:
    heights = leading[3] - leading[1], trailing[3] - trailing[1]
    contraction = (trailing[3] ** 2 - trailing[1] ** 2) / (leading[3] ** 2 - leading[1] ** 2)
    height = sum(heights) / 2
    try:
        sections = section_records(row.sections, contraction)
    except RunFailed as failure:
        raise RunFailed(f"{row.name}: {failure}") from None
    sections["chord"], sections["height"], sections["gap"] = row.chord, height, row.clearance / height
    sections["rotor"], sections["number"] = row.rotor, number
    sections["shroud_span"], sections["shroud_thickness"] = row.shroud_span, row.shroud_thickness / height
    sections["throat"] *= 1 - _SHROUD_IN_THROAT * row.shroud_thickness / height
    inlet, outlet = (row.leading[:, 1] - leading[1]) / heights[0], (row.trailing[:, 1] - trailing[1]) / heights[1]
    table = np.zeros(_TABLE_POINTS, SECTION)
    even = np.linspace(0, 1, _TABLE_POINTS)
    for field, column in enumerate(as_floats(sections).T):
        as_floats(table)[:, field] = np.interp(even, (inlet, outlet, (inlet + outlet) / 2)[min(field, 2)], column)
    table["span"] = even
    return table
