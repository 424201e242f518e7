"""`tell`: take the results of runs that were made elsewhere."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

lazy import pandas as pd

from turbostudy import progress
from turbostudy.errors import InputError, listing
from turbostudy.studies.journal import FILE_NAME
from turbostudy.studies.study import Study
from turbostudy.workflows.session import open_study
lazy from turbostudy.studies.results import Result, protect
lazy from turbostudy.studies.session import running
lazy from turbostudy.studies.told import Told
lazy from turbostudy.workflows.report import conclude_study


@dataclass(frozen=True)
class Receipt:
    """`counts` gives how many results were new, corrected, incomplete and already known."""

    counts: Counter[str]
    notes: list[str]
    result: Result

    @property
    def lines(self) -> list[str]:
        told = listing(f"{count} {kind}" for kind, count in self.counts.items() if count)
        return [f"Results told: {told}.", *self.notes]


def tell(study: str | Path | Study, results: str | Path | pd.DataFrame, out: str | Path | None = None) -> Receipt:
    """Record a table of results, a DataFrame or a folder of exports, and bring the report up to date.

    A file with any fault is refused whole, and telling one again changes nothing.
    """
    setup, folder = open_study(study, out)
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder}: holds no runs to match results with; start with `turbostudy ask`, or check --out")

    given = Path(results) if isinstance(results, str | Path) else results
    protect(folder, [given] if isinstance(given, Path) else [])
    with progress.shown(), running(setup, folder) as planner:
        journal = planner.journal
        told = Told(setup, journal, given)
        if not told.counts.total():
            others = f" ({listing(told.unread)} is no response of the study)" if told.unread else ""
            raise InputError(
                f"{told.path}: holds no results{others}; fill in a column for each response, on a workbook's "
                "first sheet, and save it"
            )
        journal.append(*told.records)
        notes = [f"Columns not used: {listing(told.unread)}."] if told.unread else []
        if waiting := [run.id for run in journal.having("pending") if run.begun]:
            notes.append(f"Still waiting for run {listing(waiting)}.")
        return Receipt(told.counts, [*told.notes, *notes], conclude_study(setup, journal))
