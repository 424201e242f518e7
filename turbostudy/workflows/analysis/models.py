"""Fitting, comparing and scoring the surrogates of each response."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from turbostudy import progress
from turbostudy.errors import InputError
from turbostudy.studies.sections.surrogate import ModelSection
from turbostudy.surrogates.base import record_of
from turbostudy.surrogates.validation import HeldOut, Scores, choose, cross_validate
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.suspects import note_jump, set_aside_diverged

FEWEST_DESIGNS = 5
_CHEAP_STUDY_RUNS, _CHEAP_SAMPLE = 5000, 300
_MOST_MODELLED = 50_000


def fit_models(case: Case, findings: Findings) -> None:
    """Also blanks diverged values in `case.runs`, so that no later step ranks or recommends them."""
    summary = findings.summary["surrogates"] = {}
    details = findings.details["surrogates"] = {}
    set_aside = set_aside_diverged(case, findings)
    case = _sampled(case, findings)
    reasons = {name: _unfit(case, name) for name in case.modelled}
    fits = [_Fits(case, section, [name for name in reasons if not reasons[name]]) for section in case.surrogate.model]
    with progress.task("Fitting surrogates", len(case.modelled)) as advance:
        for name, reason in reasons.items():
            try:
                if reason:
                    raise InputError(reason)
                summary[name], details[name], findings.models[name] = _compare(case, findings, name, fits)
            except InputError as error:  # the runs are paid for, so the rest of the report goes on
                summary[name] = {"r2": None, "skilled": False, "withheld": str(error)}
            if name in set_aside:
                summary[name]["set_aside"] = set_aside[name]
            advance(1)


def _sampled(case: Case, findings: Findings) -> Case:
    """Models gain little from further runs than these, and a cheap study would wait far longer for them than it ran."""
    cheap = case.cheap and len(case.runs) > _CHEAP_STUDY_RUNS
    count = _CHEAP_SAMPLE if cheap else _MOST_MODELLED
    if len(case.runs) <= count or "model" in case.surrogate.model_fields_set:
        return case
    rows = np.sort(case.rng().choice(len(case.runs), count, replace=False))
    findings.summary["notes"].append(f"The models are fitted and scored on {count:,} of the runs, taken at random.")
    groups = None if case.groups is None else case.groups.iloc[rows]
    stages = [case.stages[row] for row in rows]
    return replace(case, runs=case.runs.iloc[rows], stages=stages, groups=groups, baseline=None)


def _unfit(case: Case, name: str) -> str | None:
    """Why a response can have no model."""
    runs = case.runs.dropna(subset=name)
    if (designs := len(runs[case.space.names].drop_duplicates())) < FEWEST_DESIGNS:
        return f"a model needs results for at least {FEWEST_DESIGNS} designs, and there are {designs}"
    if np.ptp(runs[name]) <= 1e-13 * runs[name].abs().max():
        return f"it is constant, at {runs[name].iloc[0]:g}"
    return None


class _Fits:
    """One kind of model for each response. A kind that fits its responses together does each fit once for all."""

    def __init__(self, case: Case, section: ModelSection, names: list[str]) -> None:
        self.case, self.section, self.names = case, section, names
        self.joint = section.build().joint
        self._done: dict[tuple[str, ...], Any] = {}

    def held_out(self, name: str) -> HeldOut:
        folds, seed = self.case.surrogate.folds, self.case.seed
        return self._once("held out", name, lambda *data, **more: cross_validate(*data, folds=folds, seed=seed, **more))

    def model(self, name: str, stage: str = "") -> Any:
        """Fitted on all runs, or on those of one stage."""
        return self._once(stage, name, lambda model, *data, **more: model.fit(*data, **more), stage)

    def _once(self, purpose: str, name: str, work: Callable[..., Any], stage: str = "") -> Any:
        case, names = self.case, self.names if self.joint else [name]
        if (key := (purpose, *names)) not in self._done:
            rows = case.runs[names].notna().any(axis=1).to_numpy()
            rows = rows & (np.asarray(case.stages) == stage) if stage else rows
            x, y = case.runs.loc[rows, case.space.names], case.runs.loc[rows, names].to_numpy(float)
            groups = None if case.groups is None else case.groups[rows].to_numpy()
            model = self.section.build()
            if "set_aside" in model.get_params():
                model.set_params(set_aside=False)  # that is settled already, and listed
            self._done[key] = work(model, x, y, groups=groups, **self.section.fit_options(names))
        return self._done[key].only(names.index(name))


def _compare(case: Case, findings: Findings, name: str, kinds: list[_Fits]) -> tuple[dict, dict, Any]:
    """A response's summary, its details and its best model. A kind that cannot be fitted leaves the others."""
    runs, held_out, refusals = case.runs.dropna(subset=name), {}, {}
    for fits in kinds:
        try:
            held_out[fits] = fits.held_out(name)
        except InputError as error:
            refusals[fits.section.label] = error
    if not held_out:
        raise next(iter(refusals.values()))
    findings.summary["notes"] += [f"{label} was not fitted to {name}: {why}." for label, why in refusals.items()]
    best, chosen = choose(list(held_out.values()))
    winner, compared, drawn = list(held_out)[best], [], []
    for fits, predictions in held_out.items():
        scores, figures, model = _test(case, name, fits)
        compared.append({"model": fits.section.label, "held_out": predictions.scores} | scores)
        drawn.append({"model": fits.section.label} | figures | _records(model))
    scheme = f"{len(np.unique(chosen.folds))}-fold cross-validation"
    scheme += "" if case.groups is None else f" with each {case.groups.name} held out whole"
    scheme += ", repeated designs kept together" if runs.duplicated(case.space.names).any() else ""
    summary = {"model": winner.section.label, **asdict(chosen.scores), "skilled": chosen.scores.skilled}
    summary |= {"scheme": scheme, "compared": compared} | note_jump(case, findings, name, chosen)
    parity = {"run": runs["run"], "observed": chosen.observed, "mean": chosen.mean, "std": chosen.std}
    return summary, {"held_out": parity, "compared": drawn}, winner.model(name)


def _test(case: Case, name: str, fits: _Fits) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """Scores, figures and the model behind them. With a validation design, it is fitted on the main design alone."""
    known, stages = case.runs[name].notna().to_numpy(), np.asarray(case.stages)
    sets = {"train": known & (stages == "design"), "test": known & (stages == "validation")}
    if sets["train"].sum() < FEWEST_DESIGNS or not sets["test"].any():
        return {}, {}, fits.model(name)
    model, scores, figures = fits.model(name, "design"), {}, {}
    for key, rows in sets.items():
        observed = case.runs.loc[rows, name].to_numpy(float)
        mean, std = model.predict(case.runs.loc[rows, case.space.names], return_std=True)
        scores[key], figures[key] = Scores.of(observed, mean, std), {"observed": observed, "mean": mean}
    return scores, figures, model


def _records(model: Any) -> dict[str, Any]:
    """What the fit kept for the report."""
    found = {key: record_of(model.predictors_[0], key) for key in ("tuning", "screening", "metric")}
    if found["metric"] is not None:
        encoder = model.encoder_ if found["screening"] is None else model.encoder_.only(found["screening"].kept)
        found["metric"] = {"features": encoder.labels, "matrix": found["metric"]}
    return {key: value for key, value in found.items() if value is not None}
