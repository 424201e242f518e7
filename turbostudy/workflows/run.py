"""`run`: plan, evaluate, optimise, analyse and report; or carry on from where that stopped."""

from pathlib import Path

from turbostudy import progress as bars
from turbostudy.errors import InputError, StudyStopped
from turbostudy.studies.study import Study
from turbostudy.workflows.session import open_study
lazy from turbostudy.studies.driver import drive
lazy from turbostudy.studies.planner import Planner
lazy from turbostudy.studies.results import Result
lazy from turbostudy.studies.session import running
lazy from turbostudy.workflows.report import conclude_study

MAX_WORKERS = 1000


def run(
    study: str | Path | Study,
    out: str | Path | None = None,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    same_evaluator: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
) -> Result:
    """Run a study file or a Study, or resume it, and return its results.

    `scheduler` is the address of a Dask scheduler. `same_evaluator` vouches that an edit to the evaluator leaves
    old results valid. `retry_failed` runs the failed designs again.
    """
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers = {workers} must be at least 1 and at most {MAX_WORKERS}")
    setup, folder = open_study(study, out)

    options = {"same_evaluator": same_evaluator, "retry_failed": retry_failed}
    with bars.shown(progress), running(setup, folder, **options) as planner:
        try:
            drive(planner, workers, scheduler)
        except StudyStopped:
            _conclude(planner)
            raise
        return _conclude(planner)


def _conclude(planner: Planner) -> Result:

    return conclude_study(planner.setup, planner.journal)
