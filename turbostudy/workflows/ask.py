"""`ask`: hand out the next designs, to be run elsewhere."""

from pathlib import Path
from typing import Any

lazy import pandas as pd

from turbostudy import progress
from turbostudy.errors import InputError, listing
from turbostudy.studies.study import Study
from turbostudy.workflows.session import open_study
lazy from turbostudy.files import make_folder
lazy from turbostudy.spreadsheets import sheet_names, write_table
lazy from turbostudy.studies.driver import prepare_coarse
lazy from turbostudy.studies.journal import Journal, Run
lazy from turbostudy.studies.planner import Planner
lazy from turbostudy.studies.results import protect
lazy from turbostudy.studies.session import running
lazy from turbostudy.studies.setup import Setup
lazy from turbostudy.studies.told import Told, expected_responses, headed

FILE_NAME = "to_run.csv"
_SUFFIXES = (".csv", ".xlsx")


def ask(
    study: str | Path | Study, out: str | Path | None = None, *, count: int | None = None, to: str | Path | None = None
) -> pd.DataFrame:
    """Write the designs that await results, a row for each operating point, with empty columns for the responses.

    New ones are proposed only when none is waiting, or to make up `count`. The file's path is in `attrs["path"]`.
    """
    if count is not None and count < 1:
        raise InputError(f"--count {count} must be at least 1")
    setup, folder = open_study(study, out)
    path = folder / FILE_NAME if to is None else Path(to)
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: must end in {' or '.join(_SUFFIXES)}")

    with progress.shown(), running(setup, folder) as planner:
        journal = planner.journal
        protect(folder, [path])
        _spare_untold(path, setup, journal)
        prepare_coarse(planner)
        runs = _next_runs(planner, count)
        if fresh := [run.id for run in runs if not run.begun]:
            journal.append({"type": "begin", "runs": fresh})
        sheet = _sheet(setup, journal, runs)
        make_folder(path.parent)
        write_table(path, sheet)
    sheet.attrs["path"] = path
    return sheet


def _next_runs(planner: Planner, count: int | None) -> list[Run]:
    optimize, waiting = planner.setup.study.optimize, planner.journal.having("pending")
    if planner.adapting and not waiting:
        waiting = planner.adapt()
    wanted = count or (0 if waiting or optimize is None else optimize.batch or 1)
    if optimize is not None and not planner.adapting and len(waiting) < wanted:
        waiting += planner.propose(wanted - len(waiting))
    return waiting[:count]


def _sheet(setup: Setup, journal: Journal, runs: list[Run]) -> pd.DataFrame:

    study = setup.study
    headers = {"run": "run"} | ({"point": "point"} if study.points else {})
    headers |= {each.name: headed(study.variables[each.name].column or each.name, each.unit) for each in setup.space}
    headers |= {name: name for name in (*next(iter(study.points.values()), ()), *study.evaluator.constants)}
    for name in expected_responses(setup, journal):
        declared = study.responses.get(name)
        headers[name] = headed((declared and declared.column) or name, setup.unit_of(name))
    rows: list[dict[str, Any]] = []
    for run, point in ((run, point) for run in runs for point in journal.points if point not in run.outcomes):
        news = journal.unfinished.get((run.id, point))
        known = news.values if news and news.status == "partial" else {}
        rows.append({"run": run.id, "point": point, **setup.task(run.id, point, run.design).inputs, **known})
    return pd.DataFrame(rows, columns=list(headers)).rename(columns=headers)


def _spare_untold(path: Path, setup: Setup, journal: Journal) -> None:
    """Refuse to write over a file, unless it is an earlier sheet with nothing in it that the journal lacks."""

    if not path.exists() or len(path.read_bytes().strip().splitlines()) < 2:
        return
    if len(sheet_names(path)) > 1:
        raise InputError(f"{path}: has several sheets, which would be overwritten; choose another --to")
    try:
        told = Told(setup, journal, path)
        untold, own = bool(told.records), told.unread
    except InputError as error:
        if "no values below" in str(error) or "needs a header row" in str(error):
            return
        untold, own = True, []
    if untold:
        raise InputError(
            f"{path}: holds something that has not been told, and would be overwritten; `turbostudy tell` it, "
            "move it, or choose another --to"
        )
    if own:
        raise InputError(
            f"{path}: has your own columns ({listing(own)}), which would be overwritten; choose another --to"
        )
