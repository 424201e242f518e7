"""Training a compressor closure on test data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.files import make_folder
from turbostudy.physics.compressor import load_machine, save_closure
from turbostudy.physics.compressor.closure import CORRELATIONS, Closure, Correlations
from turbostudy.physics.compressor.closure_files import file_name
from turbostudy.physics.compressor.constants import CONSTANTS
from turbostudy.physics.compressor.drawings import parity_pictures
from turbostudy.physics.compressor.element_tables import ElementData, read_elements
from turbostudy.physics.compressor.training import TrainingData
from turbostudy.physics.compressor.validation import TRIALS, element_errors, shipped_data, train
from turbostudy.pictures import Picture, Series
from turbostudy.progress import shown, task
from turbostudy.reports.blocks import Section, Table
from turbostudy.reports.drawing import frame_table, section
from turbostudy.reports.page import write_page
from turbostudy.reports.wording import counted, number
from turbostudy.surrogates.folds import assign_folds
from turbostudy.workflows.map import output_folder


def train_closure(
    table: Path | None = None,
    out: Path | None = None,
    *,
    machines: Sequence[str] = (),
    closure: str = "corrected",
    with_shipped: bool = False,
    trials: int = TRIALS,
    hold_out: bool = True,
) -> list[str]:
    """On a blade-element table, machines' measurements, or the shipped data if neither is given."""
    data = TrainingData.of([load_machine(each) for each in machines], *([read_elements(table)] if table else []))
    if with_shipped or not (table or machines):
        data = TrainingData(
            ElementData.joined([data.elements, shipped_data().elements]), [*data.lines, *shipped_data().lines]
        )
    if not data.families:
        raise InputError("there is nothing to learn from; give a blade-element table, or machines with measurements")
    folder = output_folder(table or "compressor", "closure", out)
    elements = data.elements
    with shown():
        fitted = train(closure, data, trials)
        make_folder(folder)
        save_closure(fitted, file := folder / file_name(closure))
        held, what = _held_out(closure, elements, trials) if hold_out else (None, "")
    points = sum(len(each.points) for each in data.lines) if closure == "corrected" else 0
    counts = {"blade element": len(elements), "operating point": points}
    learned = [counted(count, what) for what, count in counts.items() if count]
    summary = [f"Trained the {closure} closure on {' and '.join(learned)}."]
    sections = []
    if len(elements):
        predictions = {
            "Correlations": CORRELATIONS.predict(elements.elements),
            "In sample": fitted.predict(elements.elements),
        }
        predictions |= {} if held is None else {"Held out": held}
        errors = element_errors(elements, predictions)
        summary += _verdict(errors.loc["All"].to_numpy().reshape(2, -1), what)
        sections.append(section("Blade elements", parity_pictures(elements, predictions), *error_tables(errors)))
    summary.append(f"Use it with: turbostudy map MACHINE --closure {file}")
    pages = [section("Summary", *summary), *sections, model_section(fitted)]
    write_page(folder / "report.html", f"Training the {closure} closure", pages)
    return [*summary, f"Report: {folder / 'report.html'}"]


def _held_out(name: str, data: ElementData, trials: int) -> tuple[Floats | None, str]:
    """Predictions from fits to the other machines' blade elements or, for one machine, to its other speeds."""
    for labels, what in ((data.family, "machines"), (np.nan_to_num(data.speed), "speed lines")):
        if len(set(labels.tolist())) > 1:
            folds = assign_folds(np.unique(labels, return_inverse=True)[1], 5)
            predicted = np.empty_like(data.measured)
            with task(f"Holding out {what}", folds.max() + 1) as advance:
                for fold in np.unique(folds):
                    try:
                        model = train(name, TrainingData(data.subset(folds != fold)), trials)
                    except InputError:  # too few elements are left
                        return None, ""
                    predicted[folds == fold] = model.predict(data.elements[folds == fold])
                    advance(1)
            return predicted, what
    return None, ""


def _verdict(errors: Floats, held_out: str) -> list[str]:
    """`errors` is (deviation and loss, the correlations' then in-sample then held-out)."""
    said = [f"{number(float(deviation), 2)}° and {number(float(loss), 2)}" for deviation, loss in errors.T]
    sentences = [f"Its rms errors in deviation and loss are {said[1]} in sample; the correlations' are {said[0]}."]
    if not held_out:
        return [*sentences, "Nothing was held out, so its accuracy on other machines is unknown."]
    worse = " That is worse than the correlations in at least one." * bool((errors[:, 2] > errors[:, 0]).any())
    return [*sentences, f"With whole {held_out} held out they are {said[2]}.{worse}"]


def error_tables(errors: pd.DataFrame) -> list[Table]:
    """Of what `element_errors` gives."""
    return [
        frame_table(errors[target], "Blade row", f"Rms error in {target}, given the measured flow at both edges.")
        for target in errors.columns.unique(0)
    ]


def model_section(closure: Closure, before: Correlations = CORRELATIONS) -> Section:
    """What was fitted: constants beside those `before`, or screening and tuning."""
    if isinstance(closure, Correlations):
        spread = np.sqrt(np.diag(closure.covariance)) if closure.covariance is not None else [None] * len(CONSTANTS)
        rows = [
            [name, each.meaning, before.constants[name], round(closure.constants[name], 4), std]
            for (name, each), std in zip(CONSTANTS.items(), spread, strict=True)
        ]
        return section(
            "Constants", Table(["Constant", "What it scales", "Before", "Fitted", "Standard deviation"], rows)
        )
    learned: Any = closure
    pictures = []
    for target in ("deviation", "loss"):
        effects = learned.screening(target)
        parts = [("Kept", effects[effects["kept"]]), ("Dropped", effects[~effects["kept"]])]
        bars = [Series(name, list(part.index), part["mu_star"], "bars") for name, part in parts]
        pictures.append(
            Picture(f"Morris screening of {target}", "", "μ*", bars, "Kept inputs make up 90 % of the sum.")
        )
        best = pd.Series(learned.tuning(target).errors).cummin()
        history = [Series(closure.name.upper(), best.index.to_numpy() + 1, best)]
        pictures.append(Picture(f"TPE search for {target}", "Trial", "Best rms error over five folds", history))
    return section(f"Screening and tuning of {closure.name.upper()}", pictures)
