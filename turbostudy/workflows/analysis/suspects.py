"""Results that the solver, not the design, is to blame for: diverged values, and jumps between batches."""

from typing import Any

import numpy as np
import pandas as pd

from turbostudy.errors import listing
from turbostudy.surrogates.batches import find_jump
from turbostudy.surrogates.divergence import find_diverged
from turbostudy.surrogates.validation import HeldOut
from turbostudy.workflows.analysis.case import Case, Findings

_MOST_WITNESSES = 50


def set_aside_diverged(case: Case, findings: Findings) -> dict[str, list[dict[str, Any]]]:
    """Blank each diverged value in `case.runs`, keeping it in the run's cause. Returns them by response."""
    runs, names = case.runs, [name for name in case.responses if name in (*case.modelled, *case.goal.names)]
    rows = runs.index[runs[names].notna().any(axis=1)]
    if not case.surrogate.set_aside or not len(rows):
        return {}
    found, parts = {}, []
    for name, marks in _diverged(case, rows, names).items():
        if not marks.any():
            continue
        diverged = runs.loc[rows[marks.to_numpy()]]
        found[name] = [{"run": run, "value": value} for run, value in zip(diverged["run"], diverged[name], strict=True)]
        runs.loc[diverged.index, name] = np.nan
        runs.loc[diverged.index, "cause"] = [
            f"{cause}{'; ' if cause else ''}{name} = {value!r} is set aside as diverged"
            for cause, value in zip(diverged["cause"].fillna(""), diverged[name].tolist(), strict=True)
        ]
        values = listing(f"{each['value']:.4g} in run {each['run']}" for each in found[name])
        parts.append(f"{name} = {values} (the others give {runs[name].min():.4g} to {runs[name].max():.4g})")
    if parts:
        findings.summary["notes"].append(
            f"Set aside as diverged, and kept out of the models and the ranking of runs: {'; '.join(parts)}."
            + (" If they are real, write set_aside = false under [surrogate]." if case.witnesses is None else "")
        )
    return found


def _diverged(case: Case, rows: pd.Index, names: list[str]) -> pd.DataFrame:
    """True for each diverged value among these rows and responses, and for what is derived from it."""
    values = case.runs.loc[rows, names]
    if case.witnesses is not None:
        values = pd.concat([values, case.witnesses.loc[rows].iloc[:, :_MOST_WITNESSES]], axis=1)
    marks = find_diverged(case.runs.loc[rows, case.space.names], values)
    diverged = pd.DataFrame(marks[:, : len(names)], columns=names)
    # A run that the user added checks a prediction, so a surprise there is its very finding.
    added = pd.Series(case.stages, index=case.runs.index)[rows].eq("added").to_numpy()
    diverged &= ~(added[:, None] & (values[names].abs() < 3 * values[names].abs().median()).to_numpy())
    for name, formula in case.derived.items():
        if name in names:
            diverged[name] |= diverged.filter(formula.names).any(axis=1)
    return diverged


def note_jump(case: Case, findings: Findings, name: str, held_out: HeldOut) -> dict[str, Any]:
    """Point out a step in a response between batches of runs. Returns what the response's summary gains."""
    known = case.runs[name].notna().to_numpy()
    runs, groups = case.runs[known], None if case.groups is None else case.groups[known]
    jump = find_jump(runs[case.space.names], held_out.observed, held_out.observed - held_out.mean, groups)
    if jump is None:
        return {}
    ids = runs["run"].to_numpy()[jump.batch].tolist()
    batch = f"runs {ids[0]} to {ids[-1]}" if groups is None or jump.group is None else f"{groups.name} {jump.group}"
    findings.summary["notes"].append(
        f"{name} jumps between batches: for the same designs it is typically {jump.inside:.4g} in {batch} and "
        f"{jump.outside:.4g} in the rest. Check whether the set-up changed, and if so analyse them apart."
    )
    return {"jump": {"batch": batch, "inside": jump.inside, "outside": jump.outside}}
