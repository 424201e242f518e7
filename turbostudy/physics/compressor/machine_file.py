"""Loading a machine: a shipped one by name, a TOML file, or a folder of tables with or without one."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from turbostudy.errors import InputError, hint, located
from turbostudy.physics.compressor.blade_tables import optional, read_row, read_wall, required
from turbostudy.physics.compressor.machine import USUAL_CLEARANCE, Machine, Row
from turbostudy.settings import Count, Number, Section, explained, read_toml
from turbostudy.tables import read_table

SHIPPED = Path(__file__).parent / "machines"
MOST_ROWS = 60

Fraction = Annotated[Number, Field(ge=0, lt=0.5)]


class ShroudSection(Section):
    span: Annotated[Number, Field(gt=0, lt=1)]
    thickness: Annotated[Number, Field(ge=0)]


class RowSection(Section):
    geometry: str | None = None
    kind: Literal["rotor", "stator"] | None = None
    section: Literal["naca65", "c4", "dca", "mca"] = "mca"
    blades: Count | None = None
    clearance: Annotated[Number, Field(ge=0)] | None = None
    shroud: ShroudSection | None = None
    bleed: Fraction = 0.0
    blockage: Fraction | None = None
    setting: Number | list[tuple[Number, Number]] = 0.0


class MachineFile(Section):
    title: str | None = None
    family: str = ""
    rpm: Annotated[Number, Field(gt=0)] | None = None
    hub: str = "annulus_hub.csv"
    casing: str = "annulus_casing.csv"
    measured: str | None = None
    closure: str | None = None
    inlet_blockage: Fraction = Machine.inlet_blockage
    mixing: Annotated[Number, Field(ge=0, le=0.1)] = Machine.mixing
    rows: dict[str, RowSection] = Field(default_factory=dict)


def shipped_machines() -> list[str]:
    return sorted(file.parent.name for file in SHIPPED.glob("*/machine.toml"))


def load_machine(source: str | Path, folder: Path = Path()) -> Machine:
    """A path, relative to `folder`, comes before a shipped machine of the same name."""
    path = folder / source
    if str(source) in shipped_machines() and not (any(path.glob("geometry_*.csv")) or (path / "machine.toml").exists()):
        path = SHIPPED / source
    if not path.exists():
        raise InputError(
            f"'{source}' is not a file, a folder or a shipped machine; {hint(str(source), shipped_machines())}"
        )
    file = path / "machine.toml" if path.is_dir() else path
    given = read_toml(file) if file.exists() else {}
    with located(file), explained(given):
        settings = MachineFile.model_validate(given)
    return _Reader(file, settings).machine()


class _Reader:
    def __init__(self, file: Path, settings: MachineFile) -> None:
        self.file, self.folder, self.settings = file, file.parent, settings
        self.tables = {"machine": file} if file.exists() else {}
        self.design = None
        if (path := self.folder / "design_point.csv").exists():
            self.tables["design point"], self.design = path, read_table(path)

    def _stated(self, column: str) -> float | None:
        """A fact about the build from design_point.csv. Its flow and performance are never read."""
        if self.design is None or np.isnan(optional(self.design, column)[0]):
            return None
        return float(required(self.design.subset([True]), column, -1e-12)[0])

    def machine(self) -> Machine:
        settings = self.settings
        rows = self._rows()
        if (stations := self.folder / "annulus_stations.csv").exists() and not (self.folder / settings.hub).exists():
            self.tables["walls"] = stations
            hub, casing = (read_wall(stations, f"z_{wall}_m", f"r_{wall}_m") for wall in ("hub", "casing"))
        else:
            self.tables |= {"hub": self.folder / settings.hub, "casing": self.folder / settings.casing}
            hub, casing = read_wall(self.tables["hub"]), read_wall(self.tables["casing"])
        found = [*sorted(self.folder.glob("measured_speedline*.csv")), *self.folder.glob("measured_single_point.csv")]
        if settings.measured or found:
            self.tables["measured"] = self.folder / settings.measured if settings.measured else found[0]
        for row in rows:
            if (path := self.folder / f"measured_blade_elements_{row.name}.csv").exists():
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
        if "measured" in self.tables and "rpm" in (table := read_table(self.tables["measured"])):
            speeds = np.nan_to_num(optional(table, "speed_line_pct"), nan=100)
            return float(np.median((100 * required(table, "rpm", 0) / speeds)[speeds == speeds.max()]))
        raise InputError(f"{self.file}: the speed at 100 % is not given; add 'rpm = ...' to it, or to design_point.csv")

    def _rows(self) -> tuple[Row, ...]:
        """Those that the file names and, unless it gives any a table of its own, every geometry_NAME.csv."""
        sections = dict(self.settings.rows)
        if not any(each.geometry for each in sections.values()):
            found = [path.stem.removeprefix("geometry_") for path in sorted(self.folder.glob("geometry_*.csv"))]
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
        self.tables[f"geometry of {name}"] = path = self.folder / (section.geometry or f"geometry_{name}.csv")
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
            from_tip, thickness = self._stated("damper_span_pct_from_tip"), self._stated("damper_thickness_m")
            if from_tip or thickness:
                changes["shroud_span"] = 1 - min(from_tip or 45, 100) / 100
                changes["shroud_thickness"] = 0.018 * height if thickness is None else thickness
        for key in ("clearance", "shroud_thickness"):
            if changes.get(key, 0) > 0.15 * height:
                raise InputError(
                    f"{self.folder}: the {key.replace('_', ' ')} of {row.name}, {changes[key]:g} m, is over 15 % of "
                    "its span; give it in metres"
                )
        return replace(row, **changes)
