"""`run`: plan, evaluate, optimise, analyse and report; or carry on from where that stopped."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from turbostudy import progress as bars
from turbostudy.errors import InputError
from turbostudy.studies.journal import Journal
from turbostudy.studies.study import Study
from turbostudy.workflows.session import open_study, rehearse

if TYPE_CHECKING:
    from turbostudy.studies.results import Result


def run(
    study: str | Path | Study,
    out: str | Path | None = None,
    *,
    workers: int = 1,
    same_evaluator: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
) -> Result:
    """Run a study file or a Study, or resume it, and return its results.

    `same_evaluator` vouches that an edit to the evaluator leaves old results valid. `retry_failed` runs
    the failed designs again.
    """
    if workers < 1:
        raise InputError(f"workers = {workers} must be at least 1")
    setup, folder = open_study(study, out)

    # Imported late, so that a mistake in the study file is answered at once.
    from turbostudy.studies.driver import Driver
    from turbostudy.studies.executors import make_executor
    from turbostudy.studies.planner import Planner

    options = {"same_evaluator": same_evaluator, "retry_failed": retry_failed}
    planned, records = rehearse(setup, folder, **options)
    with bars.shown(progress), Journal.writing(folder) as journal:
        if planned.size and planned.size != journal.size:  # another copy wrote in between
            _, records = rehearse(setup, folder, **options)
        journal.append(*records)
        with closing(make_executor(setup.evaluator, workers)) as executor:
            Driver(Planner(setup, journal, journal.append), executor).drive()

        from turbostudy.workflows.report import conclude_study

        return conclude_study(setup, journal)
