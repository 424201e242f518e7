"""The study file's `[sensitivity]`."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Tolerance
from turbostudy.errors import InputError, hint
from turbostudy.settings import Count, Number, OneOrMore, Section
lazy from turbostudy.doe.distributions import STDS_IN_TOLERANCE, toleranced

Positive = Annotated[Number, Field(gt=0)]


class DistributionSection(Section):
    """One input's scatter about `centre`, which by default is its value in the design under study."""

    distribution: Literal["normal", "lognormal", "uniform", "triangular"] = "normal"
    """The shape of the scatter."""
    centre: Number | None = None
    """Its mean, in the variable's unit. By default the value in the design under study."""
    tolerance: Positive | None = None
    """Its half-width, or three standard deviations of a normal or lognormal, in the variable's unit."""
    std: Positive | None = None
    """Its standard deviation, in place of tolerance."""

    @model_validator(mode="after")
    def _has_one_width(self) -> Self:
        if (self.std is None) == (self.tolerance is None):
            raise ValueError("needs one width; give either tolerance or std")
        return self

    def build(self, value: float) -> Any:
        """A frozen distribution of scipy.stats whose mean is `centre`, or else `value`."""

        tolerance = self.tolerance or (self.std or 0) * STDS_IN_TOLERANCE[self.distribution]
        return toleranced(self.distribution, value if self.centre is None else self.centre, tolerance)


class SensitivitySection(Section):
    methods: OneOrMore[Literal["morris", "sobol", "shapley"]] = ["morris", "sobol"]  # noqa: RUF012
    """The measures by which variables are ranked."""
    source: Literal["surrogate", "evaluator"] = "surrogate"
    """Whether to call a validated surrogate, or a cheap evaluator directly."""
    samples: Annotated[Count, Field(ge=16, le=65_536)] | None = None
    """The base sample of Sobol indices, Shapley effects and scatter. By default 256 to 4,096."""
    signal_to_noise: dict[str, Literal["larger", "smaller", "nominal"]] = Field(default_factory=dict)
    """Each response's aim, for Taguchi's signal-to-noise ratio."""
    uncertainty: dict[str, DistributionSection] = Field(default_factory=dict)
    """Distributions of variables, which add to their tolerances or override them."""

    def with_tolerances(self, tolerances: Mapping[str, Tolerance]) -> Self:
        """The variables' own tolerances are their scatter, except where `uncertainty` says otherwise."""
        implied = {
            name: DistributionSection.model_validate({"distribution": each.distribution, "tolerance": each.width})
            for name, each in tolerances.items()
        }
        return self.model_copy(update={"uncertainty": implied | self.uncertainty})

    def check_variables(self, space: Space) -> None:
        variables = dict(zip(space.names, space, strict=True))
        for name, section in self.uncertainty.items():
            if name not in variables:
                raise InputError(f"uncertainty: unknown variable '{name}'; {hint(name, variables)}")
            if isinstance(variable := variables[name], Choice):
                raise InputError(f"uncertainty.{name}: a choice cannot scatter; remove it from here")
            if section.centre is not None and not variable.low <= section.centre <= variable.high:
                raise InputError(
                    f"uncertainty.{name}: centre = {section.centre:g} is outside the variable's range, "
                    f"{variable.low:g} to {variable.high:g}; correct one of them"
                )
            if (
                section.distribution == "lognormal"
                and (variable.low if section.centre is None else section.centre) <= 0
            ):
                raise InputError(f"uncertainty.{name}: a lognormal distribution needs a centre above 0; give one")

    def check_responses(self, responses: Collection[str]) -> None:
        for name in self.signal_to_noise:
            if name not in responses:
                raise InputError(f"signal_to_noise: '{name}' is not a response; {hint(name, responses)}")
