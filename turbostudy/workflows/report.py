"""`report`: results and a report from what a study has recorded, with no new run."""

from collections.abc import Mapping
from pathlib import Path

from turbostudy import progress
from turbostudy.doe.design import Design
from turbostudy.errors import InputError
from turbostudy.pictures import Picture
from turbostudy.reports import write_report
from turbostudy.studies.direct import DirectEvaluation
from turbostudy.studies.edits import carry_over
from turbostudy.studies.folders import results_folder
from turbostudy.studies.journal import Journal
from turbostudy.studies.outcome import Point
from turbostudy.studies.planner import describe_optimizer
from turbostudy.studies.recovery import recover
from turbostudy.studies.results import Result, protect
from turbostudy.studies.run_table import returned_names, run_table
from turbostudy.studies.setup import Setup
from turbostudy.workflows.session import open_study
lazy from turbostudy.workflows.analysis import conclude
lazy from turbostudy.workflows.analysis.case import Case


def report(target: Path, out: Path | None = None) -> Result:
    """`target` is a study file, or a results folder to redraw as it stands."""
    folder = results_folder(target, out)
    if target.is_dir():
        result = Result(folder)
        write_report(result)
        return result
    setup, folder = open_study(target, out)
    journal = Journal.read(folder)
    recover(journal)
    if not journal.runs:
        raise InputError(f"{folder}: holds no runs; start with: turbostudy run {target}")
    protect(folder, list(setup.evaluator.files))
    with setup.blame():
        # The runs are reported as they were obtained, whatever the evaluator has become since.
        records = carry_over(setup, journal, same_evaluator=True)
        journal.rehearse(*(record for record in records if record["type"] == "study"))
        if returned := returned_names(journal):
            setup.check_responses([*returned, *(setup.evaluator.responses or ())])
    with progress.shown():
        return conclude_study(setup, journal)


def conclude_study(setup: Setup, journal: Journal) -> Result:

    study, space = setup.study, setup.space
    table = run_table(setup, journal)
    design = None
    if planned := journal.designs.get("design"):
        points = table.frame.set_index("run").loc[planned["order"], space.names]
        design = Design(planned["kind"], space, points, planned["settings"])
    case = Case(
        title=study.title or (study.file.stem if study.file else "Study"),
        source=setup.evaluator.description,
        space=space,
        goal=table.goal,
        runs=table.frame,
        responses={name: setup.unit_of(name) for name in table.responses},
        stages=[run.stage for run in journal.runs.values()],
        provenance={"study": study.text},
        seed=study.seed,
        surrogate=study.surrogate,
        sensitivity=study.sensitivity.with_tolerances(setup.tolerances),
        baseline=table.baseline,
        design=design,
        evaluate=DirectEvaluation(setup, journal) if study.sensitivity.source == "evaluator" else None,
        predicted=[*setup.responses.statistics, *setup.responses.predicted],
        cheap=study.may_be_cheap and study.earlier is None,
        derived=setup.responses.derived,
        optimizer=describe_optimizer(setup, journal),
        columns={name: section.column for name, section in study.variables.items() if section.column},
        draw=lambda designs: _pictures(setup, journal, designs),
    )
    return conclude(case, journal.folder)


def _pictures(setup: Setup, journal: Journal, designs: Mapping[str, Point]) -> list[Picture]:
    """The evaluator's drawings of these designs, and of their results."""
    results = {
        name: [run.outcomes[point] for point in journal.points]
        for name, design in designs.items()
        for run in journal.runs.values()
        if run.design == design and journal.status(run)[0] == "ok"
    }
    inputs = {name: setup.task(0, journal.points[0], design).inputs for name, design in designs.items()}
    return setup.evaluator.pictures(inputs) + setup.evaluator.result_pictures(results)
