"""The study as the user states it, in a file or in code."""

import keyword
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from turbostudy.errors import InputError, located
from turbostudy.files import read_text
from turbostudy.settings import Section, explained, read_toml
from turbostudy.studies.evaluators.pymoo_problem import completed
from turbostudy.studies.outcome import RESERVED
from turbostudy.studies.sections.cluster import ClusterSection
from turbostudy.studies.sections.design import DesignKind, LatinHypercube
from turbostudy.studies.sections.optimize import CoarseSection, EarlierSection, GivenEvaluator, OptimizeSection
from turbostudy.studies.sections.responses import ResponseSection
from turbostudy.studies.sections.sensitivity import SensitivitySection
from turbostudy.studies.sections.surrogate import SurrogateSection
from turbostudy.studies.sections.variables import Value, VariableSection

MAX_VARIABLES = 200


class Study(Section):
    """Takes a study file's tables as dicts. `evaluator` may also be the function itself, or a pymoo Problem."""

    title: str = ""
    """The report's title; by default the file's name."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The source of every random choice."""
    variables: dict[str, VariableSection]
    """What may vary, by name."""
    evaluator: GivenEvaluator
    """What gives the results."""
    coarse: CoarseSection | None = None
    """A cheaper evaluator of the same responses, for the optimiser to learn from."""
    earlier: EarlierSection | None = None
    """A table of runs that you already have."""
    responses: dict[str, ResponseSection] = Field(default_factory=dict)
    """Units, physical ranges and derived values, by name."""
    points: dict[str, dict[str, Value]] = Field(default_factory=dict)
    """Operating points, by name: each design is run at every one, with its settings added to the inputs."""
    baseline: dict[str, Value] | None = None
    """The design to beat, which runs first. It may lie outside the ranges."""
    design: DesignKind = Field(default_factory=LatinHypercube)
    """The first runs; by default a Latin hypercube."""
    validation: DesignKind | None = None
    """Runs on which to test the models."""
    surrogate: SurrogateSection = Field(default_factory=SurrogateSection)
    """The models to fit and compare."""
    sensitivity: SensitivitySection = Field(default_factory=SensitivitySection)
    """How to find what matters, and the scatter of the inputs."""
    optimize: OptimizeSection | None = None
    """The objectives, the limits and the budget."""
    cluster: ClusterSection | None = None
    """A Slurm or PBS queue that makes the runs."""

    _file: Path | None = PrivateAttr(None)
    _text: str = PrivateAttr("")

    def __init__(self, /, **tables: Any) -> None:
        tables = completed(tables)
        with explained(tables):
            super().__init__(**tables)

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        tables = read_toml(Path(path))
        with located(path):
            study = cls(**tables)
        study._file, study._text = Path(path), read_text(Path(path))
        return study

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def may_be_cheap(self) -> bool:
        """Whether the evaluator is of a kind that can give thousands of results in moments."""
        return self.evaluator.kind in ("python", "pymoo", "compressor", "cascade", "torque_converter")

    @property
    def text(self) -> str:
        """The study as it was written, or as JSON if it was built in code."""
        return self._text or self.model_dump_json(indent=2, exclude_unset=True)

    @field_validator("variables")
    @classmethod
    def _has_variables(cls, variables: dict[str, Any]) -> dict[str, Any]:
        if not 0 < len(variables) <= MAX_VARIABLES:
            raise InputError(f"has {len(variables)} variables; give from 1 to {MAX_VARIABLES}")
        return variables

    @field_validator("variables", "responses", "points")
    @classmethod
    def _names_are_identifiers(cls, table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        for name in table:
            taken = name == "pi" and info.field_name != "responses"
            if taken or name in (*RESERVED, "baseline") or keyword.iskeyword(name):
                raise InputError(f"the name '{name}' is reserved; choose another")
            if not name.isidentifier():
                raise InputError(
                    f"'{name}' is not a valid name; use letters, digits and _, and give a table's header "
                    f'as column = "{name}"'
                )
        return table
