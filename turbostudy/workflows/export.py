"""`export`: the models as Python or C that stands alone, and the runs as a workbook."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from turbostudy.errors import InputError
from turbostudy.files import make_folder, write_text
from turbostudy.reports.verdict import model_sentence
from turbostudy.reports.wording import label
from turbostudy.spreadsheets import write_workbook
from turbostudy.studies.results import Result
lazy from turbostudy.surrogates.export import c_source, program_of, python_source

_DEFAULT_NAMES = ("surrogate.py", "surrogate.c", "runs.xlsx")


def export(target: Path, files: Sequence[Path] = (), out: Path | None = None) -> list[str]:
    """A file that the user names is never overwritten: it may be their model.py."""
    for file in files:
        if file.suffix.lower() not in _WRITERS:
            raise InputError(f"{file}: the name must end in .py or .c for the models, or .xlsx for the runs")
        if file.exists():
            raise InputError(f"{file}: already exists; delete it, or choose another name")
    result = Result.of(target, out)
    files = files or [result.folder / name for name in _DEFAULT_NAMES if result.models or name.endswith(".xlsx")]
    for file in files:
        make_folder(file.parent)
        _WRITERS[file.suffix.lower()](result, file)
    return [f"Wrote {file}" for file in files]


def _notes(result: Result) -> list[str]:
    units = [label(result, name) for name in (*result.summary["variables"], *result.models)]
    scores = [model_sentence(result, name) for name in result.models]
    return [result.summary["title"], result.summary["source"], *scores, "Quantities: " + ", ".join(units)]


def _python(result: Result, file: Path) -> None:

    write_text(file, python_source(program_of(result.models), _notes(result)))


def _c(result: Result, file: Path) -> None:

    write_text(file, c_source(program_of(result.models), _notes(result), file.stem))


def _workbook(result: Result, file: Path) -> None:
    summary = result.summary
    headers = {name: label(result, name) for name in (*summary["variables"], *summary["responses"])}
    scores = [
        {"response": name} | {key: found.get(key) for key in ("model", "r2", "rmse", "mae", "coverage", "withheld")}
        for name, found in summary["surrogates"].items()
    ]
    indices = [
        {"response": name, "method": method, "variable": variable, "index": index, "value": value}
        for name, found in summary["sensitivity"].items()
        for method in ("morris", "sobol", "shapley")
        for variable, values in found.get(method, {}).items()
        for index, value in values.items()
    ]
    sheets = {
        "Runs": result.runs.rename(columns=headers),
        "Front": result.front.rename(columns=headers),
        "Next (predicted)": result.suggestions,
        "Held-out scores": pd.DataFrame(scores),
        "Sensitivity": pd.DataFrame(indices),
        "About": pd.DataFrame({summary["title"]: [summary["source"]]}),
    }
    write_workbook(file, {name: sheet for name, sheet in sheets.items() if len(sheet)})


_WRITERS: dict[str, Callable[[Result, Path], None]] = {".py": _python, ".c": _c, ".xlsx": _workbook}
