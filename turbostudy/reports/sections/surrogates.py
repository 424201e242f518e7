"""How good the models are: held-out scores, parity, errors and the comparison."""

from typing import Any

import numpy as np

from turbostudy.reports.blocks import Block, Figure, Heading, Section, Table, Text
from turbostudy.reports.figures import BLUE, GREY, RED, axes, line, points
from turbostudy.reports.sections.fitting import fitting_figures
from turbostudy.reports.selection import objectives_first
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result
from turbostudy.surrogates.posterior import Z_95

_SCORES = {"r2": "R²", "r": "R", "rmse": "RMSE", "mae": "MAE", "coverage": "coverage"}
_SETS = {"train": "Design runs", "test": "Test runs"}


def build(result: Result) -> Section:
    blocks: list[Block] = []
    for name, details in objectives_first(result, result.details["surrogates"]):
        found, held, axis = result.summary["surrogates"][name], details["held_out"], label(result, name)
        blocks += [
            Heading(name),
            Text(
                f"The model is {found['model']}. In {found['scheme']}, it has R² {found['r2']:.3f} over "
                f"{found['rows']:,} runs, and its 95 % intervals hold {100 * found['coverage']:.0f} % of them."
            ),
            *([] if found["skilled"] else [Text("Nothing is ranked or suggested from it.", "It has no skill")]),
            _comparison(found["compared"]),
            *_set_aside(found.get("set_aside", [])),
            _parity(
                "Held-out predictions",
                [points("Held out", held["observed"], held["mean"], BLUE, runs=held["run"])],
                axis,
            ),
            _residuals(held, axis),
        ]
        for model in details["compared"]:
            if "test" in model:
                sets = zip(_SETS.items(), (BLUE, RED), strict=True)
                data = [
                    points(legend, model[key]["observed"], model[key]["mean"], colour) for (key, legend), colour in sets
                ]
                blocks.append(_parity(f"{model['model']}, fitted on the design runs", data, axis))
        for model in details["compared"]:
            blocks += fitting_figures(model)
    return Section("Surrogate models", blocks)


def _comparison(models: list[dict[str, Any]]) -> Table:
    columns = [("held_out", key, f"Held-out {name}") for key, name in _SCORES.items()]
    caption = "Scaling, screening and tuning are repeated inside every fold. Coverage should be near 0.95."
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


def _residuals(held: dict[str, Any], axis: str) -> Figure:
    mean, errors = np.array(held["mean"]), np.subtract(held["observed"], held["mean"])
    half_widths = Z_95 * np.array(held["std"])
    bins = np.array_split(np.argsort(mean), min(len(mean) // 5 + 1, 20))
    along = [mean.min(), *(mean[rows].mean() for rows in bins), mean.max()]
    typical = np.pad([np.median(half_widths[rows]) for rows in bins], 1, mode="edge")
    band = line("Typical 95 % interval", along + along[::-1], np.append(typical, -typical[::-1]), GREY, width=0)
    data, missed = [band | {"fill": "toself", "fillcolor": "rgba(154, 163, 173, 0.25)"}], np.abs(errors) > half_widths
    for legend, rows, colour in (("Inside its interval", ~missed, BLUE), ("Outside", missed, RED)):
        size = 7 if len(mean) < 300 else 4
        data.append(points(legend, mean[rows], errors[rows], colour, runs=np.array(held["run"])[rows], size=size))
    caption = "Each run has an interval of its own, and about one in twenty should fall outside it."
    return Figure("Held-out errors", data, axes(f"{axis}, predicted", "Run less prediction"), caption)


def _set_aside(values: list[dict[str, Any]]) -> list[Block]:
    caption = "Set aside as diverged: these lie far beyond all other runs, and nothing in their inputs explains it."
    return [Table(["Run", "Value"], [[each["run"], each["value"]] for each in values], caption)] if values else []
