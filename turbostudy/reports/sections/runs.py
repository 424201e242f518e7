"""The runs themselves, and why any failed."""

from turbostudy.errors import listing
from turbostudy.reports.blocks import Block, Section, Table
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_ROWS = 200


def build(result: Result) -> Section:
    runs, blocks = result.runs, list[Block]()
    if len(failed := runs[runs["status"] == "failed"]):
        causes = [(cause, len(ids), listing(ids)) for cause, ids in failed.groupby("cause")["run"]]
        causes.sort(key=lambda row: -row[1])
        blocks.append(Table(["Cause of failure", "Count", "Runs"], causes[:_MOST_ROWS], "No model uses a failed run."))
    names = [*result.summary["responses"], *result.summary["variables"]]
    shown = runs.assign(cause=result.details["stages"])[["run", "status", "cause", *names]].head(_MOST_ROWS)
    header = ["Run", "Status", "Stage", *(label(result, name) for name in names)]
    caption = f"{len(shown):,} of the {len(runs):,} runs; runs.csv holds them all."
    return Section("Runs", [*blocks, Table(header, shown.astype(object).to_numpy().tolist(), caption)])
