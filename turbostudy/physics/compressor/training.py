"""Fitting the correlations' constants to blade elements and, through the solver, to speed lines.

The fit is a Gauss-Newton search for the most probable constants under a normal prior. Errors within one family of
machines are far from independent, so each family counts as a few observations however many it supplies.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.compressor.closure import ELEMENT_SCATTER, Correlations, terms_of
from turbostudy.physics.compressor.constants import CONSTANTS, DEVIATION_TERMS, LOSS_TERMS
from turbostudy.physics.compressor.element_tables import ElementData, machine_elements
from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.machine import Machine
from turbostudy.physics.compressor.measurements import choke_points, measured_points
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.compressor.residuals import Residuals
from turbostudy.physics.compressor.solver import Compressor, checked
from turbostudy.progress import task

_POINT_SCATTER = np.array([0.03, 0.015, 0.007])  # relative pressure rise, efficiency, and relative flow at choke
_ELEMENTS_A_FAMILY, _POINTS_A_FAMILY = 15, 10  # the independent observations that a family is worth
_POINTS_OF_ONE_MACHINE = 100  # likewise, when it alone is calibrated
_MOST_GUIDES, _STEPS = 40, 3
_PRIOR = np.array([each.prior for each in CONSTANTS.values()], float)
_DOUBT = np.array([each.doubt for each in CONSTANTS.values()], float)
_LOW = np.array([each.low for each in CONSTANTS.values()], float)


@dataclass(frozen=True, eq=False)
class SpeedLines:
    compressor: Compressor
    points: pd.DataFrame  # as `measured_points` gives them

    @property
    def family(self) -> str:
        return self.compressor.machine.family or self.compressor.machine.title


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a closure learns from."""

    elements: ElementData
    lines: Sequence[SpeedLines] = field(default_factory=list)

    @classmethod
    def of(cls, machines: Sequence[Machine], *tables: ElementData) -> TrainingData:
        measured = [machine for machine in machines if "measured" in machine.tables]
        lines = [SpeedLines(checked(machine, "correlations"), measured_points(machine)) for machine in measured]
        return cls(ElementData.joined([*tables, *map(machine_elements, machines)]), lines)

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys([*self.elements.family.tolist(), *(each.family for each in self.lines)]))

    def without(self, *families: str) -> TrainingData:
        lines = [each for each in self.lines if each.family not in families]
        return TrainingData(self.elements.subset(~np.isin(self.elements.family, families)), lines)


def closure_at(values: Floats) -> Correlations:
    return Correlations("corrected", dict(zip(CONSTANTS, values.tolist(), strict=True)))


def sensitivities(compressor: Compressor, closure: Correlations, point: OperatingPoint) -> Floats:
    """(3, constants): how log pressure rise, efficiency and log flow answer each constant, at this throttle."""
    slopes = np.zeros((3, len(CONSTANTS)))
    unused = abs(terms_of(point.elements.ravel())).max(axis=0) == 0
    for index, name in enumerate(CONSTANTS):
        if index < len(unused) and unused[index]:
            continue
        step = 0.15 * _DOUBT[index]
        moved = replace(closure, constants={**closure.constants, name: closure.constants[name] + step})
        try:
            other = compressor.with_closure(moved).solve(point.rpm, throttle=point.throttle, start=point)
        except NotConverged:
            continue
        slopes[:, index] = np.nan_to_num(_outputs(other) - _outputs(point)) / step
    return slopes


def _outputs(point: OperatingPoint) -> Floats:
    return np.array([np.log(max(point.pressure_ratio - 1, 1e-6)), point.efficiency, np.log(point.mass_flow)])


def element_equations(data: ElementData) -> tuple[Floats, Floats]:
    """A and b of A·constants ≈ b, scaled to unit error."""
    counts = Counter(data.family.tolist())
    weights = np.sqrt([min(_ELEMENTS_A_FAMILY / counts[family], 1.0) for family in data.family.tolist()])
    terms = np.zeros((len(data), len(CONSTANTS)))
    terms[:, : len(DEVIATION_TERMS) + len(LOSS_TERMS)] = terms_of(data.elements) if len(data) else 0
    groups = np.array([[name in group for name in CONSTANTS] for group in (DEVIATION_TERMS, LOSS_TERMS)])
    scale = weights[:, None] / ELEMENT_SCATTER
    return (terms[:, None] * groups * scale[..., None]).reshape(-1, len(CONSTANTS)), (data.measured * scale).ravel()


class _Case(NamedTuple):
    """A measured point to be matched."""

    compressor: Compressor
    point: Any  # a line of `measured_points`
    scale: Floats  # of its three errors
    guide: int  # the case whose slopes it takes


