"""Finding a torque converter's torques in a case's exports."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from turbostudy.errors import InputError, RunFailed, hint, listing
from turbostudy.physics.cfd.converter import ConverterCurve, ConverterPoint
from turbostudy.physics.cfd.converter_settings import ConverterSettings
from turbostudy.physics.cfd.gathering import export_files, gather, lone
from turbostudy.physics.cfd.history import Monitor, match_name
from turbostudy.physics.cfd.settling import Unsettled, settled_value
from turbostudy.tables import without_unit
from turbostudy.units import convert

_ELEMENTS = {"pump": "pump|impeller", "turbine": "turbine", "stator": "stator|reactor"}
_NARROWING = (r"torque|moment|^[tm][_ -]", r"total_z$")
_NOT_TORQUE = re.compile(r"speed|rpm|omega|flow|angle|blades|thickness|radius|power|factor|ratio|head", re.IGNORECASE)
_SPEED_RATIO = re.compile(r"(?<![a-z])(?:sr|speed[_ -]?ratio)[_ =-]?(\d+(?:[.p]\d+)?)", re.IGNORECASE)


def speed_ratio_in(name: str) -> float | None:
    """From a name such as sr_0.3, SR0p30 or speed_ratio=0.3."""
    found = _SPEED_RATIO.findall(name)
    if found and re.fullmatch(r"0\d+", found[-1]):  # sr03
        return float(f"0.{found[-1][1:]}")
    return float(found[-1].lower().replace("p", ".")) if found else None


def read_converter(
    case: str | Path, settings: ConverterSettings | None = None, inputs: Mapping[str, Any] | None = None
) -> ConverterCurve:
    """The curve in a folder of exports, or in one table with a row a speed ratio.

    A file's speed ratio comes from its path, else from a column, else from `inputs`, which also gives any of the
    settings that name a variable. Raises RunFailed if a history is unsettled or the torques are out of balance.
    """
    case, inputs = Path(case), inputs or {}
    settings = settings or ConverterSettings.beside(case) or ConverterSettings()
    groups: defaultdict[float | None, list[Path]] = defaultdict(list)
    for file in export_files(case.glob(settings.files)) if case.is_dir() else [case]:
        groups[speed_ratio_in(str(file.relative_to(case if case.is_dir() else case.parent)))].append(file)
    if len(groups) > 1:
        groups.pop(None, None)
    points = [
        _point(ratio, monitors, settings, inputs)
        for named, files in groups.items()
        for ratio, monitors in _speed_ratios(named, files, settings, inputs)
    ]
    if not points:
        raise InputError(f"{case}: no export matches '{settings.files}'")
    return ConverterCurve(points)


def _speed_ratios(
    named: float | None, files: list[Path], settings: ConverterSettings, inputs: Mapping[str, Any]
) -> Iterator[tuple[float, dict[str, Monitor]]]:
    found = gather(files)
    for table in found.tables if named is None else ():
        headers = {without_unit(each): each for each in table.header if each and table.holds_numbers(each)}
        if (column := _ratio_column(headers)) is not None:
            numbers = {name: table.numbers(header) for name, header in headers.items()}
            for row, ratio in enumerate(numbers[column].tolist()):
                yield ratio, {name: lone(numbers[name][row], table.unit(header)) for name, header in headers.items()}
            return
    try:
        for element in _ELEMENTS:
            _torque_column(element, found.monitors, settings)
    except InputError as error:
        raise InputError(found.faults[0] if found.faults else str(error)) from None
    column = _ratio_column(found.monitors)
    stated = inputs.get("speed_ratio") if column is None else found.monitors[column].values[-1]
    if (ratio := named if named is not None else stated) is None:
        raise InputError(f"{files[0]}: has no speed ratio; put it in the name, as in sr_0.3.csv, or in a column")
    yield float(ratio), found.monitors


def _ratio_column(names: Mapping[str, Any]) -> str | None:
    return match_name("speed_ratio", names) or match_name("sr", names)


def _torque_column(element: str, monitors: Mapping[str, Monitor], settings: ConverterSettings) -> str:
    if (stated := getattr(settings, element)) is not None:
        if (found := match_name(without_unit(stated), monitors)) is None:
            raise InputError(f"the exports have no column '{stated}'; {hint(stated, monitors)}")
        return found
    names = [name for name in monitors if re.search(_ELEMENTS[element], name, re.I) and not _NOT_TORQUE.search(name)]
    for pattern in _NARROWING:
        names = [name for name in names if re.search(pattern, name, re.IGNORECASE)] or names
    if len(names) != 1:
        raise InputError(
            f"the {element}'s torque is not plain among the exports' columns ({listing(names or monitors)}); "
            f'name it in the converter\'s settings, as in {element} = "COLUMN"'
        )
    return names[0]


def _point(
    ratio: float, monitors: Mapping[str, Monitor], settings: ConverterSettings, inputs: Mapping[str, Any]
) -> ConverterPoint:
    def number(given: Any) -> Any:
        if isinstance(given, str) and given not in inputs:
            raise InputError(f"the converter's settings name '{given}', which is not known; {hint(given, inputs)}")
        return inputs[given] if isinstance(given, str) else given

    torques: list[float] = []
    for element, passages in settings.passages:
        monitor = monitors[name := _torque_column(element, monitors, settings)]
        factor = convert(1.0, monitor.unit or "N*m", "N*m") * number(passages)
        try:  # near coupling the stator's torque is next to nothing, so the pump's sets the scale
            value = settled_value(monitor, settings.tolerance, abs(torques[0] / factor) if torques else 0.0)
        except Unsettled as error:
            if len(monitor.values) == 1:
                raise RunFailed(f"at speed ratio {ratio:g}, {name} has no value") from None
            raise Unsettled(f"at speed ratio {ratio:g}, {name} {error}") from None
        torques.append(factor * value)
    rig = {name: number(getattr(settings, name)) for name in ("pump_speed", "diameter", "density", "balance")}
    return ConverterPoint.of_torques(ratio, *torques, **rig)
