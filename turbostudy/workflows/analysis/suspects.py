"""Results that the solver, not the design, is to blame for: diverged values, and jumps between batches."""

from typing import Any

import numpy as np

from turbostudy.errors import listing
from turbostudy.surrogates.batches import find_jump
from turbostudy.surrogates.divergence import find_diverged
from turbostudy.surrogates.validation import HeldOut
from turbostudy.workflows.analysis.case import Case, Findings


def set_aside_diverged(case: Case, findings: Findings) -> dict[str, list[dict[str, Any]]]:
    """Blank each diverged value in `case.runs`, keeping it in the run's cause. Returns them by response."""
    runs, names = case.runs, [name for name in case.responses if name in (*case.modelled, *case.goal.names)]
    rows = runs.index[runs[names].notna().any(axis=1)]
    if not case.surrogate.set_aside or not len(rows):
        return {}
    found = {}
    for name, marks in zip(
        names, find_diverged(runs.loc[rows, case.space.names], runs.loc[rows, names]).T, strict=True
    ):
        if not marks.any():
            continue
        diverged = runs.loc[rows[marks]]
        found[name] = [{"run": run, "value": value} for run, value in zip(diverged["run"], diverged[name], strict=True)]
        runs.loc[diverged.index, name] = np.nan
        runs.loc[diverged.index, "cause"] = [
            f"{cause}{'; ' if cause else ''}{name} = {value!r} is set aside as diverged"
            for cause, value in zip(diverged["cause"].fillna(""), diverged[name].tolist(), strict=True)
        ]
        values = listing(f"{each['value']:.4g} in run {each['run']}" for each in found[name])
        findings.summary["notes"].append(
            f"Set aside as diverged, and kept out of the models and the ranking of runs: {name} = {values}. "
            f"The other runs give {runs[name].min():.4g} to {runs[name].max():.4g}."
        )
    return found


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
