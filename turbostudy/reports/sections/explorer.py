"""Every run, in a scatter plot, parallel coordinates and a table that share one selection."""

import numpy as np

from turbostudy.reports.blocks import Section, Text, Widget
from turbostudy.reports.selection import drawn_runs, leading_responses, leading_variables
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_AXES = 12
_SENSES = {"maximize": "higher", "minimize": "lower"}


def build(result: Result) -> Section:
    summary, runs = result.summary, drawn_runs(result)
    found = summary.get("optimization", {})
    responses = leading_responses(result)
    ok = runs["status"] == "ok"
    roles = {
        "recommended": runs["run"] == found.get("recommended"),
        "baseline": runs["run"] == summary.get("baseline"),
        "front": runs["run"].isin(found.get("front", [])),
        "failed": runs["status"] == "failed",
        "pending": ~ok,
        "infeasible": ~runs["run"].isin(result.details.get("feasible", runs["run"])),
    }
    columns = [{"name": "run", "label": "Run", "values": runs["run"]}]
    columns += [{"name": "status", "label": "Status", "values": runs["status"]}]
    columns += [{"name": "run stage", "label": "Stage", "values": runs["run stage"]}] * (
        runs["run stage"].nunique() > 1
    )
    columns += [
        {"name": name, "label": label(result, name), "values": runs[name]}
        for name in (*responses, *summary["variables"])
    ]
    columns += [{"name": "cause", "label": "Cause of failure", "values": runs["cause"]}] * (not ok.all())
    on_axes = responses[: _MOST_AXES // 3]
    variables = leading_variables(result, _MOST_AXES - len(on_axes))
    objectives = [*found.get("maximize", []), *found.get("minimize", [])]
    pair = objectives if len(objectives) > 1 else [leading_variables(result, 1)[0], *objectives, *responses, "run"]
    data = {
        "columns": columns,
        "roles": np.select(list(roles.values()), list(roles), "other"),
        "front": roles["front"],
        "axes": [*variables, *on_axes],
        "pair": pair[:2],
        "senses": [[name, f"{word} is better"] for key, word in _SENSES.items() for name in found.get(key, [])],
    }
    text = "Every point is a run. Drag a box on the plot or along an axis to select runs, "
    text += "and click a run to follow it here and in the profiler."
    if len(runs) < len(result.runs):
        text += f" An even sample of {len(runs):,} runs is shown, with the front; runs.csv holds them all."
    return Section(
        "The front and the runs" if len(objectives) > 1 else "The runs", [Text(text), Widget("explorer", data)]
    )
