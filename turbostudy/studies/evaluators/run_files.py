"""Finding one value in the files that a run wrote: by JSON key, column or regular expression."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from turbostudy.errors import InputError, hint
from turbostudy.physics import cfd
from turbostudy.physics.cfd.json_values import read_json
from turbostudy.settings import Number, Section
from turbostudy.studies.marks import is_mark
lazy from turbostudy.tables import without_unit

LOG_NAME = "turbostudy.log"


def inside_the_run(file: str) -> str:
    if not file or Path(file).is_absolute() or ".." in Path(file).parts:
        raise InputError(f"'{file}' must be a path inside the run's own folder, or runs would read each other's")
    return file


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a regular expression ({error}); write it in single quotes") from None
    return pattern


RunFile = Annotated[str, AfterValidator(inside_the_run)]
Pattern = Annotated[str, AfterValidator(_compiles)]


class ReadSection(Section):
    """Where one response is. With no key, column or pattern, it is found by its own name."""

    file: RunFile = LOG_NAME
    """A path or a pattern in the run's folder. By default, what the commands printed."""
    key: str | None = None
    """A path in a JSON file, such as rotor.eta."""
    column: str | None = None
    """A column of a table or a history. By default the response's name."""
    pattern: Pattern | None = None
    """A regular expression, whose last match gives the value as its first group."""
    row: str | None = None
    """The first cell of the row to read, in a table of several."""
    reduce: Literal["settled", "last", "mean", "min", "max"] | None = None
    """How many values become one. By default a history's settled value."""
    tolerance: Annotated[Number, Field(gt=0)] = 0.005
    """The drift that a settled history may have, relative to its value."""
    scale: Annotated[Number, Field(ge=0)] = 0.0
    """The least size that the drift is measured against, for a value near zero."""
    unit: str = ""
    """The unit in the file, if that does not say."""
    factor: Number = 1.0
    """A multiplier, such as -1."""

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        if sum(each is not None for each in (self.key, self.column, self.pattern)) > 1:
            raise ValueError("give only one of key, column and pattern")
        if self.pattern is None and self.file == LOG_NAME:
            raise ValueError("needs a file, or a pattern to look for in what the commands print")
        if self.pattern is not None and re.compile(self.pattern).groups < 1:
            raise ValueError(f"the pattern '{self.pattern}' needs parentheses round the number, as in 'Cd = (\\S+)'")
        return self


class RunFiles:
    """The files of one run, each parsed once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parsed: dict[str, Any] = {}

    def _files(self, pattern: str) -> list[Path]:
        plain = self._folder / pattern
        files = [plain] if plain.is_file() else sorted(filter(Path.is_file, self._folder.glob(pattern)))
        if not files:
            raise InputError(f"the solver wrote no {pattern}")
        return files

    def _parse(self, pattern: str, *, as_json: bool = False) -> Any:
        if pattern not in self._parsed:
            files = self._files(pattern)
            if not (as_json or files[0].suffix.lower() == ".json"):
                self._parsed[pattern] = cfd.read_export(*files)
            elif len(files) > 1:
                raise InputError(f"{len(files)} files match {pattern}; name one")
            else:
                self._parsed[pattern] = read_json(files[0])
        return self._parsed[pattern]

    def everything(self, pattern: str) -> dict[str, tuple[Any, str]]:
        export = self._parse(pattern)
        if isinstance(export, dict):  # texts are labels, unless they spell what JSON has no number for
            kept = {name: value for name, value in export.items() if not isinstance(value, str) or _is_number(value)}
            marks = {name.replace(".", "_"): (value, "") for name, value in export.items() if is_mark(name)}
            return marks | {name.replace(".", "_"): (_number(value), "") for name, value in kept.items()}

        history = isinstance(export, cfd.History)
        names = export.monitors if history else filter(export.holds_numbers, filter(None, export.header))
        values: dict[str, tuple[Any, str]]
        values = {without_unit(name): self.value(name, ReadSection(file=pattern)) for name in names}
        if not isinstance(export, cfd.History):
            worded = (name for name in map(without_unit, export.header) if is_mark(name) and name not in values)
            values |= {name: (export.texts(name)[-1], "") for name in worded}
        return values

    def value(self, name: str, read: ReadSection) -> tuple[float, str]:
        """A response, and the unit that its file gives."""
        if read.pattern is not None:
            text = "\n".join(file.read_text("utf-8", errors="replace") for file in self._files(read.file))
            if not (found := [match[1] for match in re.finditer(read.pattern, text, re.MULTILINE)]):
                raise InputError(f"{read.file}: nothing matches '{read.pattern}'")
            if not _is_number(found[-1] or ""):
                raise InputError(f"{read.file}: '{read.pattern}' finds '{found[-1]}', which is not a number")
            return _reduced(name, [_number(each) for each in found], read, "last"), ""
        export, label = self._parse(read.file, as_json=read.key is not None), read.key or read.column or name
        if isinstance(export, dict):
            listed = [value for key, value in export.items() if key.rpartition(".")[0] == label and key[-1].isdigit()]
            if label not in export and not listed:
                raise InputError(f"{read.file}: has no key '{label}'; {hint(label, export)}")
            return _reduced(label, [_number(each) for each in listed or [export[label]]], read, "settled"), ""
        if isinstance(export, cfd.History):
            monitor = export[label]
            return _reduced(label, monitor.values, read, "settled", monitor.steps), monitor.unit
        if read.row is not None:
            if read.row not in (first := [row[0] for row in export.rows]):
                raise InputError(f"{read.file}: has no row '{read.row}'; {hint(read.row, first)}")
            export = export.subset(cell == read.row for cell in first)
        elif len(export) > 1 and read.reduce is None:
            raise InputError(f"{read.file}: has {len(export)} rows; say which with `row` or `reduce`")
        return _reduced(label, export.numbers(label), read, "last"), export.unit(label)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"\s*[-+]?((\d+\.?\d*|\.\d+)([ed][-+]?\d+)?|nan|inf(inity)?)\s*", text, re.I) is not None


def _number(value: Any) -> float:
    """NaN for anything else. Fortran writes 1.5D-3."""
    if isinstance(value, str):
        return float(value.lower().replace("d", "e")) if _is_number(value) else float("nan")
    return float("nan") if value is None else float(value)


def _reduced(label: str, values: Any, read: ReadSection, usual: str, steps: Any = None) -> float:
    how = read.reduce or usual
    if how == "last" or len(values) == 1:
        return float(values[-1])
    if how != "settled":
        return float(getattr(np, how)(values))
    monitor = cfd.Monitor(np.arange(float(len(values))) if steps is None else steps, np.asarray(values))
    try:
        return cfd.settled_value(monitor, read.tolerance, read.scale)
    except cfd.Unsettled as error:
        raise cfd.Unsettled(f"{label} {error}") from None
