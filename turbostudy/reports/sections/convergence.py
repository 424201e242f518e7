"""The trade-off between objectives, and how it was reached."""

from itertools import combinations
from typing import Any

from turbostudy.reports.blocks import Block, Figure, Section, Table
from turbostudy.reports.figures import BLUE, GREEN, GREY, RED, axes, line, points
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_ROWS = 30


def build(result: Result) -> Section:
    found = result.summary.get("optimization")
    if found is None or not result.summary["runs"]["ok"]:
        return Section("Optimisation")
    objectives = found["maximize"] + found["minimize"]
    blocks: list[Block] = []
    for x, y in combinations(objectives, 2):
        senses = ["higher is better" if name in found["maximize"] else "lower is better" for name in (x, y)]
        layout = axes(f"{label(result, x)}, {senses[0]}", f"{label(result, y)}, {senses[1]}")
        blocks.append(Figure("The trade-off", _scatter(result, x, y), layout, "Every point is a run."))
    blocks.append(_progress(result, objectives))
    if len(front := result.front) > 1:
        names = [*objectives, *(name for name in result.summary["variables"] if name not in objectives)]
        rows = front[["run", *names]].astype(object).to_numpy().tolist()[:_MOST_ROWS]
        caption = f"{len(rows)} of the {len(front)} runs on the front; front.csv holds them all."
        blocks.append(Table(["Run", *(label(result, name) for name in names)], rows, caption))
    return Section("Optimisation", blocks)


def _scatter(result: Result, x: str, y: str) -> list[dict[str, Any]]:
    runs, found = result.runs[result.runs["status"] == "ok"], result.summary["optimization"]
    feasible, on_front = runs["run"].isin(result.details["feasible"]), runs["run"].isin(found["front"])
    groups: list[tuple[str, Any, str, dict[str, Any]]] = [
        ("Breaks a limit", ~feasible, GREY, {"symbol": "x-thin-open"}),
        ("Other runs", feasible & ~on_front, GREY, {}),
        ("Front", on_front, BLUE, {"size": 9}),
        ("Baseline", runs["run"] == result.summary.get("baseline"), GREEN, {"symbol": "square", "size": 11}),
        ("Recommended", runs["run"] == found["recommended"], RED, {"symbol": "star", "size": 16}),
    ]
    return [
        points(name, runs.loc[rows, x], runs.loc[rows, y], colour, runs=runs.loc[rows, "run"], **marker)
        for name, rows, colour, marker in groups
        if rows.any()
    ]


def _progress(result: Result, objectives: list[str]) -> Figure:
    steps = result.details["progress"]
    ids = [step["run"] for step in steps] + [result.runs["run"].max()] * bool(steps)
    values = [step["value"] for step in steps + steps[-1:]]
    if len(objectives) == 1:
        data = [line("Best so far", ids, values, BLUE, shape="hv"), *_scatter(result, "run", objectives[0])]
        return Figure("Progress", data, axes("Run", label(result, objectives[0])))
    caption = "The volume that the front dominates, against one fixed reference point. A flat end means little is left."
    layout = axes("Run", "Hypervolume, share of the final", showlegend=False)
    return Figure("Progress", [line("Hypervolume", ids, values, BLUE, shape="hv")], layout, caption)
