"""A study's evaluator, or the surrogates in its results, as a pymoo `Problem`."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from turbostudy import optimize
from turbostudy.doe.space import Space
from turbostudy.errors import InputError
from turbostudy.expressions import BASELINE
from turbostudy.studies.edits import study_record
from turbostudy.studies.journal import Journal, Record
from turbostudy.studies.responses import baseline_values
from turbostudy.studies.results import Result
from turbostudy.studies.run_table import RunTable, returned_names, run_table
from turbostudy.studies.sections.optimize import OptimizeSection
from turbostudy.studies.sections.variables import VariableSection
from turbostudy.studies.setup import Setup
from turbostudy.studies.study import Study


def as_problem(
    source: str | Path | Study | Result,
    *,
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    subject_to: Sequence[str] = (),
) -> optimize.SpaceProblem:
    """A study gives a problem that runs its evaluator; a Result, one that its surrogates predict.

    The goal is the study's own, unless objectives are given here.
    """
    goal = {"maximize": maximize, "minimize": minimize, "subject_to": subject_to} if maximize or minimize else None
    if isinstance(source, Result):
        return _of_surrogates(source, goal or source.summary.get("optimization", {}))
    study = source if isinstance(source, Study) else Study.from_file(source)
    if goal:
        study = study.model_copy(update={"optimize": OptimizeSection.model_validate(goal)})
    return _of_evaluator(Setup(study))


def _of_surrogates(result: Result, stated: dict[str, Any]) -> optimize.SpaceProblem:
    variables = []
    for name, described in result.summary["variables"].items():
        keys = next(
            keys
            for keys in (["choices"], ["levels"], ["low", "high", "step"], ["low", "high"])
            if keys[-1] in described
        )
        variables.append(VariableSection(**{key: described[key] for key in keys}).build(name))
    section = OptimizeSection(**{key: stated.get(key, []) for key in ("maximize", "minimize", "subject_to")})
    goal = optimize.Goal.parse(section.maximize, section.minimize, section.subject_to)
    cheap = [limit for limit in goal.limits if set(limit.quantity.names) <= set(result.summary["variables"])]
    runs = result.runs["run"].tolist()
    baseline = runs.index(result.summary["baseline"]) if "baseline" in result.summary else None
    goal = replace(
        goal,
        limits=[limit for limit in goal.limits if limit not in cheap],
        constants=baseline_values(goal.names, result.runs, baseline),
    )
    return optimize.surrogate_problem(Space(variables, cheap), goal, result.models)


def _of_evaluator(setup: Setup) -> optimize.SpaceProblem:
    if setup.responses.statistics:
        raise InputError(
            "a statistic over tolerances comes from a study's own surrogates, so it has no pymoo problem; use `run`"
        )
    if setup.evaluator.queued or setup.study.evaluator.kind == "manual":
        raise InputError("this evaluator does not answer at once, so it has no pymoo problem; use `run`")
    scratch = TemporaryDirectory(prefix="turbostudy-", ignore_cleanup_errors=True)  # lives as long as the problem
    setup.evaluator.prepare(Path(scratch.name), here=True)
    ids, start = itertools.count(1), [study_record(setup)]

    def evaluate(stage: str, designs: list[dict[str, Any]]) -> list[Record]:
        runs = [next(ids) for _ in designs]
        values = [[design[name] for name in setup.space.names] for design in designs]
        plan = {
            "type": "plan",
            "stage": stage,
            "names": setup.space.names,
            "new": runs,
            "values": values,
            "order": runs,
        }
        tasks = [
            setup.task(run, point, design)
            for run, design in zip(runs, designs, strict=True)
            for point in setup.responses.points
        ]
        return [plan, *setup.evaluator.records(tasks)]

    def table(records: list[Record]) -> RunTable:
        journal = Journal(Path(scratch.name))
        journal.rehearse(*start, *records)
        if returned := returned_names(journal):
            with setup.blame():
                setup.check_responses([*returned, *(setup.evaluator.responses or ())])
        return run_table(setup, journal)

    goal = setup.goal
    if setup.baseline is not None and any(name.startswith(BASELINE) for name in setup.names_read):
        start += evaluate("baseline", [setup.baseline])
        goal = table([]).goal
    return optimize.SpaceProblem(
        setup.space, goal, lambda designs: table(evaluate("design", designs.to_dict("records"))).frame[-len(designs) :]
    )
