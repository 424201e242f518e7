"""The study file's `[sensitivity]`."""

import math
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from turbostudy.doe.space import Space
from turbostudy.doe.variables import Continuous
from turbostudy.errors import InputError, hint
from turbostudy.settings import Count, Number, OneOrMore, Section

Positive = Annotated[Number, Field(gt=0)]


class DistributionSection(Section):
    """One input's scatter about `centre`, which by default is its value in the design under study."""

    distribution: Literal["normal", "lognormal", "uniform", "triangular"] | None = None
    centre: Number | None = None
    std: Positive | None = None
    tolerance: Positive | None = None  # the half-width

    @property
    def shape(self) -> str:
        return self.distribution or ("uniform" if self.std is None else "normal")

    @model_validator(mode="after")
    def _has_one_width(self) -> Self:
        if (self.std is None) == (self.tolerance is None):
            raise ValueError("give std (for a normal or lognormal) or tolerance (for a uniform or triangular)")
        if (self.std is None) == self.shape.endswith("normal"):
            raise ValueError(f"a {self.shape} distribution takes {'std' if self.std is None else 'tolerance'}")
        return self

    def build(self, value: float) -> Any:
        """A frozen distribution of scipy.stats whose mean is `centre`, or else `value`."""
        from scipy import stats

        mean, width = value if self.centre is None else self.centre, self.std or self.tolerance or 0.0
        if self.shape == "normal":
            return stats.norm(mean, width)
        if self.shape == "lognormal":
            if mean <= 0:
                raise InputError(f"a lognormal distribution needs a centre above 0, not {mean:g}")
            spread = 1 + (width / mean) ** 2
            return stats.lognorm(math.sqrt(math.log(spread)), scale=mean / math.sqrt(spread))
        if self.shape == "uniform":
            return stats.uniform(mean - width, 2 * width)
        return stats.triang(0.5, mean - width, 2 * width)


class SensitivitySection(Section):
    methods: OneOrMore[Literal["morris", "sobol", "shapley"]] = ["morris", "sobol"]  # noqa: RUF012
    source: Literal["surrogate", "evaluator"] = "surrogate"
    samples: Annotated[Count, Field(ge=16, le=65_536)] | None = None
    signal_to_noise: dict[str, Literal["larger", "smaller", "nominal"]] = Field(default_factory=dict)
    uncertainty: dict[str, DistributionSection] = Field(default_factory=dict)

    def check_variables(self, space: Space) -> None:
        variables = dict(zip(space.names, space, strict=True))
        for name, section in self.uncertainty.items():
            if name not in variables:
                raise InputError(f"uncertainty: unknown variable '{name}'; {hint(name, variables)}")
            if not isinstance(variable := variables[name], Continuous):
                raise InputError(f"uncertainty.{name}: only a continuous variable can scatter; remove it from here")
            if section.centre is not None and not variable.holds(section.centre):
                raise InputError(
                    f"uncertainty.{name}: centre = {section.centre:g} is outside the variable's range, "
                    f"{variable.low:g} to {variable.high:g}; correct one of them"
                )
            if section.shape == "lognormal" and (variable.low if section.centre is None else section.centre) <= 0:
                raise InputError(f"uncertainty.{name}: a lognormal distribution needs a centre above 0; give one")

    def check_responses(self, responses: Collection[str]) -> None:
        for name in self.signal_to_noise:
            if name not in responses:
                raise InputError(f"signal_to_noise: '{name}' is not a response; {hint(name, responses)}")
