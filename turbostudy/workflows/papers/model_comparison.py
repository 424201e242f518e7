"""The demo that compares multi-output Gaussian processes with SVR and networks on a table of measurements."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from turbostudy import settings
from turbostudy.arrays import Floats
from turbostudy.errors import InputError, located
from turbostudy.files import make_folder
from turbostudy.progress import shown, task
from turbostudy.reports.blocks import Figure, Section, Text
from turbostudy.reports.drawing import frame_table
from turbostudy.reports.figures import literal
from turbostudy.reports.page import write_page
from turbostudy.reports.wording import counted, number
from turbostudy.spreadsheets import write_table
from turbostudy.surrogates import MultiOutputGP
from turbostudy.tables import read_table
from turbostudy.workflows.papers import comparison_protocol as protocol

_Counts = Annotated[list[settings.Count], Field(min_length=1)]


class Comparison(settings.Section):
    title: str
    workflow: str
    note: str = ""
    table: str
    inputs: Annotated[list[str], Field(min_length=1)]
    outputs: Annotated[list[str], Field(min_length=2)]
    groups: list[str] = Field(default_factory=list)
    samples: _Counts
    repeats: settings.Count
    components: _Counts
    layers: Annotated[list[_Counts], Field(min_length=1)]
    losses: Annotated[list[Literal["mse", "mae"]], Field(min_length=1)]


def read_comparison(file: Path) -> tuple[Comparison, pd.DataFrame]:
    given = settings.read_toml(file)
    with located(file), settings.explained(given):
        demo = Comparison.model_validate(given)
    table = read_table(file.parent / demo.table)
    data = pd.DataFrame({name: table.numbers(name) for name in (*demo.inputs, *demo.outputs)})
    if not (complete := np.isfinite(data).all(axis=1)).all():
        raise InputError(f"{table.path}, row {table.lines[complete.argmin()]}: lacks a number; fill it in or remove it")
    for count in demo.samples:
        if not 20 <= count <= len(data):
            raise InputError(f"{file}: samples: {count} is not possible; give 20 to {len(data)}, the table's rows")
    for name in demo.groups:
        if len(set(table.texts(name))) < 2:
            raise InputError(f"{file}: groups: '{name}' has one value, so nothing can be held out; remove it")
    return demo, data.assign(**{name: table.texts(name) for name in demo.groups if name not in data})


def run_demo(file: Path, out: Path | None) -> list[str]:
    demo, data = read_comparison(file)
    x, y, folder = data[demo.inputs], data[demo.outputs], out or file.with_name("demo_results")
    make_folder(folder)
    models, rows = protocol.variants(demo.components, demo.layers, demo.losses), []
    splits = [(samples, repeat) for samples in demo.samples for repeat in range(demo.repeats)]
    with shown(), task("Fitting on random splits", len(splits) * len(models)) as advance:
        for split in splits:
            for record in protocol.random_split(models, x, y, *split):
                rows.append(record)
                advance(1)
    write_table(folder / "scores.csv", records := pd.DataFrame(rows))
    ranked, chosen = protocol.ranking(records), protocol.favourites(models, records)
    tables = {f"{samples} random samples": ranked.loc[samples] for samples in demo.samples}
    with shown(), task("Holding out whole groups", len(demo.groups) * len(chosen)) as advance:
        for group in demo.groups:
            scores = {}
            for each in chosen:
                scores[each.model] = protocol.groups_held_out(each, x, y, data[group])
                advance(1)
            tables[f"Each {group} held out"] = pd.DataFrame(scores).T.sort_values("RMSE")
    lines = [
        f"{name}, by RMSE: {', '.join(f'{model} {number(rmse, 3)}' for model, rmse in table['RMSE'].items())}."
        for name, table in tables.items()
    ]
    method = (
        f"Random samples are split 8:1:1 and scores are the mean of {counted(demo.repeats, 'repeat')}; models within "
        "two standard errors of each other are not told apart. RMSE and MAE pool the outputs in their own units."
    )
    sweep = protocol.sweep(records).rename(columns="{} samples".format)
    sweep.index = [f"{model}, {setting}" for model, setting in sweep.index]
    correlations = data[[*demo.inputs, *demo.outputs]].corr()
    names = list(correlations)
    sections = [
        Section("Summary", [Text(text) for text in (demo.note, *lines, method) if text]),
        Section("Ranking", [frame_table(table, "Model", f"{name}.") for name, table in tables.items()]),
        Section("Components, shapes and losses", [frame_table(sweep, "Variant", "Mean test RMSE.")] * (len(sweep) > 0)),
        Section("The data", [_matrix("Correlation matrix", correlations.to_numpy(), names, "Pearson's r.")]),
        Section("Learned metrics", [*_metrics(x, y)]),
    ]
    write_page(folder / "report.html", demo.title, sections)
    return [*lines, f"Report: {folder / 'report.html'}"]


def _metrics(x: pd.DataFrame, y: pd.DataFrame) -> list[Figure]:
    fitted = MultiOutputGP(kernel="ml_mosm").fit(x, y)
    names = [x.columns[source] for source in fitted.encoder_.sources]
    caption = f"ML_MOSM with Q = {fitted.components} on all rows, inputs scaled to ±½. "
    caption += "Zero is plain MOSM; a row is one embedded input."
    return [
        _matrix(f"Metric of {output}, less the identity", metric - np.eye(len(metric)), names, caption)
        for output, metric in zip(y.columns, fitted.metrics_, strict=True)
    ]


def _matrix(title: str, values: Floats, names: Sequence[str], caption: str) -> Figure:
    trace = {"type": "heatmap", "z": values, "x": list(map(literal, names)), "y": list(map(literal, names))}
    style = {"colorscale": "RdBu", "zmid": 0, "texttemplate": "%{z:.2f}", "showscale": False}
    axes = {"xaxis": {"automargin": True}, "yaxis": {"automargin": True, "autorange": "reversed"}}
    return Figure(title, [trace | style], axes, caption)
