"""Loading a machine: a shipped one by name, a TOML file, or a folder of tables with or without one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from turbostudy.errors import InputError, hint, listing, located
from turbostudy.physics.columns import has, optional, required
from turbostudy.physics.compressor.blade_tables import read_row, read_wall
from turbostudy.physics.compressor.machine import USUAL_CLEARANCE, Machine, Row
from turbostudy.physics.compressor.plausibility import check_machine
from turbostudy.settings import Count, Number, Section, explained, read_toml
from turbostudy.spreadsheets import WORKBOOKS
from turbostudy.tables import read_table
from turbostudy.units import convert

SHIPPED = Path(__file__).parent / "machines"
MOST_ROWS = 60
_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_GEOMETRY = "geometry_"
_ROLES = (_GEOMETRY, "annulus_", "measured_", "design_point")


def _in_metres(given: Any) -> Any:
    if isinstance(given, str) and (match := re.fullmatch(r"\s*(\d*\.?\d+)\s*([a-zµ]+)\s*", given)):
        return convert(float(match[1]), match[2], "m")
    return given


def _lower_case(given: Any) -> Any:
    return given.lower() if isinstance(given, str) else given


Fraction = Annotated[Number, Field(ge=0, lt=0.5)]
Length = Annotated[Number, Field(ge=0), BeforeValidator(_in_metres)]


class ShroudSection(Section):
    span: Annotated[Number, Field(gt=0, lt=1)]
    thickness: Length


class RowSection(Section):
    geometry: str | None = None
    kind: Literal["rotor", "stator"] | None = None
    section: Annotated[Literal["naca65", "c4", "dca", "mca"], BeforeValidator(_lower_case)] = "mca"
    blades: Count | None = None
    clearance: Length | None = None
    shroud: ShroudSection | None = None
    bleed: Fraction = 0.0
    blockage: Fraction | None = None
    setting: Number | list[tuple[Number, Number]] = 0.0


class MachineFile(Section):
    title: str | None = None
    family: str = ""
    rpm: Annotated[Number, Field(gt=0)] | None = None
    hub: str | None = None
    casing: str | None = None
    measured: str | None = None
    closure: str | None = None
    inlet_blockage: Fraction = Machine.inlet_blockage
    mixing: Annotated[Number, Field(ge=0, le=0.1)] = Machine.mixing
    rows: dict[str, RowSection] = Field(default_factory=dict)


def shipped_machines() -> list[str]:
    return sorted(file.parent.name for file in SHIPPED.glob("*/machine.toml"))


def load_machine(source: str | Path, folder: Path = Path()) -> Machine:
    """Read a machine's folder or TOML file, or a shipped machine by its name.

    A path, relative to `folder`, comes before a shipped machine of the same name.
    """
    path = folder / source
    if str(source) in shipped_machines() and not (_row_names(_tables_in(path)) or _machine_file(path).exists()):
        path = SHIPPED / source
    if not path.exists():
        raise InputError(
            f"'{source}' is not a file, a folder or a shipped machine; {hint(str(source), shipped_machines())}"
        )
    if path.is_file() and path.suffix.lower() in _SUFFIXES and ".toml" not in path.name.lower():
        raise InputError(f"{path}: is one table; give the folder that holds all of the machine's tables")
    file = _machine_file(path) if path.is_dir() else path
    given = read_toml(file) if file.exists() else {}
    with located(file), explained(given):
        settings = MachineFile.model_validate(given)
    machine = _Reader(file, settings).machine()
    check_machine(machine)
    return machine


def _machine_file(folder: Path) -> Path:
    """In any letter case, and with the suffix that Notepad adds."""
    found = (path for path in sorted(folder.glob("*.*")) if path.name.lower() in ("machine.toml", "machine.toml.txt"))
    return next(found, folder / "machine.toml")


def _tables_in(folder: Path) -> dict[str, Path]:
    """By name, as `_plain` spells it and with no suffix."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*.*")):
        name = _plain(path.stem)
        if path.suffix.lower() in _SUFFIXES and name.startswith(_ROLES) and found.setdefault(name, path) != path:
            raise InputError(f"{folder}: has both {found[name].name} and {path.name}; move the one that is not meant")
    return found


def _plain(name: str) -> str:
    return re.sub(r"[ -]+", "_", name.lower()).replace("speed_line", "speedline")


def _row_names(tables: dict[str, Path]) -> list[str]:
    return sorted(path.stem[len(_GEOMETRY) :] for name, path in tables.items() if name.startswith(_GEOMETRY))


