"""Which variables matter to each response."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import doe, progress
from turbostudy.doe.design import Function
from turbostudy.doe.shapley import Copula, Dependence
from turbostudy.errors import InputError
from turbostudy.workflows.analysis.case import Case, Findings

# Values to spend on Sobol indices or Shapley effects. Morris effects take a fifth as many.
_BUDGETS = {"surrogate": 40_000, "evaluator": 10_000}
_CURVE_SAMPLES = {"surrogate": 128, "evaluator": 32}
_MOST_EXCLUDED = 0.05  # of the space by limits, for the variables to count as free
_PROBES = 256  # designs at which a model's own doubt is read
_MOST_PAIRS = 45
_MOST_CURVES = 8
_SIZES = {"shapley": "effect", "sobol": "total", "morris": "mu_star"}


def rank_variables(case: Case, findings: Findings) -> None:
    """Each method reads the runs if the design was made for it; else the evaluator if allowed, or a trusted model."""
    ranked = findings.summary["sensitivity"] = {}
    curves = findings.details["main_effects"] = {}
    direct = case.evaluate is not None or (case.design is not None and case.design.kind in ("morris", "saltelli"))
    names = (case.modelled or (list(case.responses) if direct else [])) if case.sensitivity.methods else []
    inputs, dependence = _inputs(case) if names else (None, None)
    if dependence is not None:
        findings.summary["dependence"] = asdict(dependence)
    with progress.task("Ranking variables", len(names)) as advance:
        for name in names:
            ranked[name], curves[name] = _Ranking(case, findings, name, inputs).find()
            advance(1)


def response_function(case: Case, findings: Findings, name: str) -> Function:
    """The evaluator's value of a response if it may be called, or else that of a model that has earned trust."""
    if (evaluate := case.evaluate) is not None:
        return lambda designs: evaluate(designs)[name].to_numpy()
    if reason := findings.distrust(name):
        raise InputError(reason)
    return findings.models[name].predict


def _inputs(case: Case) -> tuple[pd.DataFrame | None, Dependence | None]:
    """Rows that show how the variables occur together, unless they are free of each other."""
    space = case.space
    if space.pool is not None or set(case.stages) == {"table"}:
        rows = case.runs[space.names].dropna() if space.pool is None else space.pool
        found = doe.dependence(rows)
        return (None if found is None else rows), found
    box = space.columns(case.rng().random((2000, len(space))))
    if np.mean(space.shortfall(box) > 0) > _MOST_EXCLUDED and len(allowed := space.candidates(2000, case.rng())) > 1:
        return allowed, doe.dependence(allowed)
    return None, None


