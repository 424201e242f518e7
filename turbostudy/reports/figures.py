"""The parts of plotly figures, as plain dicts, in one style."""

from html import escape
from typing import Any

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN = COLOURS[:3]
GREY = "#9AA3AD"


def literal(text: Any) -> str:
    """Text that plotly will not take for markup."""
    return escape(str(text), quote=False)


def axes(x_label: str, y_label: str, **more: Any) -> dict[str, Any]:
    """A layout. `xaxis` and `yaxis` in `more` add to those axes."""
    layout = {"xaxis": {"title": {"text": literal(x_label)}}, "yaxis": {"title": {"text": literal(y_label)}}}
    return more | {key: axis | more.get(key, {}) for key, axis in layout.items()}


def points(name: str, x: Any, y: Any, colour: str, *, runs: Any = None, **marker: Any) -> dict[str, Any]:
    trace = {"type": "scatter", "mode": "markers", "name": literal(name), "x": x, "y": y}
    trace["marker"] = {"color": colour, "size": 7 if len(x) < 300 else 4} | marker
    if runs is not None:
        trace |= {"customdata": runs, "hovertemplate": "run %{customdata}<br>%{x}, %{y}<extra></extra>"}
    return trace


def line(name: str, x: Any, y: Any, colour: str, **style: Any) -> dict[str, Any]:
    trace = {"type": "scatter", "mode": "lines", "name": literal(name), "x": x, "y": y}
    return trace | {"line": {"color": colour, "width": 2} | style}


def bars(name: str, labels: list[str], values: Any, colour: str, margins: Any = None) -> dict[str, Any]:
    trace = {
        "type": "bar",
        "orientation": "h",
        "name": literal(name),
        "y": list(map(literal, labels)),
        "x": values,
    }
    trace["marker"] = {"color": colour}
    return (
        trace
        if margins is None
        else trace | {"error_x": {"array": margins, "thickness": 1, "width": 2, "color": "#333"}}
    )
