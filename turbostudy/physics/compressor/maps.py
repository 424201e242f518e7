"""A compressor's map: its speed lines, beside any measurements."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.columns import optional
from turbostudy.physics.compressor.drawings import (
    FLOW_LABEL,
    PERFORMANCE,
    PROFILES,
    joined,
    performance_pictures,
    profile_pictures,
)
from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.measurements import compare
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.compressor.solver import Compressor
from turbostudy.physics.compressor.speed_line import SpeedLine
from turbostudy.physics.compressor.uncertainty import Doubt, doubt
from turbostudy.pictures import Picture, Series
from turbostudy.progress import task
from turbostudy.tables import read_table

USUAL_SPEEDS = (50.0, 70.0, 80.0, 90.0, 100.0)
MOST_SPEEDS, MOST_POINTS, MOST_ELEMENTS = 40, 200, 500_000
_SLOWEST, _FASTEST = 5, 150


@dataclass(frozen=True, eq=False)
class CompressorMap:
    """Keyed by speed in per cent. `failures` says why a speed has no line."""

    compressor: Compressor
    lines: dict[float, SpeedLine]
    points: dict[float, list[OperatingPoint]]
    failures: dict[float, str]
    measured: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        compressor: Compressor,
        speeds: Sequence[float] = (),
        points: int = 16,
        measured: pd.DataFrame | None = None,
    ) -> CompressorMap:
        speeds = sorted(set(map(float, speeds or _usual_speeds(measured))))
        if len(speeds) > MOST_SPEEDS:
            raise InputError(f"{len(speeds)} speeds are too many; give up to {MOST_SPEEDS}")
        for speed in speeds:
            if not _SLOWEST <= speed <= _FASTEST:
                raise InputError(f"the speed {speed:g} must be from {_SLOWEST} to {_FASTEST}, in per cent")
        if not 3 <= points <= MOST_POINTS:
            raise InputError(f"points = {points} must be from 3 to {MOST_POINTS}")
        if (size := len(speeds) * points * len(compressor.machine.rows) * len(compressor.fractions)) > MOST_ELEMENTS:
            raise InputError(
                f"speeds × points × rows × streamlines is {size:,}, over the limit of {MOST_ELEMENTS:,}; ask for fewer"
            )
        found = cls(compressor, {}, {}, {}, measured)
        with task("Speed lines", len(speeds)) as advance:
            for speed in speeds:
                line = SpeedLine(compressor, compressor.machine.rpm * speed / 100)
                try:
                    found.points[speed], found.lines[speed] = line.points(points), line
                except NotConverged as failure:
                    found.failures[speed] = str(failure)
                advance(1)
        return found

    @cached_property
    def table(self) -> pd.DataFrame:
        """A line a point. The columns that end in _std are empty unless the closure has an uncertainty."""
        return pd.DataFrame(
            {
                "speed_line_pct": speed,
                "rpm": point.rpm,
                "mdot_kg_s": point.mass_flow,
                "pr": point.pressure_ratio,
                "tr": point.temperature_ratio,
                "eta_ad": point.efficiency,
                "throttle_kg_s": point.throttle,
                "stall_margin": self.lines[speed].stall_margin(point),
                **dict(zip(("mdot_std", "pr_std", "eta_std"), spread, strict=True)),
                "choked_rows": " ".join(point.choked_rows),
                "choke_entropy_over_r": point.excess_entropy.sum(),
                "loss_capped_rows": " ".join(point.capped_rows),
            }
            for speed, points in self.points.items()
            for point, spread in zip(points, self.doubts[speed], strict=True)
        )

    @cached_property
    def doubts(self) -> dict[float, list[Doubt]]:
        return {speed: [doubt(self.compressor, point) for point in line] for speed, line in self.points.items()}

    @cached_property
    def peaks(self) -> dict[float, OperatingPoint]:
        """Of efficiency."""
        return {speed: self.lines[speed].peak_near(points) for speed, points in self.points.items()}

    @cached_property
    def comparison(self) -> pd.DataFrame | None:
        return None if self.measured is None else compare(self.compressor, self.measured)

    def curve(self, quantity: str) -> Floats:
        """An attribute of every point, with NaN between the speed lines."""
        return joined([getattr(point, quantity) for point in line] for line in self.points.values())

    def performance_pictures(self) -> list[Picture]:
        pictures = performance_pictures({_named(speed): line for speed, line in self.points.items()})
        for picture, key in zip(pictures, PERFORMANCE, strict=True):
            picture.series.extend(_measured_series(self.measured, key))
        stalls = [line.stall for line in self.lines.values()]
        limit = Series("Stall limit", [p.mass_flow for p in stalls], [p.pressure_ratio for p in stalls], "dashed")
        pictures[0].series.append(limit)
        caption = " Points are measured." * (self.measured is not None)
        if self.table["pr_std"].notna().any():
            caption += " Grey strokes span one standard deviation each way, at equal throttle."
            for picture, key in zip(pictures, PERFORMANCE, strict=True):
                picture.series.insert(0, self._strokes(key))
        return [replace(picture, caption=picture.caption + caption) for picture in pictures]

    def _strokes(self, key: str) -> Series:
        pairs = [pair for speed, line in self.points.items() for pair in zip(line, self.doubts[speed], strict=True)]
        pairs = pairs[::2]
        ends = np.array([-1, 1])
        x = joined(point.mass_flow + ends * spread.mass_flow * (key == "pressure_ratio") for point, spread in pairs)
        return Series(
            "Doubt", x, joined(getattr(p, key) + ends * getattr(spread, key) for p, spread in pairs), "outline"
        )

    def profile_pictures(self, speed: float) -> dict[str, list[Picture]]:
        """By row: at up to three readings of this speed with blade elements, or else at stall, peak and open end."""
        points, measured = self._readings(speed)
        line = self.lines[speed]
        points = points or {"Stall limit": line.stall, "Peak efficiency": self.peaks[speed], "Open": line.open_end}
        predicted = {name: point.profiles() for name, point in points.items()}
        return {row.name: profile_pictures(row.name, predicted, measured) for row in self.compressor.machine.rows}

    def _readings(self, speed: float) -> tuple[dict[str, OperatingPoint], dict[str, pd.DataFrame]]:
        """The solutions and the measured blade elements, by the readings' names."""
        points, measured, tables = {}, {}, self._measured_profiles()
        if self.measured is not None and len(tables):
            readings = self.measured[self.measured["speed_line_pct"] == speed]
            readings = readings[readings["reading"].isin(tables["reading"])].sort_values("throttle")
            spread = np.unique(np.linspace(0, len(readings) - 1, min(len(readings), 3)).astype(int))
            for reading in readings.iloc[spread].itertuples():
                with suppress(NotConverged):
                    name = f"Reading {reading.reading}"
                    points[name] = self.compressor.solve(reading.rpm, throttle=reading.throttle)
                    measured[name] = tables[tables["reading"] == reading.reading]
        return points, measured

    def _measured_profiles(self) -> pd.DataFrame:
        parts = []
        for row in self.compressor.machine.rows:
            path = self.compressor.machine.tables.get(f"elements of {row.name}")
            if path and "reading" in (table := read_table(path)):
                columns = {name: optional(table, name) for name in ("span_pct_from_tip", *PROFILES)}
                parts.append(pd.DataFrame({"row": row.name, "reading": table.texts("reading"), **columns}))
        return pd.concat(parts) if parts else pd.DataFrame()


