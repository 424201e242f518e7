"""From named parameters to named responses: what the `cascade` evaluator computes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from turbostudy.errors import InputError, RunFailed
from turbostudy.physics.cascade import parameters
from turbostudy.physics.cascade.blade_to_blade import BladeToBlade
from turbostudy.physics.cascade.coordinates import TabulatedSection
from turbostudy.physics.cascade.correlations import CHOKED, AnySection, correlate
from turbostudy.physics.cascade.flow import Inflow, Performance
from turbostudy.physics.cascade.outline import area, throat_width
from turbostudy.physics.cascade.sections import BladeSection
from turbostudy.physics.cascade.turbine_section import TurbineSection


@dataclass(frozen=True)
class Cascade:
    """A family of sections and a model of them. A design without a result raises RunFailed."""

    family: str = "turbine"
    model: str = "correlations"
    shape: TabulatedSection | None = None
    correction: Callable[[AnySection, Inflow, Performance], Performance] | None = None

    def build(self, values: Mapping[str, Any]) -> tuple[AnySection, Inflow]:
        """`values` are named as in `parameters`, which also gives those left out."""
        known = parameters.shape(self.family, tabulated=self.shape is not None)
        given = {name: values.get(name, each.default) for name, each in known.items()}
        try:
            section = self._section(given)
            angle = values.get("inlet_angle", section.metal_in + values.get("incidence", 0.0))
            inflow = Inflow(angle, **{name: values[name] for name in Inflow._fields[1:] if name in values})
            inflow.check()
        except InputError as error:
            raise RunFailed(str(error)) from None
        return section, inflow

    def _section(self, given: Mapping[str, Any]) -> AnySection:
        if self.shape is not None:
            section = replace(self.shape, solidity=given["solidity"])
            section = section if given["stagger"] is None else section.staggered(given["stagger"])
            section.check()
            return section
        if self.family == "turbine":
            turbine = TurbineSection(**given)
            turbine.check()
            return turbine
        if given["metal_in"] < given["metal_out"]:
            raise RunFailed("metal_out is above metal_in; sign a compressor's angles so that camber is positive")
        return BladeSection(self.family, **given)

    def predict(self, section: AnySection, inflow: Inflow) -> Performance:
        return self._solve(section, inflow)[0]

    def _solve(self, section: AnySection, inflow: Inflow) -> tuple[Performance, dict[str, float]]:
        if self.model == "correlations":
            result, more = correlate(section, inflow), {}
        else:
            solution = BladeToBlade(section).solve(inflow)
            result = solution.performance
            more = {"peak_mach": float(solution.mach.max()), "separated": solution.separated}
        if self.correction is not None and math.isfinite(result.loss):
            result = self.correction(section, inflow, result)
        if any(map(math.isnan, result)):
            raise RunFailed(CHOKED)
        return result, more

    def responses(self, values: Mapping[str, Any]) -> dict[str, float]:
        section, inflow = self.build(values)
        result, more = self._solve(section, inflow)
        outline = section.outline()
        found = result._asdict() | more
        found["turning"] = inflow.inlet_angle - result.exit_angle
        found["incidence_range"] = result.high_incidence - result.low_incidence
        found |= {"area": area(outline), "throat": throat_width(outline, 1 / section.solidity)}
        found["max_thickness"] = section.thickness
        return {name: float(found[name]) for name in parameters.responses(self.model)}
