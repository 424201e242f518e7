"""A study checked and made ready: its space, goal, responses and evaluator."""

import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Tolerance
from turbostudy.errors import InputError, hint, listing, located
from turbostudy.expressions import BASELINE, PREDICTED, parse_limits
from turbostudy.optimize.goal import Goal
from turbostudy.studies.design_checks import check_designs
from turbostudy.studies.evaluators.base import Context
from turbostudy.studies.outcome import RESERVED, Point, Task
from turbostudy.studies.responses import Responses
from turbostudy.studies.sections.design import LatinHypercube
from turbostudy.studies.sections.optimize import MOST_SURROGATE_RUNS, CoarseSection
from turbostudy.studies.sections.surrogate import SurrogateSection
from turbostudy.studies.study import Study

_SCOUTING_SHARE = 0.1  # of the budget


class Setup:
    """Making one checks all that can be checked without a run."""

    def __init__(self, study: Study, place: str = "") -> None:
        """`place` is the table that a study within a study comes from."""
        self.study, self._place = study, place
        with located(place) if place else self.blame():
            self._prepare()

    def blame(self) -> AbstractContextManager[None]:
        """Name the study file in any InputError raised inside."""
        return located(f"{self.study.file or 'study'}: {self._place}".removesuffix(": "))

    def _prepare(self) -> None:
        study, optimize = self.study, self.study.optimize
        maximize, minimize = (optimize.maximize, optimize.minimize) if optimize else ([], [])
        with located("optimize.subject_to"):
            limits = [limit for text in (optimize.subject_to if optimize else []) for limit in parse_limits(text)]
        self.responses = Responses(study.responses, [*maximize, *minimize], limits, list(study.points))
        with located("optimize"):
            self.goal = Goal(
                [self.responses.objectives[text] for text in maximize],
                [self.responses.objectives[text] for text in minimize],
                [each for each in limits if set(each.quantity.names) - study.variables.keys()],
            )
        for limit in self.goal.limits:
            if limit.exact:
                raise InputError(
                    f"optimize.subject_to: no run would meet '{limit.text}' to the last digit; "
                    "add a tolerance, as in +- 0.5 or +- 1%, or +- 0 for a count"
                )
        self.tolerances = {
            name: Tolerance(each.tolerance, each.distribution)
            for name, each in study.variables.items()
            if each.tolerance
        }
        self._check_method()
        with located("evaluator"):
            self.evaluator = study.evaluator.build(self._context())
        self.evaluator.named = self.names_used
        units = self.evaluator.input_units
        self.space = Space(
            [section.build(name, units.get(name, "")) for name, section in study.variables.items()],
            [each for each in limits if each not in self.goal.limits],
            self.evaluator.pool,
        )
        check_designs(study, self.space, statistics=bool(self.responses.statistics))
        with located("sensitivity"):
            study.sensitivity.check_variables(self.space)
        with located("baseline"):
            self.baseline = None if study.baseline is None else self._baseline(study.baseline)
        for name in self.names_read:
            if name.startswith(BASELINE) and self.baseline is None:
                raise InputError(f"'{name}' needs a baseline; add a [baseline] table")
        if self.evaluator.responses is not None:
            self.check_responses(self.evaluator.responses)
        with located("surrogate.model"):
            for model in study.surrogate.model if "model" in study.surrogate.model_fields_set else ():
                model.prepare(self._context().folder, self._context().columns)
        self.earlier = None if study.earlier is None else self._context().folder / study.earlier.file
        if self.earlier is not None:
            self.evaluator.files = [*self.evaluator.files, self.earlier]
        self.coarse = None if study.coarse is None else self._coarse(study.coarse)

    def _check_method(self) -> None:
        statistics, optimize = self.responses.statistics, self.study.optimize
        if statistics and not self.tolerances:
            text = next(iter(statistics)).removeprefix(PREDICTED)
            raise InputError(f"'{text}' needs a tolerance; give a variable one, as in tolerance = 0.5")
        if self.study.coarse and optimize is None:
            raise InputError("coarse: only the optimiser uses it; add [optimize], or remove it")
        if (statistics or self.study.coarse) and optimize and optimize.chosen_method != "surrogate":
            needs = "[coarse]" if self.study.coarse else "a statistic over tolerances"
            raise InputError(
                f"optimize: {needs} needs surrogates; set that method, or a budget up to {MOST_SURROGATE_RUNS:,}"
            )

    def _coarse(self, section: CoarseSection) -> Setup:
        """The study of the coarse evaluator: the same variables and points, a design of its own, and no goal."""
        changes = dict.fromkeys(("coarse", "earlier", "optimize", "validation", "cluster")) | {
            "evaluator": section.evaluator,
            "responses": {},
            "baseline": self.baseline,
            "design": LatinHypercube(runs=min(self.scouting_runs, len(self.space) + 6)),
            "surrogate": SurrogateSection(),
        }
        coarse = Setup(self.study.model_copy(update=changes), "coarse")
        coarse.space = replace(coarse.space, limits=self.space.limits)
        coarse.evaluator.named = self.names_used
        if coarse.evaluator.responses is not None:
            self.check_coarse([*coarse.evaluator.responses, *coarse.evaluator.overall])
        return coarse

    @property
    def scouting_runs(self) -> int:
        """How many coarse runs go to optimising the coarse evaluator alone, before it is known to be of any use."""
        cost = self.study.coarse.cost if self.study.coarse else 1.0
        return max(int(min(15 * len(self.space), _SCOUTING_SHARE * (self.budget or 0) / max(cost, 1e-9), 200)), 1)

    def check_coarse(self, returned: Iterable[str]) -> None:
        needed = list(dict.fromkeys(map(self.responses.own_name, self.needed)))
        if not set(returned) & set(needed):
            raise InputError(f"coarse.evaluator: returns none of {listing(needed)}; give its responses the same names")

    @property
    def names_read(self) -> list[str]:
        formulas = self.responses.derived.values()
        read = [*self.goal.names, *(name for formula in formulas for name in formula.names)]
        return list(dict.fromkeys([*read, *(each.of for each in self.responses.statistics.values())]))

    @property
    def names_used(self) -> set[str]:
        """The variables and responses that the study file names."""
        named = [*self.study.variables, *self.study.responses, *self.needed, *(self.study.surrogate.responses or ())]
        return set(map(self.responses.own_name, named))

    @property
    def needed(self) -> list[str]:
        """The evaluator's columns that the goal and the derived responses read."""
        names = dict.fromkeys(name.removeprefix(BASELINE) for name in self.names_read)
        given = {*self.study.variables, *self.responses.derived, *self.responses.statistics}
        return [name for name in names if name not in given]

    def _context(self) -> Context:
        study = self.study
        settings = [list(point) for point in study.points.values()]
        for name, keys in zip(study.points, settings, strict=True):
            if set(keys) != set(settings[0]):
                raise InputError(
                    f"operating point '{name}' must have the same keys as the first: {', '.join(settings[0])}"
                )
        inputs = [*study.variables, *study.evaluator.constants, *(settings[0] if settings else [])]
        for name, count in Counter([*inputs, *study.responses]).items():
            if count > 1:
                raise InputError(
                    f"'{name}' is more than one of a variable, constant, point setting and response; keep one"
                )
        return Context(
            folder=study.file.parent if study.file else Path(),
            variables=[section.build(name) for name, section in study.variables.items()],
            columns={name: section.column or name for name, section in study.variables.items()},
            inputs=inputs,
            responses=self.responses.measured,
            wanted=self.needed,
            constants=study.evaluator.constants,
            points=study.points,
        )

    def _baseline(self, given: Point) -> dict[str, Any]:
        """The baseline design. It may lie outside the ranges; what it leaves out comes from the evaluator."""
        for name in given:
            if name not in self.space.names:
                raise InputError(f"unknown variable '{name}'; {hint(name, self.space.names)}")
        values, design = {**self.evaluator.defaults, **given}, {}
        for variable in self.space:
            if (value := values.get(variable.name)) is None:
                raise InputError(f"has no value of '{variable.name}'; add it")
            if isinstance(variable, Choice):
                if value not in variable.values:
                    raise InputError(f"{variable.name} = {value!r} is not a choice; {hint(value, variable.values)}")
            elif isinstance(value, str | bool):
                raise InputError(f"{variable.name} = {value!r} must be a number")
            else:
                value = int(value) if isinstance(variable.low, int) and value % 1 == 0 else float(value)
            design[variable.name] = value
        return design

    def kept(self, returned: Iterable[str]) -> list[str]:
        """The returned names that become responses: not echoes of a variable, nor reserved."""
        return [name for name in returned if name not in RESERVED and name not in self.study.variables]

    def check_responses(self, returned: Iterable[str]) -> None:
        """Check each name that the study uses against what the evaluator returns."""
        returned = self.kept(returned)
        self.responses.check_returned([*returned, *self.evaluator.overall])
        columns = [*self.responses.columns(returned), *self.evaluator.overall, *self.responses.derived]
        columns += self.responses.statistics
        known = [*columns, *self.space.names]
        for name in self.names_read:
            if (own := name.removeprefix(BASELINE)) not in known:
                place = "optimize" if name in self.goal.names else "responses"
                raise InputError(f"{place}: '{own}' is not a response or a variable; {hint(own, known)}")
        for name in self.study.surrogate.responses or ():
            if name not in columns:
                raise InputError(f"surrogate.responses: '{name}' is not a response; {hint(name, columns)}")
        with located("sensitivity"):
            self.study.sensitivity.check_responses(columns)
        self._try_formulas(columns)

    def _try_formulas(self, columns: list[str]) -> None:
        sample: dict[str, Any] = dict.fromkeys(columns, 1.0)
        for variable in self.space:
            sample[variable.name] = variable.values[0] if isinstance(variable, Choice) else 1.0
        sample |= {BASELINE + name: value for name, value in sample.items()}
        for name in self.goal.objectives:
            if isinstance(sample[name], str):
                raise InputError(f"optimize: '{name}' is a choice, so it cannot be an objective")
        for formula in [*self.responses.derived.values(), *(each.quantity for each in self.goal.limits)]:
            formula.check_pi(columns)
            if np.asarray(formula(sample)).dtype.kind not in "fib":
                raise InputError(f"'{formula.text}' gives text; it must give a number")

    def unit_of(self, column: str) -> str:
        statistic = self.responses.statistics.get(column)
        name = self.responses.own_name(statistic.of if statistic else column)
        declared = self.study.responses.get(name)
        units = {**(self.evaluator.responses or {}), **self.evaluator.overall}
        return (declared.unit if declared else "") or units.get(name, "")

    def task(self, run: int, point: str, design: Point) -> Task:
        return Task(run, point, {**design, **self.study.evaluator.constants, **self.study.points.get(point, {})})

    def rng(self, purpose: str, index: int = 0) -> np.random.Generator:
        """A generator that depends on the seed and its use alone, never on what was drawn before."""
        return np.random.default_rng([self.study.seed, zlib.crc32(purpose.encode()), index])

    @property
    def budget(self) -> int | None:
        """The budget if stated; else a usual one for so many variables."""
        optimize = self.study.optimize
        return None if optimize is None else optimize.budget or max(40, 10 * len(self.space))
