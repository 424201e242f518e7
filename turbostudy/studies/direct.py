"""Calling a cheap evaluator at the many designs that sensitivity needs. Nothing is journalled."""

import pandas as pd

from turbostudy import progress
from turbostudy.studies.journal import Journal, Run
from turbostudy.studies.run_table import run_table
from turbostudy.studies.setup import Setup


class DirectEvaluation:
    """Frames of designs to frames of responses, with NaN for a failure. No design is evaluated twice."""

    def __init__(self, setup: Setup, journal: Journal) -> None:
        self._setup, self._journal = setup, journal
        self._known = {tuple(run.design.values()): run for run in journal.runs.values() if run.outcomes}

    def __call__(self, designs: pd.DataFrame) -> pd.DataFrame:
        setup, names = self._setup, self._setup.space.names
        scratch = Journal(self._journal.folder)
        scratch.study, scratch.designs = self._journal.study, self._journal.designs
        rows = list(zip(*(designs[name].tolist() for name in names), strict=True))
        new = [row for row in dict.fromkeys(rows) if row not in self._known]
        with progress.task("Evaluating for sensitivity", len(new)) as advance:
            for row in new:
                run = self._known[row] = Run(0, dict(zip(names, row, strict=True)), "sensitivity")
                for point in scratch.points:
                    run.outcomes[point] = setup.evaluator.evaluate(setup.task(0, point, run.design))
                advance(1)
        # The study's own runs come first, since derived responses may read the baseline.
        scratch.runs = self._journal.runs | {-1 - index: self._known[row] for index, row in enumerate(rows)}
        return run_table(setup, scratch).frame[len(self._journal.runs) :]
