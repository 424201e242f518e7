"""The journal as a table of runs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from turbostudy import optimize
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice
from turbostudy.errors import RunFailed
from turbostudy.optimize.goal import Goal
from turbostudy.studies.journal import Journal, Run
from turbostudy.studies.responses import baseline_values
from turbostudy.studies.setup import Setup


@dataclass(frozen=True, eq=False)
class RunTable:
    frame: pd.DataFrame  # run, status, cause, the variables, the responses (NaN unless ok)
    responses: list[str]
    goal: Goal  # with the baseline's values filled in
    baseline: int | None  # its position in the frame
    robust: optimize.Robustness | None


def designs_frame(space: Space, runs: list[Run]) -> pd.DataFrame:
    frame = pd.DataFrame({name: [run.design[name] for run in runs] for name in space.names})
    for variable in space:
        if isinstance(variable, Choice):  # old runs may hold a choice that has since been dropped
            options = list(dict.fromkeys([*variable.values, *frame[variable.name]]))
            frame[variable.name] = pd.Categorical(frame[variable.name], categories=options)
    return frame


def returned_names(journal: Journal) -> list[str]:
    """Every response that some successful evaluation has returned."""
    names: dict[str, float] = {}
    for run in journal.runs.values():
        for outcome in run.outcomes.values():
            names |= outcome.values if outcome.status == "ok" else {}
    return list(names)


def run_table(setup: Setup, journal: Journal) -> RunTable:
    """A run also counts as failed if a response is outside its physical range, or lacks a needed value."""
    runs, responses = list(journal.runs.values()), setup.responses
    returned = setup.kept(returned_names(journal) or setup.evaluator.responses or responses.measured)
    measured = {
        f"{point}.{name}" if point else name: np.array(
            [run.outcomes[point].values.get(name, np.nan) if point in run.outcomes else np.nan for run in runs]
        )
        for name in returned
        for point in responses.points
    }
    unfilled = [name for name in (*setup.evaluator.overall, *setup.needed) if name not in measured]
    measured |= {name: np.full(len(runs), np.nan) for name in unfilled}
    status, cause = np.array([journal.status(run) for run in runs], dtype=object).reshape(-1, 2).T
    for position in np.flatnonzero(status == "ok") if setup.evaluator.overall else ():
        try:
            overall = setup.evaluator.combine([runs[position].outcomes[point] for point in responses.points])
        except RunFailed as failure:
            status[position], cause[position] = "failed", str(failure)
        else:
            for name, value in overall.items():
                measured[name][position] = value
    frame = pd.concat([designs_frame(setup.space, runs), pd.DataFrame(measured)], axis=1)
    planned = journal.designs.get("baseline") if setup.baseline is not None else None
    baseline = list(journal.runs).index(planned["order"][0]) if planned else None
    responses.derive(frame, baseline)
    names = [*measured, *(name for name in responses.derived if name not in responses.predicted)]
    for name in names:
        values = frame[name].to_numpy()
        for position in np.flatnonzero((status == "ok") & responses.breach(name, values)):
            status[position], cause[position] = (
                "failed",
                f"{name} = {values[position]:g} is outside its physical range",
            )
        if name in setup.names_read:
            missing = (status == "ok") & ~np.isfinite(values)
            status[missing], cause[missing] = "failed", f"{name} has no finite value"
    frame[names] = frame[names].where(np.isfinite(frame[names]) & (status == "ok")[:, None])
    head = pd.DataFrame({"run": [run.id for run in runs], "status": list(status), "cause": list(cause)})
    frame = pd.concat([head, frame], axis=1)
    robust = None
    if responses.statistics:
        robust = optimize.Robustness(setup.tolerances, responses.statistics, responses.predicted)
        frame = frame.assign(**robust.predict(setup.space, frame))
        responses.derive(frame, baseline, predicted=True)
        names += [*responses.statistics, *responses.predicted]
        robust = replace(robust, constants=baseline_values(setup.names_read, frame, baseline))
    goal = replace(setup.goal, constants=baseline_values(setup.goal.names, frame, baseline))
    return RunTable(frame, names, goal, baseline, robust)
