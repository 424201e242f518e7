"""The evaluator's own pictures."""

from typing import Any

from turbostudy.reports.blocks import Figure, Section
from turbostudy.reports.figures import COLOURS, GREEN, GREY, RED, axes, line, points
from turbostudy.studies.results import Result

_FIXED_COLOURS = {"Baseline": GREEN, "Recommended": RED, "Measured": "#000000"}


def build(result: Result) -> Section:
    return Section("Geometry and performance", [draw(picture) for picture in result.details.get("pictures", [])])


def draw(picture: dict[str, Any]) -> Figure:
    """A stored `Picture` as a figure."""
    colours: dict[str, str] = {}
    data = []
    for series in picture["series"]:
        name, x, y, style = (series[key] for key in ("name", "x", "y", "style"))
        first = name not in colours
        if style == "outline":
            trace = line(name, x, y, GREY, width=1) | {"showlegend": False}
        else:
            colour = colours.setdefault(name, _FIXED_COLOURS.get(name, COLOURS[len(colours) % len(COLOURS)]))
            dash = "dash" if style == "dashed" or name == "Baseline" else "solid"
            trace = points(name, x, y, colour) if style == "points" else line(name, x, y, colour, dash=dash)
            trace |= {"showlegend": first, "legendgroup": trace["name"]}
        data.append(trace)
    layout = axes(picture["x_label"], picture["y_label"], yaxis={"scaleanchor": "x"} if picture["to_scale"] else {})
    return Figure(picture["title"], data, layout, picture["caption"])
