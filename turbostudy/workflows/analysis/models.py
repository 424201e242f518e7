"""Fitting, comparing and scoring the surrogates of each response."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import progress
from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.studies.sections.surrogate import ModelSection
from turbostudy.surrogates.validation import Scores, choose, cross_validate
from turbostudy.workflows.analysis.case import Case, Findings

FEWEST_DESIGNS = 5


def fit_models(case: Case, findings: Findings) -> None:
    summary = findings.summary["surrogates"] = {}
    details = findings.details["surrogates"] = {}
    with progress.task("Fitting surrogates", len(case.modelled)) as advance:
        for name in case.modelled:
            try:
                summary[name], details[name], findings.models[name] = _fit(case, name)
            except InputError as reason:  # the runs are paid for, so the rest of the report goes on
                summary[name] = {"r2": None, "skilled": False, "withheld": str(reason)}
            advance(1)


def _fit(case: Case, name: str) -> tuple[dict[str, Any], dict[str, Any], Any]:
    usable = case.runs[name].notna().to_numpy()
    x, y = case.runs.loc[usable, case.space.names], case.runs.loc[usable, name].to_numpy()
    if (designs := len(x.drop_duplicates())) < FEWEST_DESIGNS:
        raise InputError(f"a model needs results for at least {FEWEST_DESIGNS} designs, and there are {designs}")
    if np.ptp(y) <= 1e-13 * np.abs(y).max():
        raise InputError(f"it is constant, at {y[0]:g}")
    groups = None if case.groups is None else case.groups[usable].to_numpy()
    sections = case.surrogate.model
    held_out = [
        cross_validate(each.build(), x, y, groups=groups, folds=case.surrogate.folds, seed=case.seed)
        for each in sections
    ]
    best, chosen = choose(held_out)
    model = sections[best].build().fit(x, y, groups=groups)
    stages = np.asarray(case.stages)[usable]
    compared, drawn = [], []
    for section, predictions in zip(sections, held_out, strict=True):
        scores, figures = _test(section, x, y, stages)
        if not scores and (section is sections[best] or section.kind == "svr"):
            figures = {
                "tuning": _tuning(model if section is sections[best] else section.build().fit(x, y, groups=groups))
            }
        compared.append({"model": section.label, "held_out": predictions.scores} | scores)
        drawn.append({"model": section.label} | figures)
    scheme = f"{chosen.folds.max() + 1}-fold cross-validation"
    scheme += "" if case.groups is None else f" with each {case.groups.name} held out whole"
    scheme += ", repeated designs kept together" if designs < len(x) else ""
    summary = {"model": sections[best].label, **asdict(chosen.scores), "skilled": chosen.scores.skilled}
    parity = {"run": case.runs.loc[usable, "run"], "observed": y, "mean": chosen.mean, "std": chosen.std}
    return summary | {"scheme": scheme, "compared": compared}, {"held_out": parity, "compared": drawn}, model


def _test(section: ModelSection, x: pd.DataFrame, y: Floats, stages: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """With a validation design: fit on the main design alone, and score on both."""
    sets = {"train": stages == "design", "test": stages == "validation"}
    if sets["train"].sum() < FEWEST_DESIGNS or not sets["test"].any():
        return {}, {}
    model = section.build().fit(x[sets["train"]], y[sets["train"]])
    scores, figures = {}, {"tuning": _tuning(model)}
    for key, rows in sets.items():
        mean, std = model.predict(x[rows], return_std=True)
        scores[key], figures[key] = Scores.of(y[rows], mean, std), {"observed": y[rows], "mean": mean}
    return scores, figures


def _tuning(model: Any) -> Any:
    return getattr(model.predictors_[0], "tuning", None)