class _Reader:
    def __init__(self, file: Path, settings: MachineFile) -> None:
        self.file, self.folder, self.settings = file, file.parent, settings
        self.found = _tables_in(self.folder)
        self.tables = {"machine": file} if file.exists() else {}
        self.design = None
        if path := self.found.get("design_point"):
            self.tables["design point"], self.design = path, read_table(path).subset([True])

    def _table(self, role: str, given: str | None, usual_name: str) -> Path:
        path = self.folder / given if given else self.found.get(_plain(usual_name), self.folder / f"{usual_name}.csv")
        self.tables[role] = path
        return path

    def _stated(self, column: str, high: float = np.inf) -> float | None:
        """A fact about the build from the design point's table. Its flow and performance are never read."""
        value = np.nan if self.design is None else optional(self.design, column, -1e-12, high)[0]
        return None if np.isnan(value) else float(value)

    def machine(self) -> Machine:
        settings = self.settings
        rows = self._rows()
        if "annulus_stations" in self.found and not (settings.hub or "annulus_hub" in self.found):
            stations = self._table("walls", None, "annulus_stations")
            hub, casing = (read_wall(stations, f"z_{wall}_m", f"r_{wall}_m") for wall in ("hub", "casing"))
        else:
            hub = read_wall(self._table("hub", settings.hub, "annulus_hub"))
            casing = read_wall(self._table("casing", settings.casing, "annulus_casing"))
        usual = [name for name in sorted(self.found) if name.startswith("measured_speedline")]
        if len(usual) > 1 and not settings.measured:
            raise InputError(
                f"{self.folder}: has speed lines in {listing(self.found[name].name for name in usual)}; join them in "
                f"one table, or name one as 'measured' in {self.file.name}"
            )
        usual += self.found.keys() & {"measured_single_point"}
        if settings.measured or usual:
            self._table("measured", settings.measured, next(iter(usual), ""))
        for row in rows:
            if path := self.found.get(_plain(f"measured_blade_elements_{row.name}")):
                self.tables[f"elements of {row.name}"] = path
        closure = settings.closure
        if closure and (self.folder / closure).is_file():
            closure = str(self.folder / closure)
        title = settings.title or self.folder.resolve().name
        options = (settings.inlet_blockage, settings.mixing, settings.family, closure, self.tables)
        return Machine(title, self._rpm(), hub, casing, rows, *options)

    def _rpm(self) -> float:
        if rpm := self.settings.rpm or self._stated("rpm"):
            return rpm
        if "measured" in self.tables and has(table := read_table(self.tables["measured"]), "rpm"):
            speeds = np.nan_to_num(optional(table, "speed_line_pct", 2, 200), nan=100)
            rpms = 100 * required(table, "rpm", 0) / speeds
            if has(table, "speed_line_pct") or rpms.min() > 0.97 * rpms.max():  # else any line might be 100 %
                return float(np.median(rpms[speeds == speeds.max()]))
        raise InputError(f"{self.folder}: the speed at 100 % is not given; write 'rpm = ...' in {self.file}")

    def _rows(self) -> tuple[Row, ...]:
        """Those that the file names and, unless it gives any a table of its own, every geometry_NAME table."""
        sections = dict(self.settings.rows)
        if not any(each.geometry for each in sections.values()):
            found = _row_names(self.found)
            for name in sections.keys() - found:
                raise InputError(f"{self.file}: rows.{name}: there is no geometry_{name}.csv; {hint(name, found)}")
            sections = {name: sections.get(name, RowSection()) for name in found}
        if not 0 < len(sections) <= MOST_ROWS:
            raise InputError(
                f"{self.folder}: has {len(sections)} blade rows; give from 1 to {MOST_ROWS}, in tables named like "
                "geometry_rotor.csv"
            )
        rows = sorted((self._row(*pair) for pair in sections.items()), key=lambda row: row.leading[:, 0].mean())
        if not any(row.rotor for row in rows):
            raise InputError(f"{self.file}: has no rotor; put 'rotor' in a row's name, or give it kind = \"rotor\"")
        if sum(row.bleed for row in rows) >= 0.8:
            raise InputError(f"{self.file}: the rows' bleed adds up to 0.8 or more; give fractions of the inlet flow")
        first = next(row for row in rows if row.rotor)
        return tuple(self._fitted(row, sections[row.name], row is first) for row in rows)

    def _row(self, name: str, section: RowSection) -> Row:
        path = self._table(f"geometry of {name}", section.geometry, _GEOMETRY + name)
        rotor = section.kind == "rotor" if section.kind else "rotor" in name.lower()
        schedule = section.setting if isinstance(section.setting, list) else [(100.0, section.setting)]
        if any(abs(angle) > 60 or (rotor and angle) for _, angle in schedule):
            raise InputError(f"{self.file}: rows.{name}.setting: only a stator can be reset, and by up to 60 degrees")
        options = {"family": section.section, "bleed": section.bleed, "blockage": section.blockage}
        return read_row(path, name, rotor, blades=section.blades, schedule=tuple(sorted(schedule)), **options)

    def _fitted(self, row: Row, section: RowSection, first_rotor: bool) -> Row:
        """With its clearance and shroud. Later rotors take the first one's clearance unless given their own."""
        changes: dict[str, Any] = {"clearance": section.clearance}
        if section.clearance is None:
            stated = self._stated("tip_clearance_m") if row.rotor else 0.0
            changes["clearance"] = USUAL_CLEARANCE * row.radius[-1] if stated is None else stated
        height = row.radius[-1] - row.radius[0]
        if section.shroud:
            changes |= {"shroud_span": section.shroud.span, "shroud_thickness": section.shroud.thickness}
        elif first_rotor:
            from_tip, thickness = self._stated("damper_span_pct_from_tip", 100), self._stated("damper_thickness_m")
            if from_tip or thickness:
                changes["shroud_span"] = 1 - (from_tip or 45) / 100
                changes["shroud_thickness"] = 0.018 * height if thickness is None else thickness
        for key in ("clearance", "shroud_thickness"):
            if changes.get(key, 0) > 0.15 * height:
                raise InputError(
                    f"{self.folder}: the {key.replace('_', ' ')} of {row.name}, {changes[key]:g} m, is over 15 % of "
                    'its span; give it in metres, or with its unit as in "0.4 mm"'
                )
        return replace(row, **changes)
