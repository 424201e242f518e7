"""A compressor's map, as tables and a report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from turbostudy.errors import InputError, listing
from turbostudy.files import make_folder
from turbostudy.physics.compressor import Compressor, Machine, checked, load_machine
from turbostudy.physics.compressor.drawings import blade_pictures, loss_picture, meridional_pictures
from turbostudy.physics.compressor.maps import CompressorMap
from turbostudy.physics.compressor.measurements import Score, measured_points
from turbostudy.physics.compressor.plausibility import loose_ends
from turbostudy.physics.compressor.validation import related_families
from turbostudy.pictures import Picture
from turbostudy.progress import shown
from turbostudy.reports.blocks import Heading, Section, Table
from turbostudy.reports.drawing import section
from turbostudy.reports.page import write_page
from turbostudy.reports.sections.compressor import score_sentence, score_table
from turbostudy.reports.wording import counted
from turbostudy.spreadsheets import write_table

_MOST_CAUSES = 10  # in the report; comparison.csv has them all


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
    with shown():
        measured = measured_points(loaded) if "measured" in loaded.tables else None
        found = CompressorMap.of(checked(loaded, closure, streamlines), speeds, points, measured)
    if not found.lines:
        raise InputError(
            f"{loaded.title} has no speed line: {found.failures[max(found.failures)]}; check the angles and the walls "
            "there, and the rpm"
        )
    folder = output_folder(machine, "map", out)
    make_folder(folder)
    write_table(folder / "map.csv", found.table)
    profiles = [
        point.profiles().assign(speed_line_pct=speed, mdot_kg_s=point.mass_flow, throttle_kg_s=point.throttle)
        for speed, line in found.points.items()
        for point in line
    ]
    write_table(folder / "profiles.csv", pd.concat(profiles).round(6))
    if found.comparison is not None:
        write_table(folder / "comparison.csv", found.comparison)
    speed = min(found.lines, key=lambda each: abs(each - 100))
    summary = _summary(found, speed)
    write_page(folder / "report.html", f"{loaded.title}: compressor map", _sections(found, speed, summary))
    return [*summary, f"Map: {folder / 'map.csv'}", f"Report: {folder / 'report.html'}"]


def familiarity(compressor: Compressor) -> str:
    """Whether errors on this machine say anything of errors on a new one."""
    machine = compressor.machine
    own = {machine.family or machine.title, *related_families(machine)}
    if own & set(getattr(compressor.closure, "trained_on", ())):
        return "The closure learned from this machine or its sibling, so expect larger errors on a new one."
    return "The closure was not fitted to this machine."


def _summary(found: CompressorMap, speed: float) -> list[str]:
    line, peak, machine = found.lines[speed], found.peaks[speed], found.compressor.machine
    rotors = sum(row.rotor for row in machine.rows)
    sentences = [
        f"{counted(rotors, 'rotor')} and {counted(len(machine.rows) - rotors, 'stator')} are simulated by streamline "
        f"curvature with the {found.compressor.closure.name} closure; 100 % speed is {machine.rpm:g} rpm.",
        f"At {speed:g} % speed, efficiency peaks at {peak.efficiency:.3f}, with {peak.mass_flow:.4g} kg/s, a pressure "
        f"ratio of {peak.pressure_ratio:.3f} and a stall margin of {100 * line.stall_margin(peak):.0f} %; the most "
        f"flow is {line.choke_flow:.4g} kg/s.",
    ]
    if found.comparison is not None:
        sentences.append(
            f"The error is {score_sentence(Score.of([found.comparison]))}. {familiarity(found.compressor)}"
        )
    if loose := loose_ends(machine):
        sentences.append(
            f"The tables of blades and walls do not meet for {listing(loose, 4)}. Blades are extended to a wall that "
            "they stop short of, and move one that they cross; check that all tables share one origin of z."
        )
    sentences += [f"There is no line at {each:g} %: {cause}." for each, cause in found.failures.items()]
    if capped := sorted({row for line in found.points.values() for point in line for row in point.capped_rows}):
        sentences.append(f"At some points the loss of {listing(capped)} is held at its cap of 0.5; map.csv marks them.")
    return sentences


def _sections(found: CompressorMap, speed: float, summary: list[str]) -> list[Section]:
    compressor, line, peak = found.compressor, found.lines[speed], found.peaks[speed]
    ends = {"the stall limit": line.stall, "peak efficiency": peak, "open throttle": line.open_end}
    losses = [loss_picture(compressor.closure, point, f"At {name}") for name, point in ends.items()]
    choke = "Choke is the loss that back pressure imposes on a row whose throat is full."
    profiles, rows = found.profile_pictures(speed), list[Heading | list[Picture]]()
    for row in compressor.machine.rows:
        rows += [Heading(row.name), profiles[row.name] + blade_pictures({"Blade": row})]
    return [
        section("Map", *summary, found.performance_pictures(), _limits(found)),
        _agreement(found.comparison),
        section("Meridional flow", f"At peak efficiency and {speed:g} % speed.", meridional_pictures(peak)),
        section("Losses", f"At {speed:g} % speed. {choke}", losses),
        section(
            "Blade rows",
            _as_read(compressor.machine),
            f"Profiles are at {speed:g} % speed. Lines are predicted; any points are measured, at the same throttle.",
            *rows,
        ),
    ]


def _limits(found: CompressorMap) -> Table:
    header = ["Speed (%)", "Stall flow", "Stall pressure ratio", "Stall limit set by", "Peak efficiency"]
    header += ["Its flow", "Its pressure ratio", "Its stall margin (%)", "Most flow", "Choked there"]
    rows = []
    for speed, line in found.lines.items():
        stall, peak = line.stall, found.peaks[speed]
        rows.append(
            [
                *(speed, stall.mass_flow, stall.pressure_ratio, line.stall_cause),
                *(peak.efficiency, peak.mass_flow, peak.pressure_ratio, round(100 * line.stall_margin(peak), 1)),
                *(line.choke_flow, listing(line.open_end.choked_rows, 3) or "–"),
            ]
        )
    return Table(header, rows, "Flows are corrected, in kg/s.")


def _as_read(machine: Machine) -> Table:
    header = ["Row", "Kind", "Section", "Blades", "Sections", "Hub radius", "Tip radius", "Chord", "Clearance"]
    header += ["Shroud thickness", "Hub solidity", "Tip solidity"]
    rows = []
    for row in machine.rows:
        lengths = (*row.leading[[0, -1], 1], row.chord.mean(), row.clearance, row.shroud_thickness)
        kind = [row.name, "rotor" if row.rotor else "stator", row.family, row.blades, len(row.chord)]
        rows.append([*kind, *(round(1000 * float(each), 2) for each in lengths), *row.solidity[[0, -1]].round(2)])
    return Table(header, rows, "The machine as it was read, defaults included. Lengths are in mm, and radii at inlet.")


def _agreement(comparison: pd.DataFrame | None) -> Section:
    if comparison is None:
        return section("")
    scores = {f"{speed:g} %": Score.of([line]) for speed, line in comparison.groupby("speed_line_pct")}
    unsolved = [f"Reading {point.reading}: {point.cause}." for point in comparison.itertuples() if point.cause]
    table = score_table(scores | {"All": Score.of([comparison])}, "Speed")
    return section("Against the measurements", table, *unsolved[:_MOST_CAUSES])
