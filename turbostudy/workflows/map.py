"""A compressor's map, as tables and a report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from turbostudy.errors import RunFailed
from turbostudy.files import make_folder
from turbostudy.physics.compressor import checked, load_machine
from turbostudy.physics.compressor.drawings import blade_pictures, loss_picture, meridional_pictures
from turbostudy.physics.compressor.maps import CompressorMap
from turbostudy.physics.compressor.measurements import Score, measured_points
from turbostudy.physics.compressor.validation import related_families
from turbostudy.progress import shown
from turbostudy.reports.blocks import Section, Table
from turbostudy.reports.page import write_page
from turbostudy.reports.sections.compressor import score_sentence, score_table, section
from turbostudy.tables import write_table


def output_folder(source: str | Path, suffix: str, out: Path | None) -> Path:
    """`out`, or else a folder here that is named for `source`."""
    path = Path(source).resolve()
    name = path.name if path.is_dir() else path.parent.name if path.name == "machine.toml" else path.stem
    return out or Path(f"{name}_{suffix}")


def write_map(
    machine: str | Path,
    out: Path | None = None,
    *,
    closure: str | None = None,
    speeds: Sequence[float] = (),
    points: int = 16,
    streamlines: int = 12,
) -> list[str]:
    """Write map.csv, profiles.csv, report.html and, with measurements, comparison.csv. Returns lines to print."""
    loaded = load_machine(machine)
    compressor = checked(loaded, closure, streamlines)
    measured = measured_points(loaded) if "measured" in loaded.tables else None
    with shown():
        found = CompressorMap.of(compressor, speeds, points, measured)
    if not found.lines:
        raise RunFailed(f"{loaded.title} has no speed line: {found.failures[max(found.failures)]}")
    folder = output_folder(machine, "map", out)
    make_folder(folder)
    write_table(folder / "map.csv", found.table)
    profiles = [
        point.profiles().assign(speed_line_pct=speed, mdot_kg_s=point.mass_flow, throttle_kg_s=point.throttle)
        for speed, line in found.points.items()
        for point in line
    ]
    write_table(folder / "profiles.csv", pd.concat(profiles))
    if found.comparison is not None:
        write_table(folder / "comparison.csv", found.comparison)
    speed = min(found.lines, key=lambda each: abs(each - 100))
    summary = _summary(found, speed)
    write_page(folder / "report.html", f"{loaded.title}: compressor map", _sections(found, speed, summary))
    return [*summary, f"Map: {folder / 'map.csv'}", f"Report: {folder / 'report.html'}"]


def _summary(found: CompressorMap, speed: float) -> list[str]:
    line, closure = found.lines[speed], found.compressor.closure
    peak = line.peak
    sentences = [
        f"Simulated by streamline curvature with the {closure.name} closure. At {speed:g} % speed, efficiency peaks "
        f"at {peak.efficiency:.3f}, with {peak.mass_flow:.4g} kg/s, a pressure ratio of {peak.pressure_ratio:.3f} "
        f"and a stall margin of {100 * line.stall_margin(peak):.0f} %; the most flow is {line.choke_flow:.4g} kg/s."
    ]
    if found.comparison is not None:
        machine = found.compressor.machine
        own = {machine.family or machine.title, *related_families(machine)}
        seen = own & set(getattr(closure, "trained_on", ()))
        sentences.append(
            f"The error is {score_sentence(Score.of([found.comparison]))}. "
            + (
                "The closure learned from this machine or its sibling, so expect larger errors on a new one."
                if seen
                else "The closure was not fitted to this machine."
            )
        )
    sentences += [f"There is no line at {each:g} %: {cause}." for each, cause in found.failures.items()]
    if capped := sorted({row for line in found.points.values() for point in line for row in point.capped_rows}):
        sentences.append(
            f"At some points the loss of {', '.join(capped)} is held at its cap of 0.5; map.csv marks them."
        )
    return sentences


def _sections(found: CompressorMap, speed: float, summary: list[str]) -> list[Section]:
    compressor, line = found.compressor, found.lines[speed]
    header = ["Speed (%)", "Stall flow", "Stall pressure ratio", "Stall limit set by", "Peak efficiency"]
    header += ["Its flow", "Its pressure ratio", "Its stall margin", "Most flow", "Choked there"]
    rows = [
        [
            *(each, at.stall.mass_flow, at.stall.pressure_ratio, at.stall_cause, at.peak.efficiency, at.peak.mass_flow),
            *(
                at.peak.pressure_ratio,
                at.stall_margin(at.peak),
                at.choke_flow,
                ", ".join(at.open_end.choked_rows) or "–",
            ),
        ]
        for each, at in found.lines.items()
    ]
    ends = {"the stall limit": line.stall, "peak efficiency": line.peak, "open throttle": line.open_end}
    losses = [loss_picture(compressor.closure, point, f"At {name}") for name, point in ends.items()]
    return [
        section("Map", *summary, found.performance_pictures(), Table(header, rows, "Flows are corrected, in kg/s.")),
        _agreement(found.comparison),
        section("Meridional flow", f"At peak efficiency and {speed:g} % speed.", meridional_pictures(line.peak)),
        section(
            "Losses",
            f"At {speed:g} % speed. Choke is the loss that back pressure imposes on a row whose throat is full.",
            losses,
        ),
        section(
            "Along the span",
            f"At {speed:g} % speed. Lines are predicted; any points are measured, at the same throttle.",
            found.profile_pictures(speed),
        ),
        section("Blades", blade_pictures({"Blade": compressor.machine})),
    ]


def _agreement(comparison: pd.DataFrame | None) -> Section:
    if comparison is None:
        return section("")
    scores = {f"{speed:g} %": Score.of([line]) for speed, line in comparison.groupby("speed_line_pct")}
    unsolved = [f"Reading {point.reading}: {point.cause}." for point in comparison.itertuples() if point.cause]
    return section(
        "Against the measurements", score_table(scores | {"All": Score.of([comparison])}, "Speed"), *unsolved
    )
