"""Blocks and sections from plain data: pictures, data frames and sentences."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from turbostudy.pictures import Picture
from turbostudy.reports.blocks import Block, Figure, Section, Table, Text
from turbostudy.reports.figures import COLOURS, GREEN, GREY, RED, axes, line, literal, points
from turbostudy.studies.results import plain

_FIXED_COLOURS = {
    "Baseline": GREEN,
    "Recommended": RED,
    "Measured": "#000000",
    "Test": "#000000",
    "Stall limit": "#000000",
}


def section(title: str, *parts: str | Block | Iterable[Picture]) -> Section:
    """Of paragraphs, blocks and lists of pictures, in order."""
    blocks: list[Block] = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(Text(part))
        else:
            blocks += map(draw, part) if isinstance(part, Iterable) else [part]
    return Section(title, blocks)


def frame_table(frame: pd.DataFrame, corner: str, caption: str) -> Table:
    """With its index as the first column, under `corner`."""
    return Table([corner, *map(str, frame.columns)], list(frame.itertuples(name=None)), caption)


def draw(picture: Picture | dict[str, Any]) -> Figure:
    """A `Picture`, as it is or as it was stored."""
    stored = plain(picture)
    colours: dict[str, str] = {}
    data = []
    if field := stored.get("field"):
        data.append(
            {"type": "contour", "x": field["x"], "y": field["y"], "z": field["values"], "name": ""}
            | {"colorscale": "Viridis", "ncontours": 20, "line": {"width": 0}, "colorbar": {"thickness": 12}}
        )
    for series in stored["series"]:
        name, x, y, style = (series[key] for key in ("name", "x", "y", "style"))
        first = name not in colours
        if style in ("outline", "edge"):
            colour, width = (GREY, 1) if style == "outline" else ("#000000", 1.5)
            data.append(line(name, x, y, colour, width=width) | {"showlegend": False})
            continue
        colour = colours.setdefault(name, _FIXED_COLOURS.get(name, COLOURS[len(colours) % len(COLOURS)]))
        if style == "bars":
            trace = {
                "type": "bar",
                "name": literal(name),
                "x": list(map(literal, x)),
                "y": y,
                "marker": {"color": colour},
            }
        elif style == "points":
            trace = points(name, x, y, colour)
        else:
            trace = line(name, x, y, colour, dash="dash" if style == "dashed" or name == "Baseline" else "solid")
        data.append(trace | {"showlegend": first, "legendgroup": trace["name"]})
    scale = {"scaleanchor": "x"} if stored["to_scale"] else {}
    layout = axes(stored["x_label"], stored["y_label"], yaxis=scale, barmode="relative")
    return Figure(stored["title"], data, layout, stored["caption"], wide=bool(field))
