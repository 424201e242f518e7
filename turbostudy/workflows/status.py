"""`status`: how far a study has come, from its journal and its workers' claims."""

from pathlib import Path

from turbostudy.errors import InputError, listing
from turbostudy.studies.executors.claims import Claim
from turbostudy.studies.folders import results_folder
from turbostudy.studies.journal import Journal
from turbostudy.studies.recovery import recover


def status(target: Path, out: Path | None = None) -> list[str]:
    if not target.exists():
        raise InputError(f"{target}: there is no such study file or results folder")
    journal = Journal.read(results_folder(target, out))
    if journal.study is None:
        if (journal.folder / "summary.json").is_file():
            return [f"{journal.folder} holds the analysis of a table, which has no runs to make."]
        return [f"No runs yet in {journal.folder}."]
    recover(journal)
    ok, failed, pending = (len(journal.having(status)) for status in ("ok", "failed", "pending"))
    budget = f", of a budget of {journal.study['budget']}" if journal.study["budget"] else ""
    seconds = sum(outcome.seconds for run in journal.runs.values() for outcome in run.outcomes.values())
    lines = [f"{ok} ok, {failed} failed, {pending} pending{budget}."]
    lines += [f"Time in the evaluator: {seconds:,.1f} s."] if seconds else []
    lines += [f"  {count} failed: {cause}" for cause, count in journal.causes().most_common(5)]
    live = (claim.run for claim in Claim.all(journal.folder) if claim.stored() is None and claim.is_live())
    news = journal.unfinished.items()
    for label, runs in (
        ("Running now", sorted(set(live))),
        ("In the queue", [f"{key[0]} (job {job['id']})" for key, _ in news if (job := journal.job(key))]),
        ("To be tried again", [f"{key[0]} ({each.cause})" for key, each in news if each.status == "retry"]),
        ("Told in part", [key[0] for key, each in news if each.status == "partial"]),
    ):
        lines += [f"{label}: run {listing(runs)}"] if runs else []
    return [*lines, f"Results: {journal.folder}"]
