"""The study file's `[surrogate]`."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from turbostudy.settings import Count, OneOrMore, Section


class ModelSection(Section):
    """A model's kind, and any of its options."""

    model_config = ConfigDict(extra="allow")

    kind: str
    name: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given

    @property
    def label(self) -> str:
        options = ", ".join(str(value) if key == "kernel" else f"{key} {value}" for key, value in self.options.items())
        return self.name or (f"{self.kind} ({options})" if options else self.kind)

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    def build(self) -> Any:
        from turbostudy.surrogates.catalog import make_model

        return make_model(self.kind, **self.options)


class SurrogateSection(Section):
    model: Annotated[OneOrMore[ModelSection], Field(min_length=1)] = Field(
        default_factory=lambda: [ModelSection(kind="auto")]
    )
    responses: OneOrMore[str] | None = None
    folds: Annotated[Count, Field(ge=2)] = 5
