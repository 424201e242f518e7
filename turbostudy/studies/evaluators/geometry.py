"""`[evaluator.geometry]`: a built-in machine that turns each design into blade files for a solver's template."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from turbostudy.errors import InputError, RunFailed, hint, located
from turbostudy.physics.geometry import BladeRow, write_row
from turbostudy.settings import OneOrMore, Section, explained
from turbostudy.studies.evaluators.base import Context, Evaluator
from turbostudy.studies.outcome import Point
lazy from turbostudy.studies.evaluators import EvaluatorKind


class GeometrySection(Section):
    machine: dict[str, Any]
    """The table that would make a built-in machine the study's evaluator."""
    formats: OneOrMore[Literal["csv", "ibl", "curve", "stl"]] = ["stl"]  # noqa: RUF012
    """The kinds of file to write."""
    rows: OneOrMore[str] = Field(default_factory=list)
    """The blade rows to write. By default all."""
    wheel: bool = False
    """Whether to write every blade of each row."""
    unit: Literal["m", "cm", "mm", "in"] = "mm"
    """The unit of length in the files."""


class Geometry:
    """The machine takes those of the study's inputs that are its parameters."""

    def __init__(self, section: GeometrySection, context: Context) -> None:

        self._section = section
        with located("geometry.machine"):
            with explained(section.machine):
                machine = TypeAdapter(EvaluatorKind).validate_python(section.machine)
            bare = Context(context.folder, [], {}, list(machine.constants), {}, [])
            plain = machine.build(bare)
            if type(plain).blade_rows is Evaluator.blade_rows:
                raise InputError(f"'{machine.kind}' has no blades; use torque_converter, compressor or cascade")
            self.names = [name for name in context.inputs if name in plain.input_units]
            self._constants = machine.constants
            self.machine: Evaluator = machine.build(
                replace(
                    bare,
                    variables=[each for each in context.variables if each.name in self.names],
                    columns={name: column for name, column in context.columns.items() if name in self.names},
                    inputs=list(dict.fromkeys([*self.names, *machine.constants])),
                )
            )
        try:
            known = [row.name for row in plain.blade_rows(machine.constants)] if section.rows else []
        except RunFailed as failure:
            raise InputError(f"geometry.machine: cannot be built: {failure}") from None
        for name in section.rows:
            if name not in known:
                raise InputError(f"geometry.rows: the machine has no row '{name}'; {hint(name, known)}")
        self.identity = {"the geometry": section.model_dump(exclude_defaults=True), **self.machine.identity}

    def own(self, inputs: Point) -> Point:
        return {**self._constants, **{name: inputs[name] for name in self.names}}

    def rows(self, inputs: Point) -> list[BladeRow]:
        rows = self.machine.blade_rows(self.own(inputs))
        return [row for row in rows if not self._section.rows or row.name in self._section.rows]

    def write(self, folder: Path, inputs: Point) -> None:
        for row in self.rows(inputs):
            for kind in self._section.formats:
                write_row(row, folder, kind, wheel=self._section.wheel, unit=self._section.unit)
