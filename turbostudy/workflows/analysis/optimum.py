"""The front, the recommended run and the gain over the baseline, from real runs only."""

from typing import Any

import numpy as np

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
    rows = np.flatnonzero((case.runs["status"] == "ok") & case.space.holds(case.runs))
    runs = case.runs.iloc[rows]
    ids = runs["run"].to_numpy()
    baseline = None if case.baseline is None else goal.costs(case.runs)[case.baseline]
    best = goal.recommended(runs, baseline)
    found: dict[str, Any] = {
        **case.optimizer,
        "maximize": goal.maximize,
        "minimize": goal.minimize,
        "subject_to": list(dict.fromkeys(limit.text for limit in (*goal.limits, *case.space.limits))),
        "feasible": int(goal.feasible(runs).sum()),
        "front": ids[goal.front(runs)].tolist(),
        "recommended": None if best is None else ids[best],
    }
    if case.baseline is not None:
        row = case.runs.iloc[[case.baseline]]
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
    findings.details["feasible"] = ids[goal.feasible(runs)]
    findings.details["progress"] = [{"run": ids[position], "value": value} for position, value in goal.progress(runs)]
    return found, None if best is None else int(rows[best])
