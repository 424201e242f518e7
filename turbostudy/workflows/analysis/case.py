"""What analysis is given, whether it comes from a study or a bare table, and what it hands on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.doe.design import Design
from turbostudy.doe.space import Space
from turbostudy.expressions import Expression
from turbostudy.optimize.goal import Goal
from turbostudy.pictures import Picture
from turbostudy.studies.outcome import Point
from turbostudy.studies.sections.sensitivity import SensitivitySection
from turbostudy.studies.sections.surrogate import SurrogateSection


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    title: str
    source: str  # a sentence on where the numbers come from
    space: Space
    goal: Goal
    runs: pd.DataFrame  # run, status, cause, the variables, the responses
    responses: Mapping[str, str]  # name to unit
    stages: Sequence[str]  # a run: baseline, design, validation, optimize or table
    provenance: Mapping[str, Any]
    seed: int = 0
    columns: Mapping[str, str] = field(default_factory=dict)  # variables' headers in tables, where they differ
    surrogate: SurrogateSection = field(default_factory=SurrogateSection)
    sensitivity: SensitivitySection = field(default_factory=SensitivitySection)
    baseline: int | None = None  # its position in `runs`
    design: Design | None = None
    groups: pd.Series | None = None  # held out whole
    derived: Mapping[str, Expression] = field(default_factory=dict)  # responses that are formulas, in working order
    witnesses: pd.DataFrame | None = None  # results that were not asked for, but may show that a run diverged
    cheap: bool = False  # whether thousands of runs would have cost less than a model of them
    suggest: int = 0
    predicted: Sequence[str] = ()  # responses that are statistics from surrogates, and not results of runs
    optimizer: Mapping[str, Any] = field(default_factory=dict)  # its method, and what coarse runs cost
    notes: Sequence[str] = ()
    evaluate: Callable[[pd.DataFrame], pd.DataFrame] | None = None  # designs to responses, if it is cheap
    draw: Callable[[Mapping[str, Point]], list[Picture]] | None = None

    @property
    def modelled(self) -> list[str]:
        names = self.responses if self.surrogate.responses is None else self.surrogate.responses
        return [name for name in names if name not in self.predicted]

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass
class Findings:
    summary: dict[str, Any]
    details: dict[str, Any]
    models: dict[str, Any] = field(default_factory=dict)

    def distrust(self, response: str) -> str | None:
        """Why nothing should be read from a response's model, or None if it has earned trust."""
        found = self.summary["surrogates"].get(response, {"withheld": "it has no model"})
        if found.get("skilled"):
            return None
        return found.get("withheld") or f"its model has no skill on held-out runs (R² = {found['r2']:.2f})"
