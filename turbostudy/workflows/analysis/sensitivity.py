"""Which variables matter to each response."""

from typing import Any

import numpy as np

from turbostudy import doe, progress
from turbostudy.workflows.analysis.case import Case, Findings

_CORRELATED = 0.7


def rank_variables(case: Case, findings: Findings) -> None:
    """Morris effects come straight from the runs of a Morris design; all else goes through a trusted model."""
    ranked = findings.summary["sensitivity"] = {}
    methods = case.sensitivity.methods
    with progress.task("Ranking variables", len(case.modelled)) as advance:
        for name in case.modelled if methods else ():
            found: dict[str, Any] = {}
            if "morris" in methods and case.design is not None and case.design.kind == "morris":
                effects = doe.morris_effects(case.design, case.runs.set_index("run")[name])
                if effects["steps"].any():
                    found = {"morris": effects.to_dict("index"), "morris_source": "runs"}
            if reason := findings.distrust(name):
                found |= {"sobol_withheld" if found else "withheld": reason}
            else:
                predict = findings.models[name].predict
                if "morris" in methods and not found:
                    effects = doe.morris_indices(predict, case.space, seed=case.rng())
                    found = {"morris": effects.to_dict("index"), "morris_source": "surrogate"}
                if "sobol" in methods:
                    indices = doe.sobol_indices(predict, case.space, seed=case.rng())
                    found |= {"sobol": indices.to_dict("index"), "sobol_source": "surrogate"}
            ranked[name] = found
            advance(1)
    if any("sobol" in found for found in ranked.values()) and (pair := _most_correlated(case)):
        findings.summary["notes"].append(
            f"{pair[0]} and {pair[1]} move together in the data (correlation {pair[2]:.2f}). The indices treat "
            "them as independent, so the split between them is uncertain."
        )


def _most_correlated(case: Case) -> tuple[str, str, float] | None:
    chosen_freely = np.asarray(case.stages) != "optimize"
    correlation = case.runs.loc[chosen_freely, case.space.names].corr(numeric_only=True)
    strength = np.triu(correlation.abs().fillna(0).to_numpy(), 1)
    if not strength.size or strength.max() < _CORRELATED:
        return None
    a, b = np.unravel_index(strength.argmax(), strength.shape)
    return correlation.index[a], correlation.index[b], float(correlation.iloc[a, b])
