"""Deciding which designs to run. Every plan is journalled before any of it is evaluated."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from turbostudy import optimize
from turbostudy.doe.design import Design
from turbostudy.errors import InputError, located
from turbostudy.studies.coarse import CoarseRuns
from turbostudy.studies.earlier import EarlierRuns
from turbostudy.studies.journal import Journal, Record, Run
from turbostudy.studies.run_table import designs_frame, run_table
from turbostudy.studies.sections.design import Adaptive, DesignSection, Replicable
from turbostudy.studies.setup import Setup
lazy from turbostudy.studies.adaptive import batch_size, next_designs

_DEFAULT_VALIDATION_RUNS = 10


class Planner:
    """`commit` takes the records of a plan, and must apply them to the journal."""

    def __init__(self, setup: Setup, journal: Journal, commit: Callable[..., None]) -> None:
        self.setup, self.journal, self.commit = setup, journal, commit
        self.coarse = None if setup.coarse is None else CoarseRuns(setup, journal.folder)
        self.feed: Callable[[], pd.DataFrame] | None = None  # a coarse study's next designs, from the fine study
        self._adapted = False

    @property
    def budget(self) -> int:
        """How many runs the journal may hold. Earlier runs are free, and coarse runs take their cost out of it."""
        spent = 0 if self.coarse is None else math.ceil(self.coarse.spent - 1e-9)
        return self._stated_budget + self._earlier - spent if self.setup.study.optimize else len(self.journal.runs)

    @property
    def _stated_budget(self) -> int:
        """If the study states none, the usual one, leaving at least 20 beyond the initial designs."""
        section = self.setup.study.optimize
        if section is not None and section.budget:
            return section.budget
        initial = sum(run.stage not in ("optimize", "earlier") for run in self.journal.runs.values())
        return max(self.setup.budget or 0, initial + 20)

    @property
    def _earlier(self) -> int:
        return sum(run.stage == "earlier" for run in self.journal.runs.values()) if self.setup.earlier else 0

    def plan_designs(self) -> None:
        """Plan the baseline and the designs, unless they are planned already with the same settings."""
        setup, study, journal = self.setup, self.setup.study, self.journal
        self._withdraw_unwanted()
        with located("earlier"):
            self._plan_earlier()
        before = len(journal.runs)
        if setup.baseline is not None and journal.designs.get("baseline", {}).get("section") != setup.baseline:
            with located("baseline"):
                self._check_in_pool(pd.DataFrame([setup.baseline]))
            self.plan("baseline", pd.DataFrame([setup.baseline]), {"section": setup.baseline})
        for stage, section in (("design", study.design), ("validation", study.validation)):
            if section is not None and journal.designs.get(stage, {}).get("section") != section.model_dump():
                with located(stage):
                    design = self._build(stage, section)
                about = {
                    "section": section.model_dump(),
                    "kind": design.kind,
                    "settings": dict(design.settings),
                }
                self.plan(stage, design.points, about, repeats=isinstance(section, Replicable))
        if len(journal.runs) > max(self.budget, before):
            raise InputError(
                f"optimize.budget = {self._stated_budget} is less than the {len(journal.runs) - self._earlier} designs "
                "planned before optimisation; it counts those too, so raise it or shrink the design"
            )

    def _plan_earlier(self) -> None:
        """Bring the journal's earlier runs into line with their table."""
        setup, journal = self.setup, self.journal
        earlier = None if setup.earlier is None else EarlierRuns(setup, setup.earlier)
        if earlier is None and "earlier" not in journal.designs:
            return
        listed = [] if earlier is None else setup.space.keys(earlier.designs)
        ids = {key: runs[0] for key, runs in self._ids().items()}
        if dropped := [ids[key] for key in ids.keys() - listed if journal.runs[ids[key]].stage == "earlier"]:
            self.commit({"type": "withdraw", "runs": sorted(dropped)})
        if earlier is not None:
            if journal.designs.get("earlier", {}).get("order") != [ids.get(key) for key in listed]:
                self.plan("earlier", earlier.designs, {"section": {}})
            self.commit(*earlier.outcomes(journal.designs["earlier"]["order"], journal))

    @property
    def adapting(self) -> bool:
        """Whether an adaptive design may still want runs. It comes before optimisation."""
        if self.feed is not None or self._adapted:
            return not self._adapted
        if not isinstance(self.setup.study.design, Adaptive):
            return False
        return all(run.stage != "optimize" for run in self.journal.runs.values())

    def adapt(self) -> list[Run]:
        """Plan an adaptive design's next batch, once no run is pending; none when its models are good enough."""
        if self.feed is not None:
            self._adapted = not (fed := self.plan("optimize", self.feed()))
            return fed

        setup, journal, section = self.setup, self.journal, self.setup.study.design
        assert isinstance(section, Adaptive)
        about = {key: journal.designs["design"][key] for key in ("section", "kind", "settings")}
        own, planned = self._own("design"), []
        count = batch_size(setup, section, len(own), len(journal.runs) - self._earlier)
        if count > 0 and len(more := next_designs(setup, run_table(setup, journal), section.target_r2, count)):
            planned = self.plan("design", pd.concat([own, more]), about)
        self._adapted = not planned
        return planned

    def propose(self, count: int) -> list[Run]:
        """Plan `count` more runs, or a generation, within the budget; none when it, or the space, is used up."""
        if self.budget <= len(self.journal.runs):
            return []
        table = run_table(self.setup, self.journal)

        def history() -> optimize.History:
            coarse = None if self.coarse is None else self.coarse.history(table.goal)
            return optimize.History(self.setup.space, table.goal, table.frame, self.budget, table.robust, coarse)

        proposer: optimize.Proposer
        if self._method == "surrogate":
            proposer = optimize.SurrogateProposer()
        else:
            proposer, count = optimize.EvolutionProposer(self._method, self._population), self._population
        if self.coarse is not None:
            self.coarse.explore(history, self._stated_budget)
        count = min(count, self.budget - len(self.journal.runs))
        return (
            self.plan("optimize", proposer.propose(history(), count, self.setup.rng("propose", len(table.frame))))
            if count > 0
            else []
        )

    @property
    def _method(self) -> str:
        section = self.setup.study.optimize
        return "surrogate" if section is None else section.chosen_method

    @property
    def _population(self) -> int:
        return min(max((self.setup.budget or 0) // 60, 30), 1000)

    def _ids(self) -> defaultdict[tuple[Any, ...], list[int]]:
        """Each design's runs: more than one where it is replicated."""
        space, runs = self.setup.space, self.journal.runs
        ids = defaultdict(list)
        for key, run in zip(space.keys(designs_frame(space, list(runs.values()))), runs, strict=True):
            ids[key].append(run)
        return ids

    def _default_runs(self, stage: str) -> int:
        space, budget = self.setup.space, self.setup.budget
        if stage == "validation":
            return _DEFAULT_VALIDATION_RUNS
        if isinstance(self.setup.study.design, Adaptive):
            return self.setup.study.design.first_runs(len(space))
        if space.pool is not None and not (self.setup.study.optimize and self.setup.study.optimize.budget):
            return len(space.pool)
        if budget is None:
            return max(10 * len(space) - self._earlier, 0)
        usual = len(space) // 2 + 7 if self._method == "surrogate" else self._population
        usual = usual if self.coarse is None else max(usual // 2, 4)
        return max(max(min(usual, budget // 3), 1) - self._earlier, 0)

    def _own(self, stage: str) -> pd.DataFrame:
        """The distinct designs that a stage has planned."""
        runs = [run for run in self.journal.runs.values() if run.stage == stage]
        return designs_frame(self.setup.space, runs).drop_duplicates()

    def _build(self, stage: str, section: DesignSection) -> Design:
        space, runs = self.setup.space, list(self.journal.runs.values())
        have = len(own := self._own(stage)) if section.filling else 0
        wanted = (getattr(section, "runs", None) or self._default_runs(stage)) - have
        design = section.build(space, self.setup.rng(stage, have), wanted, designs_frame(space, runs))
        if not len(design) and not runs:
            raise InputError("no design meets the limits on the variables; loosen optimize.subject_to")
        if (breaking := space.shortfall(design.points) > 0).any():
            raise InputError(
                f"{breaking.sum()} of its {len(design)} runs break a limit on the variables, and a design of kind "
                f"'{design.kind}' cannot move them; narrow the ranges, or use 'latin_hypercube' or 'd_optimal'"
            )
        self._check_in_pool(design.points)
        if have:
            design = replace(design, points=pd.concat([own, design.points]) if len(design) else own)
        return design.replicated(section.replicates if isinstance(section, Replicable) else 1)

    def _check_in_pool(self, points: pd.DataFrame) -> None:
        space = self.setup.space
        if space.pool is not None:
            listed = set(space.keys(space.pool))
            for key in space.keys(points):
                if key not in listed:
                    design = ", ".join(f"{name} = {value}" for name, value in zip(space.names, key, strict=True))
                    raise InputError(f"the table has no row with {design}; add it, or remove this table from the study")

    def plan(
        self, stage: str, points: pd.DataFrame, about: Record | None = None, *, repeats: bool = False
    ) -> list[Run]:
        """Give each point a run: one that already has that design, or a new one.

        With `repeats`, a point that comes again is a replicate, and gets another run.
        """
        space, journal = self.setup.space, self.journal
        ids = defaultdict(list) if stage == "optimize" else self._ids()  # a proposer never repeats a design
        record: dict[str, Any] = {
            "type": "plan",
            "stage": stage,
            "names": space.names,
            "new": [],
            "values": [],
        }
        order, seen = [], Counter[tuple[Any, ...]]()
        rows = zip(*(points[name].tolist() for name in space.names), strict=True)
        for key, values in zip(space.keys(points), rows, strict=True):
            if seen[key] == len(ids[key]):
                ids[key].append(journal.last_id + len(record["new"]) + 1)
                record["new"].append(ids[key][-1])
                record["values"].append(values)
            order.append(ids[key][seen[key]])
            seen[key] += repeats
        if about is not None or record["new"]:
            self.commit(record if about is None else record | about | {"order": order})
        return [journal.runs[run] for run in record["new"]]

    def _withdraw_unwanted(self) -> None:
        """Drop runs not yet begun that an edit has put outside the space, the budget or their design."""
        study, journal = self.setup.study, self.journal
        waiting = [run for run in journal.runs.values() if not run.begun]
        sections = {"design": study.design, "validation": study.validation}
        stale = {
            stage
            for stage, section in sections.items()
            if stage in journal.designs and journal.designs[stage]["section"] != (section and section.model_dump())
        }
        baseline = journal.designs.get("baseline", {}).get("section")
        stale |= {"baseline"} if baseline != self.setup.baseline else set()
        stale |= {"optimize"} if len(journal.runs) > self.budget or study.optimize is None else set()
        inside = self.setup.space.holds(designs_frame(self.setup.space, waiting))
        stale |= {
            run.stage
            for run, held in zip(waiting, inside, strict=True)
            if not held and run.stage not in ("baseline", "earlier")
        }
        kept = {run for stage, plan in journal.designs.items() if stage not in stale for run in plan["order"]}
        if unwanted := [run.id for run in waiting if run.stage in stale and run.id not in kept]:
            self.commit({"type": "withdraw", "runs": unwanted})


def describe_optimizer(setup: Setup, journal: Journal) -> dict[str, Any]:
    """For the summary: the method, and what was spent in runs of the study's own evaluator."""
    section = setup.study.optimize
    if section is None:
        return {}
    paid = sum(run.stage != "earlier" for run in journal.runs.values())
    about: dict[str, Any] = {"method": section.chosen_method, "cost": paid}
    if setup.coarse is not None:
        coarse = CoarseRuns(setup, journal.folder)
        about["cost"] += coarse.spent
        about["coarse"] = {"runs": len(coarse), "cost": coarse.spent, "source": setup.coarse.evaluator.description}
    return about
