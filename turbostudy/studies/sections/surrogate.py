"""The study file's `[surrogate]`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PrivateAttr, model_validator
lazy import pandas as pd

from turbostudy.errors import InputError
from turbostudy.settings import Count, OneOrMore, Section
lazy from turbostudy.surrogates.catalog import make_model
lazy from turbostudy.tables import read_table


class ModelSection(Section):
    """A model's kind, and any of its options."""

    model_config = ConfigDict(extra="allow")

    kind: str
    name: str | None = None
    """The model's label in the report; by default, its kind and options."""
    cheap: str | None = None
    """For multi_fidelity, the table of cheap runs."""

    _cheap_runs: Any = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given

    @property
    def label(self) -> str:
        options = ", ".join(
            str(value) if key == "kernel" else key if value is True else f"{key} {value}"
            for key, value in self.options.items()
        )
        return self.name or (f"{self.kind} ({options})" if options else self.kind)

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    def build(self) -> Any:

        return make_model(self.kind, **self.options)

    def prepare(self, folder: Path, headers: Mapping[str, str]) -> None:
        """Check the options, and read any cheap runs. `headers` gives each variable's column in a table."""
        self.build()
        if (self.kind == "multi_fidelity") != (self.cheap is not None):
            raise InputError(
                'kind = "multi_fidelity" and cheap = "FILE", a table of cheap runs, go together; give both'
            )
        if self.cheap is not None:
            table = read_table(folder / self.cheap)
            designs = pd.DataFrame({name: table.column(header) for name, header in headers.items()})
            complete = designs.notna().all(axis=1).to_numpy()
            self._cheap_runs = designs[complete], table.subset(complete)

    def fit_options(self, responses: list[str]) -> dict[str, Any]:
        """What `fit` takes beside the study's own runs."""
        if self._cheap_runs is None:
            return {}
        designs, table = self._cheap_runs
        return {"cheap": (designs, list(zip(*map(table.numbers, responses), strict=True)))}


class SurrogateSection(Section):
    """The models of the responses, and how they are scored."""

    model: Annotated[OneOrMore[ModelSection], Field(min_length=1)] = Field(
        default_factory=lambda: [ModelSection(kind="auto")]
    )
    """A kind, a table of a kind and its options, or a list of these to compare."""
    responses: OneOrMore[str] | None = None
    """The responses to model; by default, all."""
    folds: Annotated[Count, Field(ge=2)] = 5
    """The number of folds for the held-out scores."""
    set_aside: bool = True
    """Whether values that look like a solver's divergence are left out."""