def _guides(points: pd.DataFrame) -> pd.Series:
    """For each point, the label of one near it on its speed line. Slopes are found at those alone."""
    guides = points.index.to_series()
    if len(points) > _MOST_GUIDES:
        for _, line in points.sort_values("throttle").groupby("speed_line_pct"):
            count = min(max(round(_MOST_GUIDES * len(line) / len(points)), 2), len(line))
            for labels in np.array_split(line.index.to_numpy(), count):
                guides[labels] = labels[len(labels) // 2]
    return guides


class LineEquations:
    """The speed lines' errors, linearised about given constants.

    Slopes cost a solution a constant, so they are found once, about `closure`, and serve every step and subset.
    """

    def __init__(self, lines: Sequence[SpeedLines], worth: float, closure: Correlations) -> None:
        counts: Counter[str] = Counter()
        for each in lines:
            counts[each.family] += len(each.points)
        self.cases: list[_Case] = []
        for each in lines:
            weight = np.sqrt(min(worth / counts[each.family], 1.0))
            points = each.points.assign(choked=choke_points(each.points))
            points = points[(points["pressure_ratio"] > 1) & np.isfinite(points["efficiency"])].reset_index(drop=True)
            self.cases += [
                _Case(each.compressor, point, np.array([weight, weight, point.choked]) / _POINT_SCATTER, guide)
                for point, guide in zip(points.itertuples(), len(self.cases) + _guides(points), strict=True)
            ]
        guides = {case.guide: self.cases[case.guide] for case in self.cases}
        self._slopes = {}
        with task("Finding how each constant acts", len(guides)) as advance:
            for index, case in guides.items():
                if point := _solved(case, closure):
                    self._slopes[index] = sensitivities(case.compressor, closure, point)
                advance(1)

    def about(self, values: Floats, closure: Correlations, without: Collection[float] = ()) -> tuple[Floats, Floats]:
        """As `element_equations`, but for the speed lines `without`.

        Points that have no solution are left out, and outliers count for less.
        """
        cases = [case for case in self.cases if case.guide in self._slopes and case.point.speed_line_pct not in without]
        slopes, errors = [], []
        with task("Fitting speed lines", len(cases)) as advance:
            for case in cases:
                if point := _solved(case, closure):
                    error = np.nan_to_num(_outputs(case.point) - _outputs(point))
                    scale = case.scale / np.sqrt(np.maximum(abs(error) / (3 * _POINT_SCATTER), 1))
                    slopes.append(self._slopes[case.guide] * scale[:, None])
                    errors.append(error * scale)
                advance(1)
        if not slopes:
            raise InputError("none of the measured points can be solved; check the machine with 'turbostudy map'")
        matrix = np.vstack(slopes)
        return matrix, matrix @ values + np.concatenate(errors)


def _solved(case: _Case, closure: Correlations) -> OperatingPoint | None:
    try:
        return case.compressor.with_closure(closure).solve(case.point.rpm, throttle=case.point.throttle)
    except NotConverged:
        return None


def most_probable(equations: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The constants, within their bounds, and their covariance."""
    matrix, target = np.vstack([a for a, _ in equations]) * _DOUBT, np.concatenate([b for _, b in equations])
    values = lsq_linear(matrix, target, (_LOW / _DOUBT, np.inf), method="bvls").x * _DOUBT
    return values, np.linalg.inv(matrix.T @ matrix) * np.outer(_DOUBT, _DOUBT)


def _values(closure: Correlations) -> Floats:
    return np.array([closure.constants[name] for name in CONSTANTS])


def _refined(
    fixed: list[tuple[Floats, Floats]], lines: LineEquations, closure: Correlations, without: Collection[float] = ()
) -> Correlations:
    values, covariance = _values(closure), most_probable(fixed)[1]
    for _ in range(_STEPS if lines.cases else 0):
        found, covariance = most_probable([*fixed, lines.about(values, closure, without)])
        values = values + 0.9 * (found - values)
        closure = replace(closure, constants=closure_at(values).constants)
    return replace(closure, covariance=covariance)


def train_corrected(data: TrainingData) -> Correlations:
    """The correlations with their constants refitted, and residuals that fade away from the blade elements."""
    fixed = [(np.diag(1 / _DOUBT), _PRIOR / _DOUBT), element_equations(data.elements)]
    start = closure_at(most_probable(fixed)[0])
    closure = _refined(fixed, LineEquations(data.lines, _POINTS_A_FAMILY, start), start)
    residuals = None
    if len(data.elements):
        left = data.elements.measured - start.predict(data.elements.elements)
        residuals = Residuals.fit(data.elements.elements, left)
    return replace(closure, residuals=residuals, trained_on=tuple(data.families))


class Calibration:
    """Moves a closure's constants as little as matching one machine's speed lines needs."""

    def __init__(self, lines: SpeedLines, closure: Correlations) -> None:
        self._lines, self._closure = lines, closure
        self._equations = LineEquations([lines], _POINTS_OF_ONE_MACHINE, closure)

    def fit(self, without: Collection[float] = ()) -> Correlations:
        """To all speed lines but those at the speeds `without`, in per cent."""
        doubt = 0.5 * _DOUBT  # one machine's constants differ from those that suit all machines by about this
        prior = np.diag(1 / doubt), _values(self._closure) / doubt
        fitted = _refined([prior], self._equations, self._closure, without)
        families = dict.fromkeys([*self._closure.trained_on, self._lines.family])
        return replace(fitted, name="calibrated", trained_on=tuple(families))
