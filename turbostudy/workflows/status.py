"""`status`: how far a study has come, from its journal alone."""

from pathlib import Path

from turbostudy.errors import InputError
from turbostudy.studies.folders import results_folder
from turbostudy.studies.journal import Journal


def status(target: Path, out: Path | None = None) -> list[str]:
    if not target.exists():
        raise InputError(f"{target}: there is no such study file or results folder")
    journal = Journal.read(results_folder(target, out))
    if journal.study is None:
        return [f"No runs yet in {journal.folder}."]
    ok, failed, pending = (len(journal.having(status)) for status in ("ok", "failed", "pending"))
    budget = f", of a budget of {journal.study['budget']}" if journal.study["budget"] else ""
    seconds = sum(outcome.seconds for run in journal.runs.values() for outcome in run.outcomes.values())
    lines = [
        f"{ok} ok, {failed} failed, {pending} pending{budget}.",
        f"Time in the evaluator: {seconds:,.1f} s.",
    ]
    lines += [f"  {count} failed: {cause}" for cause, count in journal.causes().most_common(5)]
    return [*lines, f"Results: {journal.folder}"]
