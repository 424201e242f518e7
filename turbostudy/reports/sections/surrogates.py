"""How good the models are: held-out scores, parity, the comparison and the tuning."""

from typing import Any

import numpy as np
import pandas as pd

from turbostudy.reports.blocks import Block, Figure, Heading, Section, Table, Text
from turbostudy.reports.figures import BLUE, GREY, RED, axes, line, points
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_SETS = {"train": "Design runs", "test": "Test runs"}


def build(result: Result) -> Section:
    blocks: list[Block] = []
    for name, details in result.details["surrogates"].items():
        found, held, axis = result.summary["surrogates"][name], details["held_out"], label(result, name)
        blocks += [
            Heading(name),
            Text(
                f"The model is {found['model']}. In {found['scheme']}, it has R² {found['r2']:.3f} over "
                f"{found['rows']:,} runs, and its 95 % intervals hold {found['coverage']:.0%} of them."
            ),
            _comparison(found["compared"]),
            _parity(
                "Held-out predictions",
                [points("Held out", held["observed"], held["mean"], BLUE, runs=held["run"])],
                axis,
            ),
        ]
        for model in details["compared"]:
            if "test" in model:
                sets = zip(_SETS.items(), (BLUE, RED), strict=True)
                data = [
                    points(legend, model[key]["observed"], model[key]["mean"], colour) for (key, legend), colour in sets
                ]
                blocks.append(_parity(f"{model['model']}, fitted on the design runs", data, axis))
        for model in details["compared"]:
            blocks += _tuning(model["model"], model["tuning"]) if model.get("tuning") else []
    return Section("Surrogate models", blocks)


def _comparison(models: list[dict[str, Any]]) -> Table:
    columns = [("held_out", key, f"Held-out {name}") for key, name in (("r2", "R²"), ("rmse", "RMSE"), ("mae", "MAE"))]
    caption = "Scaling and tuning are repeated inside every fold."
    if "test" in models[0]:
        columns += [(part, key, f"{name} {key.upper()}") for part, name in _SETS.items() for key in ("rmse", "r")]
        caption += " The last four columns are for a fit on the design runs alone; only the test runs are new to it."
    rows = [[model["model"], *(model[part][key] for part, key, _ in columns)] for model in models]
    return Table(["Model", *(title for _, _, title in columns)], rows, caption)


def _parity(title: str, data: list[dict[str, Any]], axis: str) -> Figure:
    values = np.concatenate([trace["x"] for trace in data])
    ends = [values.min(), values.max()]
    diagonal = line("Exact", ends, ends, GREY, width=1) | {"showlegend": False}
    return Figure(title, [diagonal, *data], axes(f"{axis}, from the run", "Predicted"))


def _tuning(model: str, tuning: dict[str, Any]) -> list[Block]:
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
        if len(names) == 1:
            data, layout = (
                [line("RMSE", rows[names[0]], rows["error"], BLUE)],
                axes(f"log₂ {names[0]}", "RMSE"),
            )
        else:
            grid = rows.pivot_table("error", names[0], names[1])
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
            data = [contour, points("Best", best[names[1]], best[names[0]], RED, symbol="star", size=14)]
            spans = {
                f"{axis}axis": {"range": [rows[name].min(), rows[name].max()]}
                for axis, name in zip("yx", names, strict=True)
            }
            layout = axes(f"log₂ {names[1]}", f"log₂ {names[0]}", showlegend=False, **spans)
        figures.append(Figure(f"{model}: {stage} grid search", data, layout, caption + "."))
    return figures
