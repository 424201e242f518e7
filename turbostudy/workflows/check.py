"""`check`: all that can be known about a study without running it."""

from collections import Counter
from pathlib import Path

from turbostudy.errors import listing
from turbostudy.workflows.session import open_study
lazy from turbostudy.studies.driver import prepare_coarse
lazy from turbostudy.studies.planner import Planner
lazy from turbostudy.studies.session import rehearse


def check(study: Path, out: Path | None = None, scheduler: str | None = None) -> list[str]:
    """Raises InputError as `run` would; otherwise says what `run` would do."""
    setup, folder = open_study(study, out)

    journal, _ = rehearse(setup, folder)
    if setup.study.evaluator.kind != "manual":
        with setup.blame():
            setup.evaluator.prepare(folder.resolve(), here=setup.study.cluster is None and scheduler is None)
    prepare_coarse(planner := Planner(setup, journal, journal.rehearse))
    counts = Counter(run.stage for run in journal.runs.values())
    counts["optimize"] += max(planner.budget - len(journal.runs), 0)
    returned = setup.evaluator.responses
    done = len(journal.runs) - len(journal.having("pending"))
    return [
        f"{study} is valid.",
        f"Variables: {listing(setup.space.names)}",
        f"Responses: {'checked after the first run' if returned is None else listing(setup.kept(returned))}",
        f"Designs: {counts.total()} ({listing(f'{count} {stage}' for stage, count in counts.items() if count)}), "
        f"of which {done} are done",
        f"Results go to {folder}",
    ]
