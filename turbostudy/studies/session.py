"""Bringing a study's journal up to date: runs that finished unattended, edits to the study, and its designs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from turbostudy.studies.coarse import FOLDER_NAME as COARSE_FOLDER
from turbostudy.studies.edits import carry_over
from turbostudy.studies.executors.claims import Claim, abandon
from turbostudy.studies.journal import Journal, locked
from turbostudy.studies.outcome import Record
from turbostudy.studies.planner import Planner
from turbostudy.studies.recovery import recover
from turbostudy.studies.results import protect
from turbostudy.studies.setup import Setup


def rehearse(setup: Setup, folder: Path, **options: Any) -> tuple[Journal, list[Record]]:
    """The journal as it will be once it is up to date, and the records that make it so.

    Nothing is written, so a study that is refused leaves no trace.
    """
    protect(folder, list(setup.evaluator.files))
    journal = Journal.read(folder)
    records = recover(journal)

    def commit(*new: Record) -> None:
        records.extend(new)
        journal.rehearse(*new)

    with setup.blame():
        commit(*carry_over(setup, journal, **options))
        Planner(setup, journal, commit).plan_designs()
    if setup.coarse is not None:
        rehearse(setup.coarse, folder / COARSE_FOLDER, **options)
    return journal, records


@contextmanager
def running(setup: Setup, folder: Path, **options: Any) -> Iterator[Planner]:
    """A planner whose journal is up to date, and open for writing by this process alone."""
    fresh = None if folder.is_dir() else rehearse(setup, folder, **options)
    with locked(folder):
        if fresh is None or fresh[0].path.exists():  # another copy may have written in between
            fresh = rehearse(setup, folder, **options)
        journal, records = fresh
        # A withdrawn run's id may be given out again, so its claim must go before that is recorded.
        withdrawn = {run for record in records if record["type"] == "withdraw" for run in record["runs"]}
        _clear([claim for claim in Claim.all(folder) if claim.run in withdrawn])
        with journal.opened():
            journal.write(*records)
            _clear([each for each in Claim.all(folder) if _is_spent(each, journal)])
            if setup.coarse is not None:
                with running(setup.coarse, folder / COARSE_FOLDER, **options):
                    pass  # its edits are carried over now, while the options are at hand
            yield Planner(setup, journal, journal.append)


def _is_spent(claim: Claim, journal: Journal) -> bool:
    if not journal.awaits(claim.run, claim.point, claim.attempt):
        return True
    return journal.job((claim.run, claim.point)) is not None and not claim.is_live()


def _clear(claims: list[Claim]) -> None:
    abandon(claims)
    for claim in claims:
        claim.remove()
