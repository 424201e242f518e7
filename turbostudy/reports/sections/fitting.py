"""Figures of how a model was fitted: the inputs screened, the search for its options, and its learned metric."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.reports.blocks import Block, Figure
from turbostudy.reports.figures import BLUE, COLOURS, GREY, RED, axes, bars, line, literal, points


def fitting_figures(found: dict[str, Any]) -> list[Block]:
    model, figures = found["model"], list[Block]()
    if "screening" in found:
        figures.append(_screening(model, found["screening"]))
    if "tuning" in found:
        figures += (_history if "tpe" in found["tuning"]["stages"] else _grids)(model, found["tuning"])
    if "metric" in found:
        figures.append(_metric(model, found["metric"]))
    return figures


def _screening(model: str, screening: dict[str, Any]) -> Figure:
    effects = pd.DataFrame(screening).sort_values("mu_star")
    parts = [("Dropped", effects[~effects["kept"]], GREY), ("Kept", effects[effects["kept"]], BLUE)]
    data = [bars(legend, rows["names"].tolist(), rows["mu_star"], colour) for legend, rows, colour in parts]
    share = effects.loc[effects["kept"], "mu_star"].sum() / (effects["mu_star"].sum() or 1)
    caption = f"Morris effects on a Kriging fit. The inputs kept make {share:.0%} of their sum."
    return Figure(f"{model}: screening", data, axes("μ*", "", yaxis={"type": "category", "dtick": 1}), caption)


def _metric(model: str, metric: dict[str, Any]) -> Figure:
    labels = list(map(literal, metric["features"]))
    heatmap = {"type": "heatmap", "x": labels, "y": list(range(1, len(labels) + 1)), "z": metric["matrix"]}
    heatmap |= {"colorscale": "RdBu", "zmid": 0, "colorbar": {"thickness": 12}}
    layout = axes("", "Learned axis", xaxis={"type": "category"}, yaxis={"autorange": "reversed", "dtick": 1})
    caption = "The matrix A that mixes the scaled inputs before distances are taken. It starts as the identity."
    return Figure(f"{model}: learned metric", [heatmap], layout, caption)


def _history(model: str, tuning: dict[str, Any]) -> list[Block]:
    """A TPE search: its error trial by trial, and where it looked."""
    errors, values = np.array(tuning["errors"]), np.array(tuning["values"])
    trials, best = np.arange(1, len(errors) + 1), int(errors.argmin())
    progress = [
        points("Trial", trials, errors, BLUE),
        line("Best so far", trials, np.minimum.accumulate(errors), RED, shape="hv"),
    ]
    places = [
        points(name, trials, each, colour) for name, each, colour in zip(tuning["names"], values.T, cycle(COLOURS))
    ]
    chosen = ", ".join(f"{name} = {value:.4g}" for name, value in zip(tuning["names"], values[best], strict=True))
    logarithmic = {"type": "log"}
    return [
        Figure(
            f"{model}: TPE search",
            progress,
            axes("Trial", "Cross-validated RMSE", yaxis=logarithmic),
            f"The least error is in trial {best + 1}.",
        ),
        Figure(f"{model}: values tried", places, axes("Trial", "Value", yaxis=logarithmic), f"It chose {chosen}."),
    ]


def _grids(model: str, tuning: dict[str, Any]) -> list[Block]:
    """Each stage of a grid search: a contour map over two parameters, or a curve over one."""
    names = tuning["names"]
    trials = pd.DataFrame(np.log2(tuning["values"]), columns=names).assign(
        error=tuning["errors"], stage=tuning["stages"]
    )
    figures: list[Block] = []
    for stage, rows in trials.groupby("stage", sort=False):
        best = rows.loc[[rows["error"].idxmin()]]
        caption = "Cross-validated RMSE; the least is at " + ", ".join(
            f"{name} = {2 ** best[name].item():.4g}" for name in names
        )
        varied = [name for name in names if rows[name].nunique() > 1][:2] or names[:1]
        if len(varied) == 1:
            curve = rows.groupby(varied[0])["error"].min()
            data, layout = [line("RMSE", curve.index.tolist(), curve, BLUE)], axes(f"log₂ {varied[0]}", "RMSE")
        else:
            grid = rows.pivot_table("error", varied[0], varied[1], aggfunc="min")
            contour = {
                "type": "contour",
                "x": grid.columns.tolist(),
                "y": grid.index.tolist(),
                "z": grid.to_numpy(),
            }
            contour |= {
                "colorscale": "Viridis",
                "colorbar": {"thickness": 12},
                "line": {"width": 0.4},
                "ncontours": 14,
            }
            data = [contour, points("Best", best[varied[1]], best[varied[0]], RED, symbol="star", size=14)]
            spans = {
                f"{axis}axis": {"range": [rows[name].min(), rows[name].max()]}
                for axis, name in zip("yx", varied, strict=True)
            }
            layout = axes(f"log₂ {varied[1]}", f"log₂ {varied[0]}", showlegend=False, **spans)
        figures.append(Figure(f"{model}: {stage} grid search", data, layout, caption + "."))
    return figures
