"""Opening a study together with its journal."""

from pathlib import Path
from typing import Any

from turbostudy.errors import InputError
from turbostudy.studies.folders import results_folder
from turbostudy.studies.journal import Journal, Record
from turbostudy.studies.setup import Setup
from turbostudy.studies.study import Study


def open_study(study: str | Path | Study, out: str | Path | None) -> tuple[Setup, Path]:
    """The checked study and its results folder."""
    study = study if isinstance(study, Study) else Study.from_file(study)
    setup = Setup(study)
    folder = results_folder(study.file or Path("study.toml"), out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; --out needs a folder")
    return setup, folder


def rehearse(setup: Setup, folder: Path, **options: Any) -> tuple[Journal, list[Record]]:
    """The journal as it will be once edits are carried over and designs planned, and the records that do so.

    Nothing is written, so a study that is refused leaves no trace.
    """
    from turbostudy.studies.edits import carry_over
    from turbostudy.studies.planner import Planner
    from turbostudy.studies.results import protect

    protect(folder, list(setup.evaluator.files))
    journal = Journal.read(folder)
    records: list[Record] = []

    def commit(*new: Record) -> None:
        records.extend(new)
        journal.rehearse(*new)

    with setup.blame():
        commit(*carry_over(setup, journal, **options))
        Planner(setup, journal, commit).plan_designs()
    return journal, records
