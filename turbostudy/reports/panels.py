"""Small multiples: one response against each of several variables."""

from typing import Any

from turbostudy.reports.blocks import Figure
from turbostudy.reports.figures import axes
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_A_ROW = 4  # panels, where they do not all fit one row
_GAP = 0.3  # of a row's height, for the labels of the axis below it


def panels(result: Result, title: str, traces: dict[str, list[dict[str, Any]]], y_label: str, caption: str) -> Figure:
    """A panel a variable, in rows, all on one scale of the response."""
    rows = -(-len(traces) // (_A_ROW if len(traces) > 6 else 6))
    columns = -(-len(traces) // rows)
    data = []
    layout: dict[str, Any] = {"showlegend": False, "height": 40 + 220 * rows}
    for index, (variable, own) in enumerate(traces.items()):
        row, column = divmod(index, columns)
        number = str(index + 1) if index else ""
        data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in own]
        across = {"domain": [(column + 0.04) / columns, (column + 0.96) / columns], "anchor": f"y{number}"}
        across |= {"type": "category"} if isinstance(own[-1]["x"][0], str) else {}
        up: dict[str, Any] = {"domain": [(rows - row - 1) / (rows - _GAP), (rows - row - _GAP) / (rows - _GAP)]}
        up |= {"anchor": f"x{number}", "showticklabels": not column} | ({"matches": "y"} if index else {})
        pair = axes(label(result, variable), "" if column else y_label, xaxis=across, yaxis=up)
        layout |= {f"{key}{number}": axis for key, axis in pair.items()}
    return Figure(title, data, layout, caption, wide=True)
