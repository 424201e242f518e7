"""The front, the recommended run and the gain over the baseline, from real runs only."""

from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Mask
from turbostudy.optimize.front import hypervolume
from turbostudy.workflows.analysis.case import Case, Findings


def find_optimum(case: Case, findings: Findings) -> None:
    shown = {} if case.baseline is None else {"Baseline": case.baseline}
    if case.baseline is not None:
        findings.summary["baseline"] = int(case.runs["run"].iloc[case.baseline])
    if case.goal.objectives:
        findings.summary["optimization"], best = _optimum(case, findings)
        shown |= {} if best is None or best == case.baseline else {"Recommended": best}
    ok = np.flatnonzero(case.runs["status"] == "ok")
    shown = {name: row for name, row in shown.items() if row in ok}
    if case.draw is not None and len(ok):
        shown = shown or {f"Run {case.runs['run'].iloc[ok[0]]}": int(ok[0])}
        designs = case.runs[case.space.names].iloc[list(shown.values())].to_dict("records")
        findings.details["pictures"] = case.draw(dict(zip(shown, designs, strict=True)))


def _optimum(case: Case, findings: Findings) -> tuple[dict[str, Any], int | None]:
    goal = case.goal
    means, typical = _by_design(case)
    inside = (case.runs["status"] == "ok") & case.space.holds(case.runs)
    rows = np.flatnonzero(inside & typical)
    runs = means.iloc[rows]
    ids = runs["run"].to_numpy()
    feasible = means.loc[inside & goal.feasible(means), "run"].to_numpy()
    baseline = None if case.baseline is None else goal.costs(means)[case.baseline]
    best = goal.recommended(runs, baseline)
    found: dict[str, Any] = {
        **case.optimizer,
        "maximize": goal.maximize,
        "minimize": goal.minimize,
        "subject_to": list(dict.fromkeys(limit.text for limit in (*goal.limits, *case.space.limits))),
        "feasible": len(feasible),
        "front": ids[goal.front(runs)].tolist(),
        "recommended": None if best is None else ids[best],
    }
    if case.baseline is not None:
        row = means.iloc[[case.baseline]]
        found["baseline_feasible"] = bool(goal.feasible(row)[0] and case.space.shortfall(row)[0] == 0)
    if best is not None and baseline is not None and np.isfinite(baseline).all():
        pairs = zip(goal.objectives, baseline, goal.costs(runs)[best], strict=True)
        found["gain"] = {
            name: {"amount": old - new, "share": (old - new) / abs(old) if old else None} for name, old, new in pairs
        }
    if best is not None and len(goal.objectives) > 1:
        reference = goal.reference(runs)
        found["hypervolume"] = {
            "value": hypervolume(goal.costs(runs)[goal.front(runs)], reference),
            "reference": dict(zip(goal.objectives, reference * goal.signs, strict=True)),
        }
    if predicted := [name for name in goal.names if name in case.predicted]:
        found["predicted"] = predicted
        findings.summary["notes"].append(
            "Every design on the front was run, but these values are predicted by surrogates over the tolerances: "
            f"{', '.join(predicted)}."
        )
    if best is None and (closest := goal.closest(runs)) is not None:
        missed = zip(goal.limits, goal.shortfalls(runs)[closest], strict=True)
        found["closest"] = {
            "run": ids[closest],
            "shortfalls": {limit.text: gap for limit, gap in missed if gap > 0},
        }
    findings.details["feasible"] = feasible
    findings.details["progress"] = [{"run": ids[position], "value": value} for position, value in goal.progress(runs)]
    return found, None if best is None else int(rows[best])


def _by_design(case: Case) -> tuple[pd.DataFrame, Mask]:
    """The runs with each design's mean results, and which run of each design is nearest to that mean.

    Ranked one by one, the luckiest of a design's repeats would win.
    """
    runs, names = case.runs, [name for name in case.goal.names if name in case.responses]
    designs = runs.groupby(case.space.names, observed=True, dropna=False, sort=False).ngroup()
    if designs.is_unique:
        return runs, np.ones(len(runs), dtype=bool)
    means = runs[names].groupby(designs).transform("mean")
    distances = ((runs[names] - means) / runs[names].std().replace(0, 1).fillna(1)).pow(2).fillna(np.inf).sum(axis=1)
    distances[runs["status"] != "ok"] = np.inf
    if case.baseline is not None and np.isfinite(distances.iloc[case.baseline]):
        distances.iloc[case.baseline] = -1
    typical = runs.index.isin(distances.sort_values(kind="stable").groupby(designs).head(1).index)
    return runs.assign(**means.where(runs[names].notna())), typical
