"""How the best design or the front improved from run to run."""

from turbostudy.reports.blocks import Figure, Section
from turbostudy.reports.figures import BLUE, GREY, axes, line, points
from turbostudy.reports.selection import drawn_runs
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_POINTS = 2000


def build(result: Result) -> Section:
    steps = result.details.get("progress")
    if not steps:
        return Section("Convergence")
    found = result.summary["optimization"]
    objectives = found["maximize"] + found["minimize"]
    ids = [*(step["run"] for step in steps), result.runs["run"].max()]
    curve = line("Best feasible so far", ids, [step["value"] for step in steps + steps[-1:]], BLUE, shape="hv")
    if len(objectives) == 1:
        runs = drawn_runs(result, _MOST_POINTS)
        data = [points("Runs", runs["run"], runs[objectives[0]], GREY, runs=runs["run"]), curve]
        figure = Figure("The objective", data, axes("Run", label(result, objectives[0])))
    else:
        caption = "The volume that the front dominates, against one fixed reference point."
        figure = Figure(
            "Hypervolume", [curve], axes("Run", "Share of the final hypervolume", showlegend=False), caption
        )
    proposed = result.runs.loc[[stage == "optimize" for stage in result.details["stages"]], "run"]
    if len(proposed):
        start = {
            "type": "line",
            "x0": proposed.min() - 0.5,
            "x1": proposed.min() - 0.5,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
        }
        words = {
            "text": " optimisation",
            "textposition": "start",
            "textangle": 0,
            "xanchor": "left",
            "yanchor": "bottom",
        }
        figure.layout["shapes"] = [start | {"line": {"color": GREY, "width": 1, "dash": "dot"}, "label": words}]
    return Section("Convergence", [figure])
