"""A folder of exports as a table, with a row a case."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path

import pandas as pd

from turbostudy.errors import InputError, RunFailed
from turbostudy.physics.cfd.converter_exports import read_converter, speed_ratio_in
from turbostudy.physics.cfd.converter_settings import ConverterSettings
from turbostudy.physics.cfd.design_tables import table_of
from turbostudy.physics.cfd.exports import read_designs
from turbostudy.physics.cfd.gathering import export_files, gather
from turbostudy.physics.cfd.settling import Unsettled, settled_value
from turbostudy.tables import Table, without_unit
from turbostudy.units import convert

FRAME = Path("DataFrame")  # what messages call a table that is no file
_SETTING = re.compile(r"([A-Za-z]\w*)=([-+]?[\d.]*\d(?:e[-+]?\d+)?|[A-Za-z][A-Za-z\d]*)")


@dataclass(frozen=True)
class Dataset(Table):
    """`faults` says why cells are empty, by line and then column; under "" it is true of the whole case."""

    faults: dict[int, dict[str, str]] = field(default_factory=dict)

    def fault(self, line: int, name: str) -> str:
        found = self.faults.get(line, {})
        return found.get(self.header[self.index(name)] if name in self else name) or found.get("", "")


def case_paths(folder: Path) -> list[Path]:
    """A dataset's cases: its subfolders or, if it has none, its files."""
    found = [each for each in folder.iterdir() if each.is_dir() and not each.name.startswith((".", "__"))]
    found = [each for each in found if not (each / "summary.json").exists() or not (each / "runs.csv").exists()]
    return sorted(found or export_files(folder.iterdir()), key=lambda path: (case_number(path) or 0, path.name))


def _words(case: Path) -> str:
    """A case's name, with an underscore that follows a number and leads to a setting taken for a space."""
    return re.sub(r"(?<=\d)_(?=[A-Za-z]\w*=)", " ", case.name)


def case_number(case: Path) -> int | None:
    """The first number in a name such as run_0007."""
    found = re.search(r"\d+", _SETTING.sub("", _words(case)))
    return int(found[0]) if found else None


def read_dataset(path: str | Path | pd.DataFrame) -> Dataset:
    """Any table of designs, another tool's too, or a DataFrame; or a folder with a subfolder or a file for each case.

    A case's row holds the settled value of every history in it, the values in its JSON files and one-row tables, and
    any `name=value` in its name. A table in the folder itself adds columns to the cases that its first column names.
    """
    if isinstance(path, pd.DataFrame):
        return _of_frame(path)
    path = Path(path)
    if not path.is_dir():
        export = read_designs(path)
        return Dataset(**{each.name: getattr(export, each.name) for each in fields(Table)})
    cases, settings = case_paths(path), ConverterSettings.beside(path)
    listings = gather(export_files(path.iterdir())).tables
    cases = [case for case in cases if case not in [table.path for table in listings]]
    rows: dict[int, dict[str, str]] = {}
    units: dict[str, str] = {}
    faults: dict[int, dict[str, str]] = {}
    listed = [{next(iter(each.values())): each for each in reversed(_rows(table, units))} for table in listings]
    for case in cases:
        row = {"case": case.name, **dict(_SETTING.findall(_words(case)))}
        for by_name in listed:
            names = (case.name, case.stem, f"{case_number(case)}.0")
            row |= next((by_name[name] for name in names if name in by_name), {})
        faults[len(rows) + 1] = _read_case(case, settings, row, units)
        rows[len(rows) + 1] = row
    if not cases:  # tables of designs, one after another
        rows = dict(enumerate((row for table in listings for row in _rows(table, units)), 1))
    if not any(len(row) > 1 for row in rows.values()):
        reason = next(
            (each[""] for each in faults.values() if "" in each), "give it a subfolder or a file for each case"
        )
        raise InputError(f"{path}: holds no export that can be read; {reason}")
    return Dataset(**vars(table_of(path, rows, units)), faults=faults)


def _of_frame(frame: pd.DataFrame) -> Dataset:
    """NaN is an empty cell, and an index named `run` is a column."""
    frame = frame.reset_index() if frame.index.name == "run" and "run" not in frame else frame
    rows = frame.astype(object).where(frame.notna(), "").map(str).to_numpy().tolist()
    return Dataset(FRAME, list(map(str, frame.columns)), [""] * frame.shape[1], rows, list(range(1, len(rows) + 1)))


def _rows(table: Table, units: dict[str, str]) -> list[dict[str, str]]:
    columns = {}
    for header in filter(None, table.header):
        name, cells = without_unit(header), table.texts(header)
        if table.holds_numbers(header):
            values = _in_first_unit(table.numbers(header), table.unit(header), name, units).tolist()
            cells = [repr(value) if cell else "" for cell, value in zip(cells, values, strict=True)]
        columns[name] = cells
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _in_first_unit[Quantity](value: Quantity, unit: str, name: str, units: dict[str, str]) -> Quantity:
    """In the unit that the column first had."""
    return convert(value, unit, units.setdefault(name, unit)) if unit else value


def _read_case(
    case: Path, settings: ConverterSettings | None, row: dict[str, str], units: dict[str, str]
) -> dict[str, str]:
    """Add a case's values to its row, and return its faults."""
    files = export_files(case.rglob("*")) if case.is_dir() else [case]
    swept = [file for file in files if case.is_dir() and speed_ratio_in(str(file.relative_to(case))) is not None]
    found = gather(file for file in files if file not in swept)
    faults = {"": f"{case.name}: {found.faults[0]}"} if found.faults else {}
    row |= found.texts
    for name, monitor in found.monitors.items():
        try:
            row[name] = repr(_in_first_unit(settled_value(monitor), monitor.unit, name, units))
        except Unsettled as error:
            row[name], faults[name] = "", f"{name} {error}"
    if settings or swept or any("speed_ratio" in table for table in found.tables):
        inputs = {name: float(row[name]) for name in row if re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", row[name])}
        try:
            figures = read_converter(case, settings or ConverterSettings(), inputs).characteristics()
        except (RunFailed, InputError) as error:
            faults[""] = str(error)
        else:
            row |= {name: repr(value) for name, value in figures.items()}
            units |= (settings or ConverterSettings()).curve_units
    return faults
