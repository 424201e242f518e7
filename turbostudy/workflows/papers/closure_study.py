"""The study of "Surrogate Models for Performance Prediction of Axial Compressors Using through-Flow Approach",
repeated on public data, and again with each machine held out.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import settings
from turbostudy.arrays import Floats
from turbostudy.errors import located
from turbostudy.files import make_folder
from turbostudy.physics.compressor import Machine, checked, load_closure, load_machine
from turbostudy.physics.compressor.closure import CORRELATIONS, Closure
from turbostudy.physics.compressor.drawings import parity_pictures
from turbostudy.physics.compressor.element_tables import ElementData
from turbostudy.physics.compressor.learned import TARGETS
from turbostudy.physics.compressor.maps import CompressorMap, compared_pictures
from turbostudy.physics.compressor.measurements import Score, compare, measured_points
from turbostudy.physics.compressor.training import TrainingData
from turbostudy.physics.compressor.validation import element_errors, shipped_data, train
from turbostudy.pictures import Picture, Series
from turbostudy.progress import shown, task
from turbostudy.reports.blocks import Section, Table
from turbostudy.reports.drawing import frame_table, section
from turbostudy.reports.page import write_page
from turbostudy.reports.sections.compressor import score_sentence, score_table
from turbostudy.spreadsheets import write_table
from turbostudy.workflows.train import error_tables, model_section

_MODELS = ("SVR", "GPR")
_PAPER_INPUTS = {  # its Table 2
    "loss": ("MVDR", "DF", "B1", "M1", "CAM", "INC", "T/C", "LER/C", "REYNOLD"),
    "deviation": ("INC", "DF", "MVDR", "M1", "B1", "REYNOLD", "LER/C", "A/C", "CAM", "T/C", "SOLIDITY"),
}
ByFamily = Mapping[str, Mapping[str, Closure]]  # by the method's name, the closure that predicts each family


class _Fan(settings.Section):
    machine: str
    speeds: list[settings.Number] = []  # noqa: RUF012


class _Demo(settings.Section):
    title: str
    workflow: str
    trials: settings.Count
    fans: list[_Fan]


def run_demo(file: Path, out: Path | None) -> list[str]:
    given = settings.read_toml(file)
    with located(file), settings.explained(given):
        demo = _Demo.model_validate(given)
    fans = [(load_machine(fan.machine, file.parent), fan.speeds) for fan in demo.fans]
    folder, data = out or file.with_name("demo_results"), shipped_data()
    make_folder(folder)
    elements = data.elements
    families = list(dict.fromkeys(elements.family.tolist()))
    whole = {"Correlations": CORRELATIONS} | {name: load_closure(name.lower()) for name in _MODELS}
    methods = {
        f"{name} in sample" if name in _MODELS else name: dict.fromkeys(families, each) for name, each in whole.items()
    }
    with shown(), task("Training without each family", len(_MODELS) * len(families)) as advance:
        for name in _MODELS:
            methods[f"{name} held out"] = held = {}
            for family in families:
                held[family] = train(name.lower(), data.without(family), demo.trials)
                advance(1)
    comparisons = _on_speed_lines(data, methods)
    write_table(folder / "comparison.csv", comparisons)
    scores = {str(name): Score.of([part]) for name, part in comparisons.groupby("method", sort=False)}
    summary = [f"{name}: {score_sentence(score)}." for name, score in scores.items()]
    predictions = {name: _predicted(elements, closures) for name, closures in methods.items()}
    sections = [
        section(
            "Summary",
            "The paper trains on 900 blade elements of one fan and scores on the same fan. Those are not public, so "
            f"this trains on {len(elements)} from five NASA stages. In sample means scored as the paper does; held out "
            "means that the stage and its sibling were left out of screening, tuning and fitting.",
            score_table(scores, "Closure"),
        ),
        section("The database", _coverage(elements)),
        _ranking(whole["SVR"]),
        *(model_section(whole[name]) for name in _MODELS),
        section(
            "By blade row",
            *(
                parity_pictures(elements, {key: predictions[key] for key in methods if name in key}, f"{name}: ")
                for name in _MODELS
            ),
            *error_tables(element_errors(elements, predictions)),
        ),
        section("By speed", *_by_speed(comparisons)),
        *(_fan(*fan, whole | {"Corrected": load_closure("corrected")}) for fan in fans),
    ]
    write_page(folder / "report.html", demo.title, sections)
    return [*summary, f"Report: {folder / 'report.html'}"]


def _on_speed_lines(data: TrainingData, methods: ByFamily) -> pd.DataFrame:
    return pd.concat(
        compare(each.compressor.with_closure(closures[each.family]), each.points).assign(
            method=name, machine=each.compressor.machine.title
        )
        for name, closures in methods.items()
        for each in data.lines
        if each.family in closures
    )


def _predicted(data: ElementData, closures: Mapping[str, Closure]) -> Floats:
    values = np.empty_like(data.measured)
    for family, closure in closures.items():
        values[data.family == family] = closure.predict(data.elements[data.family == family])
    return values


def _coverage(data: ElementData) -> list[Picture]:
    e = data.elements
    kinds = {"Rotors": e["rotor"] > 0, "Stators": e["rotor"] == 0}
    return [
        Picture(
            f"{y_label} against {x_label[0].lower()}{x_label[1:]}",
            x_label,
            y_label,
            [Series(name, x[which].round(3), y[which], "points") for name, which in kinds.items()],
        )
        for y_label, y in zip(("Deviation (deg)", "Loss coefficient"), data.measured.T, strict=True)
        for x_label, x in (("Incidence (deg)", e["beta1"] - e["metal_in"]), ("Inlet Mach", e["mach1"]))
    ]


def _ranking(closure: Any) -> Section:
    rows = []
    for target in TARGETS:
        effects = closure.screening(target)
        kept, theirs = list(effects.index[effects["kept"]]), _PAPER_INPUTS[target]
        rows.append([target, ", ".join(kept), ", ".join(theirs), len(set(kept) & set(theirs))])
    header = ["Model", "Kept here, the most influential first", "The paper's Table 2", "In both"]
    return section("Morris ranking", Table(header, rows))


def _by_speed(comparisons: pd.DataFrame) -> list[Table]:
    groups = comparisons.groupby(["speed_line_pct", "method"], sort=False)
    scores = pd.DataFrame({key: vars(Score.of([part])) for key, part in groups}).T
    captions = {"pressure_rise_rms_pct": "Pressure rise, % rms.", "efficiency_rms_points": "Efficiency, points rms."}
    order = comparisons["method"].unique()
    return [frame_table(scores[key].unstack()[order], "Speed (%)", caption) for key, caption in captions.items()]


def _fan(machine: Machine, speeds: list[float], closures: Mapping[str, Closure]) -> Section:
    measured, compressor = measured_points(machine), checked(machine, CORRELATIONS)
    maps = {
        name: CompressorMap.of(compressor.with_closure(each), speeds, 12, measured) for name, each in closures.items()
    }
    compared = {name: compare(each.compressor, measured) for name, each in maps.items()}
    scores = {name: Score.of([table]) for name, table in compared.items()}
    if measured["speed_line_pct"].nunique() > 1:
        scores |= {
            f"{name}, {speed:g} %": Score.of([line])
            for name, table in compared.items()
            for speed, line in table.groupby("speed_line_pct")
        }
    return section(
        machine.title,
        "SVR and GPR have seen nothing of this fan. The corrected closure has, if the fan is a shipped one.",
        compared_pictures(maps, "Map"),
        score_table(scores, "Closure"),
        *(
            f"{name} has no line at {speed:g} %: {why}."
            for name, each in maps.items()
            for speed, why in each.failures.items()
        ),
    )
