"""Where the runs are, and where they failed."""

from itertools import combinations
from typing import Any

import pandas as pd

from turbostudy.errors import listing
from turbostudy.reports.blocks import Block, Figure, Heading, Section, Table, Text
from turbostudy.reports.figures import BLUE, GREEN, GREY, RED, axes, literal, points
from turbostudy.reports.selection import drawn_runs, leading_variables
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_VARIABLES = 4
_MOST_POINTS = 2000
_MOST_CAUSES = 50
_STAGES = {
    "design": ("Design", BLUE),
    "table": ("Runs", BLUE),
    "validation": ("Test", GREEN),
    "optimize": ("Optimiser", GREY),
}


def build(result: Result) -> Section:
    runs, blocks = drawn_runs(result, _MOST_POINTS), list[Block]()
    suspects = result.summary.get("failures", {}).get("variables", [])[:2]
    names = list(dict.fromkeys([*suspects, *leading_variables(result, _MOST_VARIABLES)]))[:_MOST_VARIABLES]
    if len(names) < len(result.summary["variables"]):
        blocks.append(
            Text(f"The {len(names)} variables that matter most, in pairs. Models are least sure in the gaps.")
        )
    blocks += [_pair(result, runs, x, y) for x, y in list(combinations(names, 2)) or [("run", names[0])]]
    if len(failed := result.runs[result.runs["status"] == "failed"]):
        causes = sorted(
            ((cause, len(ids), listing(ids)) for cause, ids in failed.groupby("cause")["run"]), key=lambda row: -row[1]
        )
        blocks += [
            Heading("Failed runs"),
            Table(["Cause", "Count", "Runs"], causes[:_MOST_CAUSES], "No model uses a failed run."),
        ]
    return Section("Coverage and failures" if len(failed) else "Coverage", blocks)


def _pair(result: Result, runs: pd.DataFrame, x: str, y: str) -> Figure:
    failed = runs["status"] == "failed"
    groups: list[tuple[str, str, pd.DataFrame, dict[str, Any]]] = []
    for stage, rows in runs[~failed].groupby("run stage", sort=False):
        name, colour = _STAGES.get(stage, (stage.capitalize(), "#000000"))
        groups.append((name, colour, rows, {"opacity": 0.8}))
    groups += [("Failed", RED, runs[failed], {"symbol": "x", "size": 9})] * bool(failed.any())
    choices = [name for name in (x, y) if "choices" in result.summary["variables"].get(name, {})]
    data = []
    for name, colour, rows, marker in groups:
        across, up = (rows[each].map(literal) if each in choices else rows[each] for each in (x, y))
        data.append(points(name, across, up, colour, runs=rows["run"], **marker))
    kinds = {f"{axis}axis": {"type": "category"} for axis, name in (("x", x), ("y", y)) if name in choices}
    return Figure(
        f"{y} against {x}", data, axes("Run" if x == "run" else label(result, x), label(result, y), height=290, **kinds)
    )
