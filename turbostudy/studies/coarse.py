"""The cheaper of two fidelities: a study of its own in a subfolder, so that its runs can never reach the front."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from turbostudy import optimize
from turbostudy.errors import located
from turbostudy.expressions import BASELINE
from turbostudy.studies.journal import Journal
from turbostudy.studies.responses import baseline_values
from turbostudy.studies.run_table import returned_names, run_table
from turbostudy.studies.setup import Setup
from turbostudy.units import convert
lazy from turbostudy.studies.driver import drive
lazy from turbostudy.studies.session import running

FOLDER_NAME = "coarse"
_MOST_RUNS = 400
_MOST_SHARE = 0.5  # of the budget


class CoarseRuns:
    def __init__(self, setup: Setup, folder: Path) -> None:
        assert setup.study.coarse is not None and setup.coarse is not None
        self._fine, self._setup, self._folder = setup, setup.coarse, folder / FOLDER_NAME
        self._cost, self._workers = setup.study.coarse.cost, setup.study.coarse.workers
        self._journal = Journal.read(self._folder)

    def __len__(self) -> int:
        return len(self._journal.runs)

    @property
    def spent(self) -> float:
        """In runs of the study's own evaluator."""
        return self._cost * len(self)

    def explore(self, history: Callable[[], optimize.History], budget: int) -> None:
        """Finish what is planned, then make coarse runs for as long as they are worth more than a fine one."""

        def wanted() -> pd.DataFrame:
            if returned := returned_names(self._journal):
                with self._fine.blame():
                    self._fine.check_coarse([*returned, *self._setup.evaluator.overall])
            now = history()
            # The last of the budget is for a fine run.
            left = min(_MOST_SHARE * budget - self.spent, now.budget - len(now.runs) - 1) / max(self._cost, 1e-9)
            count = int(min(max(self._workers, min(0.2 / max(self._cost, 1e-9), 5)), left, _MOST_RUNS - len(self)))
            rng = self._fine.rng("coarse", len(now.runs) + len(self))
            scouting = self._fine.scouting_runs
            if now.coarse is not None and (wanting := min(scouting - len(self), int(left), max(count, 3))) > 0:
                return optimize.SurrogateProposer().propose(replace(now.coarse, budget=scouting), wanting, rng)
            return optimize.SurrogateProposer().propose_coarse(now, self._cost, count, rng)

        with running(self._setup, self._folder) as planner:
            self._journal, planner.feed = planner.journal, wanted
            if self._journal.having("pending") or planner.adapt():
                drive(planner, self._workers)

    def history(self, goal: optimize.Goal) -> optimize.History:
        """Its runs, with the fine study's derived responses; NaN for those that it cannot give."""
        table = run_table(self._setup, self._journal)
        frame = table.frame.assign(**{name: np.nan for name in self._fine.needed if name not in table.frame})
        for name in self._fine.needed:
            if (unit := self._setup.unit_of(name)) and (wanted := self._fine.unit_of(name)) and unit != wanted:
                with self._fine.blame(), located(f"coarse.evaluator: {name}"):
                    frame[name] = convert(frame[name].to_numpy(), unit, wanted)
        self._fine.responses.derive(frame, table.baseline)
        frame = frame.assign(
            **{name: np.nan for each in goal.names if (name := each.removeprefix(BASELINE)) not in frame}
        )
        goal = replace(goal, constants=baseline_values(goal.names, frame, table.baseline))
        return optimize.History(self._fine.space, goal, frame, len(frame))
