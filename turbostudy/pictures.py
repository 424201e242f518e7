"""Pictures as plain data: physics describes them, results store them, and the report draws them."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Series:
    """One curve. NaN lifts the pen. Series with the same name share a colour and a legend entry."""

    name: str
    x: Any
    y: Any
    style: Literal["line", "dashed", "points", "outline"] = "line"  # an outline is grey context


@dataclass(frozen=True)
class Picture:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    caption: str = ""
    to_scale: bool = False  # equal axes, for geometry
