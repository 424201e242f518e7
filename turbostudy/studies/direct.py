"""Calling a cheap evaluator at the many designs that sensitivity needs. Nothing is journalled."""

from typing import Any

import pandas as pd

from turbostudy import progress
from turbostudy.studies.journal import Journal, Run
from turbostudy.studies.outcome import Outcome
from turbostudy.studies.run_table import run_table
from turbostudy.studies.setup import Setup

_AT_ONCE = 256


class DirectEvaluation:
    """Frames of designs to frames of responses, with NaN for a failure. No design is evaluated twice."""

    def __init__(self, setup: Setup, journal: Journal) -> None:
        self._setup, self._journal = setup, journal
        self._known = {tuple(map(run.design.get, setup.space.names)): run for run in journal.having("ok")}

    def __call__(self, designs: pd.DataFrame) -> pd.DataFrame:
        setup, names = self._setup, self._setup.space.names
        scratch = Journal(self._journal.folder)
        scratch.study, scratch.designs = self._journal.study, self._journal.designs
        rows = list(zip(*(designs[name].tolist() for name in names), strict=True))
        new = [row for row in dict.fromkeys(rows) if row not in self._known]
        with progress.task("Evaluating for sensitivity", len(new)) as advance:
            for start in range(0, len(new), _AT_ONCE):
                self._evaluate(new[start : start + _AT_ONCE])
                advance(min(_AT_ONCE, len(new) - start))
        # The study's own runs come first, since derived responses may read the baseline.
        scratch.runs = self._journal.runs | {-1 - index: self._known[row] for index, row in enumerate(rows)}
        return run_table(setup, scratch).frame[len(self._journal.runs) :]

    def _evaluate(self, rows: list[tuple[Any, ...]]) -> None:
        setup = self._setup
        runs = [Run(0, dict(zip(setup.space.names, row, strict=True)), "sensitivity") for row in rows]
        for point in self._journal.points:
            records = setup.evaluator.records([setup.task(0, point, run.design) for run in runs])
            for run, record in zip(runs, records, strict=True):
                status: Any = "ok" if record["status"] == "ok" else "failed"
                run.outcomes[point] = Outcome(status, record["values"], details=record.get("details"))
        self._known.update(zip(rows, runs, strict=True))