def _usual_speeds(measured: pd.DataFrame | None) -> list[float]:
    """Those measured, thinned if they are many, and 100 %; with fewer than two measured, the usual ones too."""
    tested = [] if measured is None else sorted(set(measured["speed_line_pct"].clip(_SLOWEST, _FASTEST)), reverse=True)
    return [*tested[:: len(tested) // MOST_SPEEDS + 1], 100.0, *(USUAL_SPEEDS if len(tested) < 2 else ())]


def _named(speed: float) -> str:
    return f"{speed:g} %"


def _measured_series(measured: pd.DataFrame | None, key: str) -> list[Series]:
    lines = [] if measured is None else measured.groupby("speed_line_pct")
    return [Series(_named(speed), line["mass_flow"], line[key], "points") for speed, line in lines]


def compared_pictures(maps: dict[str, CompressorMap], title: str) -> list[Picture]:
    """Several closures' maps of one machine, over its measurements."""
    pictures = []
    measured = next(iter(maps.values())).measured
    for key, label in PERFORMANCE.items():
        series = [Series(name, each.curve("mass_flow"), each.curve(key)) for name, each in maps.items() if each.points]
        if measured is not None:
            series.append(Series("Measured", measured["mass_flow"], measured[key], "points"))
        pictures.append(Picture(f"{title}: {label.lower()}", FLOW_LABEL, label, series))
    return pictures
