"""Fitting a built-in model to a user's measurements."""

from pathlib import Path
from typing import cast

import pandas as pd

from turbostudy.errors import InputError, located
from turbostudy.files import make_folder
from turbostudy.physics.compressor import checked, load_closure, load_machine, save_closure
from turbostudy.physics.compressor.closure import Correlations
from turbostudy.physics.compressor.maps import CompressorMap, compared_pictures
from turbostudy.physics.compressor.measurements import Score, compare, measured_points
from turbostudy.physics.compressor.training import Calibration, SpeedLines
from turbostudy.progress import shown
from turbostudy.reports.drawing import section
from turbostudy.reports.page import write_page
from turbostudy.reports.sections.compressor import score_sentence, score_table
from turbostudy.spreadsheets import write_table
from turbostudy.workflows.map import familiarity, output_folder
from turbostudy.workflows.train import model_section
lazy from turbostudy.physics.torque_converter import Converter, MeasuredCurve, calibrate
lazy from turbostudy.physics.torque_converter.calibration import BLADE_ANGLES, LOSS_CONSTANTS

_MOST_FOLDS = 3


def calibrate_machine(
    machine: str, measured: Path | None = None, out: Path | None = None, *, closure: str | None = None
) -> list[str]:
    """`machine` is a compressor, or "torque_converter". Returns lines to print."""
    if machine.replace("-", "_") == "torque_converter" and not Path(machine).is_file():
        return _converter(measured)
    compressor = checked(load_machine(machine), closure)
    if not isinstance(start := compressor.closure, Correlations):
        raise InputError(f"the {start.name} closure has no constants to calibrate; use --closure corrected")
    lines = SpeedLines(compressor, measured_points(compressor.machine, measured))
    if again := start.name == "calibrated" and lines.family in start.trained_on and closure is None:
        compressor = compressor.with_closure(start := cast(Correlations, load_closure()))
        lines = SpeedLines(compressor, lines.points)
    with shown():
        calibration = Calibration(lines, start)
        fitted = calibration.fit()
        after = compressor.with_closure(fitted)
        comparisons = {"Before": [compare(compressor, lines.points)], "Calibrated": [compare(after, lines.points)]}
        seen = start.name == "calibrated" and lines.family in start.trained_on
        if held := [] if seen else _held_out(lines, calibration):
            comparisons["Calibrated on the other speed lines"] = held
        maps = {
            name: CompressorMap.of(each, points=12, measured=lines.points)
            for name, each in (("Before", compressor), ("Calibrated", after))
        }
    scores = {name: Score.of(tables) for name, tables in comparisons.items()}
    folder = output_folder(machine, "calibration", out)
    make_folder(folder)
    save_closure(fitted, file := folder / "calibrated.json")
    write_table(folder / "comparison.csv", comparisons["Calibrated"][0])
    summary = [f"{name}: {score_sentence(score)}." for name, score in scores.items()]
    summary[0] += f" {familiarity(compressor)}"
    summary[0] += " It is the default one, since the machine's own has seen these tests." * again
    if held and (worse := _no_better(scores["Calibrated on the other speed lines"], scores["Before"])):
        summary.append(
            f"On speed lines held out it is no better in {worse}, so trust that only near the measured points."
        )
    summary.append(f"Use it with --closure {file}, or as 'closure' in the machine's or a study's file.")
    title = compressor.machine.title
    fit = section("Calibration", *summary, compared_pictures(maps, title), score_table(scores, ""))
    write_page(folder / "report.html", f"{title}: calibration", [fit, model_section(fitted, start)])
    return [*summary, f"Report: {folder / 'report.html'}"]


def _no_better(new: Score, old: Score) -> str:
    errors = {"pressure rise": "pressure_rise_rms_pct", "efficiency": "efficiency_rms_points"}
    return " or ".join(name for name, error in errors.items() if getattr(new, error) >= getattr(old, error))


def _held_out(lines: SpeedLines, calibration: Calibration) -> list[pd.DataFrame]:
    folds = lines.points.groupby(lines.points["speed_line_pct"].rank(method="dense") % _MOST_FOLDS)
    if len(folds) < 2:
        return []
    try:
        fits = [(calibration.fit(without=set(held["speed_line_pct"])), held) for _, held in folds]
    except InputError:  # only one fold has points that can be solved
        return []
    return [compare(lines.compressor.with_closure(fit), held) for fit, held in fits]


def _converter(measured: Path | None) -> list[str]:

    if measured is None:
        raise InputError("give the measured curve too: a table of speed_ratio, torque_ratio and, if known, k_factor")
    curve = MeasuredCurve.read(measured)
    with located(measured):  # the tested unit's size and blades are unknown, and must not be mistaken for its losses
        fit = calibrate(Converter(), curve, LOSS_CONSTANTS + BLADE_ANGLES, same_size=False)
        fit.require_match()
    constants = fit.fitted | (fit.converter.scaled(fit.k_factor_scale**-0.4) if fit.k_factor_scale != 1 else {})
    return [
        f"The reference converter{', scaled in size,' * (fit.k_factor_scale != 1)} now matches {fit.errors}. Add to a "
        "study the lines below, but for those that it varies. If you know the tested unit's geometry, give that and "
        "'measured' under [evaluator] instead.",
        *["Its torque ratio falls below 0.97, so its stator was taken to be fixed."] * (not curve.freewheels),
        "[evaluator.constants]",
        *(f"{name} = {value:.4g}" for name, value in constants.items()),
    ]
