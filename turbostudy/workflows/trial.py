"""`check --trial`: make one of the study's runs, and show what was read. It is kept, so nothing is paid twice."""

from collections.abc import Iterator
from pathlib import Path

from turbostudy.errors import StudyStopped
from turbostudy.workflows.session import open_study
lazy from turbostudy.studies.driver import drive
lazy from turbostudy.studies.run_table import run_table
lazy from turbostudy.studies.session import running


def trial(study: Path, out: Path | None = None, scheduler: str | None = None) -> Iterator[str]:
    """Lines to show. The design is the first without a success; if it fails, StudyStopped gives the log."""
    setup, folder = open_study(study, out)

    with running(setup, folder) as planner:
        journal = planner.journal
        run = next(iter(journal.having("pending") or journal.having("failed") or journal.runs.values()))
        yield f"Trial of run {run.id}: {', '.join(f'{name} = {value}' for name, value in run.design.items())}"
        if journal.status(run)[0] == "failed":
            journal.append({"type": "reopen", "runs": [run.id], "all": False})
        logs = drive(planner, scheduler=scheduler, only=run)
        table = run_table(setup, journal)
        row = table.frame.set_index("run").loc[run.id]
        if row["status"] != "ok":
            if journal.status(run)[0] == "failed":  # likely the set-up's fault, so not held against the design
                journal.append({"type": "reopen", "runs": [run.id], "all": False})
            log = "".join(f"\n\n{each.rstrip()}" for each in logs if each not in row["cause"])
            raise StudyStopped(f"the trial failed: {row['cause']}{log}")
        for name in table.responses:
            yield f"  {name} = {row[name]:.8g} {setup.unit_of(name)}".rstrip()
        seconds = sum(outcome.seconds for outcome in run.outcomes.values())
        yield f"It took {seconds:.3g} s, and counts as a run of the study."