class _Ranking:
    """One response's indices and main-effect curves. `inputs` is given where the variables are not free."""

    def __init__(self, case: Case, findings: Findings, name: str, inputs: pd.DataFrame | None) -> None:
        self.case, self.findings, self.name, self.inputs = case, findings, name, inputs
        self.source = "surrogate" if case.evaluate is None else "evaluator"
        self.kind = None if case.design is None else case.design.kind

    def find(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        methods = list(self.case.sensitivity.methods)
        if "sobol" in methods and self.inputs is not None:
            methods.append("shapley")
        steps: dict[str, Callable[[], dict[str, Any]]] = {
            "morris": self._morris,
            "sobol": self._sobol,
            "shapley": self._shapley,
        }
        found: dict[str, Any] = {}
        for method in (each for each in steps if each in methods):
            try:
                found |= steps[method]()
            except InputError as reason:
                found[f"{method}_withheld"] = str(reason)
        if not (given := [method for method in _SIZES if method in found]):
            return {"withheld": list(found.values())[-1]}, {}
        sizes = {key: each[_SIZES[given[0]]] for key, each in found[given[0]].items()}
        leading = sorted(self.case.space.names, key=lambda key: -np.nan_to_num(sizes.get(key, 0)))[:_MOST_CURVES]
        try:
            curves = doe.main_effects(
                self._function,
                self.case.space,
                _CURVE_SAMPLES[self.source],
                names=leading,
                inputs=self.inputs,
                error=self._error,
                seed=self.case.rng(),
            )
        except InputError:
            return found, {}
        return found | {"main_effects_source": self.source}, curves

    @cached_property
    def _function(self) -> Function:
        return response_function(self.case, self.findings, self.name)

    @cached_property
    def _error(self) -> doe.ModelError | None:
        """Where the variables occur."""
        space = self.case.space
        if self.inputs is not None:
            return self._error_at(Copula(self.inputs).sample(_PROBES, seed=0))
        return self._error_at(space.decode(doe.sobol_sequence(_PROBES, len(space), seed=0)))

    def _error_at(self, designs: pd.DataFrame) -> doe.ModelError | None:
        """The held-out error, or the model's own doubt at these designs if more: runs may crowd into one corner."""
        case, name = self.case, self.name
        if self.source != "surrogate":
            return None
        known = case.runs[name].notna().to_numpy()
        made = case.runs.loc[known, case.space.names].dropna()
        doubt, at_runs = (
            float(np.mean(self.findings.models[name].predict(each, return_std=True)[1] ** 2))
            for each in (designs, made[:: len(made) // _PROBES + 1])
        )
        units = made if case.groups is None else case.groups[known]
        variance = max(self.findings.summary["surrogates"][name]["rmse"] ** 2, doubt)
        return doe.ModelError(variance, len(units.drop_duplicates()), max(doubt - at_runs, 0))

    def _samples(self, cost: int) -> int:
        """A power of two, for a method that takes `cost` predictions a sample."""
        return self.case.sensitivity.samples or int(np.clip(2 ** int(np.log2(_BUDGETS[self.source] / cost)), 256, 4096))

    def _morris(self) -> dict[str, Any]:
        case, space = self.case, self.case.space
        if case.design is not None and self.kind == "morris":
            effects, source = doe.morris_effects(case.design, case.runs.set_index("run")[self.name]), "runs"
        else:
            function, source = self._function, self.source
            grid = doe.morris_design(space, _PROBES, spread=False, seed=0).points  # it reaches the corners
            effects = doe.morris_indices(
                lambda designs: np.where(space.shortfall(designs) > 0, np.nan, function(designs)),
                space,
                int(np.clip(_BUDGETS[source] // 5 // (len(space) + 1), 100, 500)),
                error=self._error_at(grid[:: len(space) + 1]),
                seed=case.rng(),
            )
        if not effects["steps"].any():
            raise InputError("no step has a result at both of its ends")
        if not effects["mu_star"].max() > 0:
            raise InputError("it is constant along every step")
        return {"morris": effects.to_dict("index"), "morris_source": source}

    def _sobol(self) -> dict[str, Any]:
        case = self.case
        if self.inputs is not None:
            raise InputError("the variables are not free of each other, and Sobol indices would mislead")
        if case.design is not None and self.kind == "saltelli":
            found, source = doe.sobol_effects(case.design, case.runs.set_index("run")[self.name]), "runs"
        else:
            samples, source = self._samples(2 * len(case.space) + 2), self.source
            for times in (1,) if case.sensitivity.samples else (1, 2, 4):
                found = doe.sobol_indices(
                    self._function, case.space, times * samples, error=self._error, seed=case.rng()
                )
                if found.converged:
                    break
        if not found.converged:
            key = "design.samples" if source == "runs" else "sensitivity.samples"
            self.findings.summary["notes"].append(
                f"The Sobol indices of {self.name} have not converged (±{found.sampling_error:.2f}); raise {key}."
            )
        return {
            "sobol": found.indices.to_dict("index"),
            "sobol_pairs": found.pairs[:_MOST_PAIRS].to_dict("records"),
            "sobol_source": source,
            "sobol_converged": found.converged,
            "sobol_dropped": found.dropped,
        }

    def _shapley(self) -> dict[str, Any]:
        case, space = self.case, self.case.space
        inputs = self.inputs
        if inputs is None:
            inputs = space.decode(doe.sobol_sequence(2048, len(space), seed=case.rng()))
        samples = self._samples(len(space) + 1)
        found = doe.shapley_effects(self._function, inputs, samples, error=self._error, seed=case.rng())
        return {"shapley": found.to_dict("index"), "shapley_source": self.source}
