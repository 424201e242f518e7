"""Reading a run's responses from the files that its solver wrote."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field

from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics import cfd
from turbostudy.physics.cfd.converter_settings import ConverterSettings
from turbostudy.pictures import Picture
from turbostudy.settings import Section
from turbostudy.studies.evaluators.base import Context, Evaluator
from turbostudy.studies.evaluators.run_files import ReadSection, RunFile, RunFiles, inside_the_run
from turbostudy.studies.outcome import Outcome, Point
from turbostudy.units import convert
lazy from turbostudy.physics.cfd.converter import curve_pictures
lazy from turbostudy.physics.torque_converter.calibration import MeasuredCurve


def without_reading(identity: Mapping[str, Any]) -> dict[str, Any]:
    """The part of an identity that decides what the solver writes."""
    reading = re.compile(r"how .* is read|the results file|the converter", re.DOTALL)
    return {phrase: value for phrase, value in identity.items() if not reading.fullmatch(phrase)}


class ReadingKeys(Section):
    results: RunFile | None = None
    """A file in the run's folder whose every number is a response."""
    read: dict[str, ReadSection] = Field(default_factory=dict)
    """Where each response is found, by its name."""
    converter: ConverterSettings | None = None
    """Read a torque converter's performance from its three torques."""


class ReadingEvaluator(Evaluator):
    """An evaluator whose results are files in a folder."""

    converts = True

    def __init__(self, keys: ReadingKeys, context: Context) -> None:
        self._results, self._reads, self._converter = keys.results, keys.read, keys.converter
        self._units = {name: section.unit for name, section in context.responses.items()}
        self._by_point = "speed_ratio" in context.inputs
        self._test: Any = None
        self.patterns = [each for each in (keys.results, *(read.file for read in keys.read.values())) if each]
        units = {name: self._units.get(name) or read.unit for name, read in keys.read.items()}
        for name, read in keys.read.items():
            with located(f"read.{name}.unit"):
                convert(1.0, read.unit or units[name], units[name])
        self.identity = {
            f"how {name} is read": read.model_dump(exclude_defaults=True) for name, read in keys.read.items()
        }
        self.identity |= {"the results file": keys.results}
        if (converter := keys.converter) is not None:
            with located("converter"):
                self._take_converter(converter, context)
            units |= converter.point_units if self._by_point else converter.curve_units
        self.responses = units if units and not keys.results else None

    def _take_converter(self, converter: ConverterSettings, context: Context) -> None:
        for name in converter.names_read:
            if name not in context.inputs:
                raise InputError(f"'{name}' is not a number, variable or constant; {hint(name, context.inputs)}")
        with located("files"):
            inside_the_run(converter.files)
        given = [*context.columns, *context.constants]
        self.overall = converter.curve_units if self._by_point and "speed_ratio" not in given else {}
        self.identity = {
            **self.identity,
            "the converter": converter.model_dump(exclude={"measured"}, exclude_defaults=True),
        }
        if converter.measured is not None:
            self.files = [context.folder / converter.measured]
            self._test = MeasuredCurve.read(self.files[0])

    @property
    def reads_files(self) -> bool:
        return bool(self.patterns or self._converter)

    def is_result(self, file: Path) -> bool:
        """Whether a file, given by its path in the run's folder, is or could be taken for one that is read."""
        name = file.as_posix()
        if "postProcessing" in file.parts[:-1]:
            return True
        patterns = [*self.patterns, *([self._converter.files] if self._converter else [])]
        patterns = [PurePosixPath(pattern).as_posix() for pattern in patterns]
        return any(fnmatchcase(name, each) or fnmatchcase(name, each.replace("**/", "")) for each in patterns)

    def read(self, folder: Path, inputs: Point) -> Outcome:
        """Raises RunFailed, which names the file and what it lacks."""
        values: dict[str, Any] = {}
        details, exports = None, RunFiles(folder)
        try:
            if self._results:
                values |= {name: self._in_unit(name, *pair) for name, pair in exports.everything(self._results).items()}
            for name, read in self._reads.items():
                value, unit = exports.value(name, read)
                values[name] = self._in_unit(name, value, unit or read.unit) * read.factor
            if self._converter:
                curve = cfd.read_converter(folder, self._converter, inputs)
                details = {"points": [asdict(point) for point in curve.points]}
                values |= self._converter_values(curve)
        except InputError as error:
            raise RunFailed(str(error).replace(f"{folder}/", "").replace(f"{folder}: ", "")) from None
        outcome = Outcome.of(values, named=self.named)
        outcome.details = details
        return outcome

    def _in_unit(self, name: str, value: Any, unit: str) -> Any:
        wanted = self._units.get(name) or (self.responses or {}).get(name)
        return convert(value, unit, wanted) if unit and wanted else value

    def _converter_values(self, curve: cfd.ConverterCurve) -> dict[str, float]:
        assert self._converter is not None
        if not self._by_point:
            if not (figures := curve.characteristics()):
                raise RunFailed("the exports hold too few speed ratios for stall or for the peak")
            return figures
        if len(curve.points) > 1:
            raise RunFailed(f"the exports hold {len(curve.points)} speed ratios, where the run was of one")
        units = self._converter.point_units
        return {name: self._in_unit(name, float(curve[name][0]), unit) for name, unit in units.items()}

    def combine(self, outcomes: Sequence[Outcome]) -> dict[str, float]:
        curve = _curve(outcomes)
        return curve.characteristics() if curve.points else {}

    def result_pictures(self, results: Mapping[str, Sequence[Outcome]]) -> list[Picture]:
        if self._converter is None:
            return []

        curves = {name: _curve(outcomes) for name, outcomes in results.items()}
        if self._test is None:
            return curve_pictures(curves, {})
        rig = self._converter
        return curve_pictures(curves, self._test.columns(rig.diameter, rig.density), self.files[0].name)


def _curve(outcomes: Sequence[Outcome]) -> cfd.ConverterCurve:
    stored = (point for outcome in outcomes for point in (outcome.details or {}).get("points", ()))
    return cfd.ConverterCurve(cfd.ConverterPoint(**point) for point in stored)
