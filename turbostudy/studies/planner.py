"""Deciding which designs to run. Every plan is journalled before any of it is evaluated."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from turbostudy import optimize
from turbostudy.doe.design import Design
from turbostudy.errors import InputError, located
from turbostudy.studies.journal import Journal, Record, Run
from turbostudy.studies.run_table import designs_frame, run_table
from turbostudy.studies.sections.design import DesignSection
from turbostudy.studies.setup import Setup

_DEFAULT_VALIDATION_RUNS = 10


class Planner:
    """`commit` takes the records of a plan, and must apply them to the journal."""

    def __init__(self, setup: Setup, journal: Journal, commit: Callable[..., None]) -> None:
        self.setup, self.journal, self.commit = setup, journal, commit
        self._proposer: optimize.Proposer | None = None

    @property
    def budget(self) -> int:
        """Designs in all. Unless stated, it leaves at least 20 beyond the initial ones."""
        section, planned = self.setup.study.optimize, len(self.journal.runs)
        if section is None or self.setup.budget is None:
            return planned
        initial = sum(run.stage != "optimize" for run in self.journal.runs.values()) if not section.budget else 0
        return section.budget or max(self.setup.budget, initial + 20)

    def plan_designs(self) -> None:
        """Plan the baseline and the designs, unless they are planned already with the same settings."""
        setup, study, journal = self.setup, self.setup.study, self.journal
        self._withdraw_unwanted()
        before = len(journal.runs)
        if setup.baseline is not None and journal.designs.get("baseline", {}).get("section") != setup.baseline:
            with located("baseline"):
                self._check_in_pool(pd.DataFrame([setup.baseline]))
            self._plan("baseline", pd.DataFrame([setup.baseline]), {"section": setup.baseline})
        for stage, section in (("design", study.design), ("validation", study.validation)):
            if section is not None and journal.designs.get(stage, {}).get("section") != section.model_dump():
                with located(stage):
                    design = self._build(stage, section)
                about = {
                    "section": section.model_dump(),
                    "kind": design.kind,
                    "settings": dict(design.settings),
                }
                self._plan(stage, design.points, about, extend=section.filling)
        if len(journal.runs) > max(self.budget, before):
            raise InputError(
                f"optimize.budget = {self.budget} is less than the {len(journal.runs)} designs planned before "
                "optimisation; it counts those too, so raise it or shrink the design"
            )

    def propose(self, count: int) -> list[Run]:
        """Plan up to `count` more runs within the budget; none when it, or the space, is used up."""
        count = min(count, self.budget - len(self.journal.runs))
        if count <= 0:
            return []
        table = run_table(self.setup, self.journal)
        history = optimize.History(self.setup.space, table.goal, table.frame, self.budget)
        self._proposer = self._proposer or optimize.SurrogateProposer()
        return self._plan(
            "optimize", self._proposer.propose(history, count, self.setup.rng("propose", len(table.frame)))
        )

    def _default_runs(self, stage: str) -> int:
        space, budget = self.setup.space, self.setup.budget
        if stage == "validation":
            return _DEFAULT_VALIDATION_RUNS
        if space.pool is not None and not (self.setup.study.optimize and self.setup.study.optimize.budget):
            return len(space.pool)
        return 10 * len(space) if budget is None else max(min(max(2 * len(space) + 2, 8), budget // 3), 1)

    def _build(self, stage: str, section: DesignSection) -> Design:
        space, runs = self.setup.space, list(self.journal.runs.values())
        have = sum(run.stage == stage for run in runs)
        wanted = (getattr(section, "runs", None) or self._default_runs(stage)) - have
        taken = designs_frame(space, runs)
        if section.filling and wanted <= 0:
            return Design(section.model_dump()["kind"], space, taken[:0])
        design = section.build(space, self.setup.rng(stage, have), wanted, taken)
        if not len(design) and not runs:
            raise InputError("no design meets the limits on the variables; loosen optimize.subject_to")
        if (breaking := space.shortfall(design.points) > 0).any():
            raise InputError(
                f"{breaking.sum()} of its {len(design)} runs break a limit on the variables, and a design of kind "
                f"'{design.kind}' cannot move them; narrow the ranges, or use a Latin hypercube"
            )
        self._check_in_pool(design.points)
        return design

    def _check_in_pool(self, points: pd.DataFrame) -> None:
        space = self.setup.space
        if space.pool is not None:
            listed = set(space.keys(space.pool))
            for key in space.keys(points):
                if key not in listed:
                    design = ", ".join(f"{name} = {value}" for name, value in zip(space.names, key, strict=True))
                    raise InputError(f"the table has no row with {design}; add it, or remove this table from the study")

    def _plan(
        self, stage: str, points: pd.DataFrame, about: Record | None = None, *, extend: bool = False
    ) -> list[Run]:
        """Give each point a run: the one that already has that design, or a new one."""
        space, journal = self.setup.space, self.journal
        known = designs_frame(space, list(journal.runs.values()))
        ids = dict(zip(space.keys(known), journal.runs, strict=True))
        record: dict[str, Any] = {
            "type": "plan",
            "stage": stage,
            "names": space.names,
            "new": [],
            "values": [],
        }
        order = [run.id for run in journal.runs.values() if run.stage == stage] if extend else []
        rows = zip(*(points[name].tolist() for name in space.names), strict=True)
        for key, values in zip(space.keys(points), rows, strict=True):
            if key not in ids:
                ids[key] = journal.last_id + len(record["new"]) + 1
                record["new"].append(ids[key])
                record["values"].append(values)
            order.append(ids[key])
        if about is not None or record["new"]:
            self.commit(record if about is None else record | about | {"order": order})
        return [journal.runs[run] for run in record["new"]]

    def _withdraw_unwanted(self) -> None:
        """Drop runs not yet begun that an edit has put outside the space, the budget or their design."""
        study, journal = self.setup.study, self.journal
        waiting = [run for run in journal.runs.values() if not run.outcomes]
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
        stale |= {run.stage for run, held in zip(waiting, inside, strict=True) if not held and run.stage != "baseline"}
        kept = {run for stage, plan in journal.designs.items() if stage not in stale for run in plan["order"]}
        if unwanted := [run.id for run in waiting if run.stage in stale and run.id not in kept]:
            self.commit({"type": "withdraw", "runs": unwanted})
