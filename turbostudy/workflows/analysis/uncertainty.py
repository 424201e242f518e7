"""What scatter in the inputs does to the baseline and to the recommended design."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import doe
from turbostudy.errors import InputError
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.sensitivity import response_function

_SAMPLES = 4096
_SOBOL_SAMPLES = 256


def propagate_scatter(case: Case, findings: Findings) -> None:
    sections = case.sensitivity.uncertainty
    if not sections:
        return
    designs, histograms = {}, {}
    for label, centre in _centres(case, findings).items():
        try:
            scatter = doe.Scatter({name: each.build(centre[name]) for name, each in sections.items()}, centre)
        except InputError as reason:
            findings.summary["notes"].append(f"{label}: no scatter is propagated, because {reason}.")
            continue
        designs[label], histograms[label] = _propagate(case, findings, scatter)
    findings.details["uncertainty"] = histograms
    findings.summary["uncertainty"] = {
        "source": "surrogate" if case.evaluate is None else "evaluator",
        "inputs": {name: each.model_dump() for name, each in sections.items()},
        "designs": designs,
    }


def _centres(case: Case, findings: Findings) -> dict[str, dict[str, Any]]:
    runs, space = case.runs.set_index("run"), case.space
    ids = {
        "Baseline": findings.summary.get("baseline"),
        "Recommended": findings.summary.get("optimization", {}).get("recommended"),
    }
    frames = {label: runs.loc[[run], space.names] for label, run in ids.items() if run is not None}
    frames = frames or {"Middle of the ranges": space.decode(np.full((1, len(space)), 0.5))}
    return {label: frame.to_dict("records")[0] for label, frame in frames.items()}


def _propagate(case: Case, findings: Findings, scatter: doe.Scatter) -> tuple[dict[str, Any], dict[str, Any]]:
    sample = scatter.sample(case.sensitivity.samples or _SAMPLES, seed=case.rng())
    responses: dict[str, Any] = {}
    outcomes, histograms, rng = {}, {}, case.rng()
    for name in case.modelled if case.evaluate is None else case.responses:
        try:
            function = response_function(case, findings, name)
            values, doubt = function(sample), np.zeros(len(sample))
            if case.evaluate is None:
                doubt = findings.models[name].predict(sample, return_std=True)[1]
            spread = doe.Spread.of(values)
        except InputError as reason:
            responses[name] = {"withheld": str(reason)}
            continue
        outcomes[name] = values + doubt * rng.standard_normal(len(sample))
        responses[name] = {key: getattr(spread, key) for key in ("mean", "std", "low", "median", "high", "failed")}
        responses[name]["model_std"] = float(np.sqrt(np.mean(doubt**2)))
        with suppress(InputError):  # the scatter may leave the response constant, or fail often
            shares = doe.sobol_indices(function, scatter, _SOBOL_SAMPLES, seed=case.rng())
            responses[name]["shares"] = shares.indices["total"].to_dict()
            density, edges = np.histogram(spread.values, 40, density=True)
            histograms[name] = {"value": (edges[1:] + edges[:-1]) / 2, "density": density}
    ranges = findings.summary["variables"]
    inside = np.all([sample[name].between(ranges[name]["low"], ranges[name]["high"]) for name in scatter.names], axis=0)
    found = {"centre": dict(scatter.fixed), "outside_ranges": 1 - inside.mean(), "responses": responses}
    return found | {"limits": _chances(case, sample.assign(**outcomes))}, histograms


def _chances(case: Case, sample: pd.DataFrame) -> dict[str, float]:
    """The share of the sample that meets each limit whose responses are all at hand."""
    columns = {**case.goal.constants, **dict(sample.items())}
    held: dict[str, Any] = {}
    for limit in (*case.goal.limits, *case.space.limits):
        if set(limit.quantity.names) <= columns.keys():
            held[limit.text] = held.get(limit.text, True) & (limit.shortfall(limit.quantity(columns)) <= 0)
    return {text: float(np.mean(meets)) for text, meets in held.items()}
