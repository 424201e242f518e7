"""Pictures as plain data: physics describes them, results store them, and the report draws them."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Series:
    """One curve. NaN lifts the pen. Series with the same name share a colour and a legend entry.

    An outline is grey context and an edge is black, neither in the legend. Bars are stacked, and their x are labels.
    """

    name: str
    x: Any
    y: Any
    style: Literal["line", "dashed", "points", "outline", "edge", "bars"] = "line"


@dataclass(frozen=True)
class Field:
    """Filled contours of `values` (len(y), len(x)), behind a picture's series. NaN is left blank."""

    x: Any
    y: Any
    values: Any


@dataclass(frozen=True)
class Picture:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    caption: str = ""
    to_scale: bool = False  # equal axes, for geometry
    field: Field | None = None
