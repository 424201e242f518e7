"""Fitting the correlations' constants to blade elements and, through the solver, to speed lines.

The fit is a Gauss-Newton search for the most probable constants under a normal prior. Errors within one family of
machines are far from independent, so each family counts as a few observations however many it supplies.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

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
    def of(cls, machines: Sequence[Machine], *tables: ElementData) -> "TrainingData":
        measured = [machine for machine in machines if "measured" in machine.tables]
        lines = [SpeedLines(checked(machine, "correlations"), measured_points(machine)) for machine in measured]
        return cls(ElementData.joined([*tables, *map(machine_elements, machines)]), lines)

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys([*self.elements.family.tolist(), *(each.family for each in self.lines)]))

    def without(self, *families: str) -> "TrainingData":
        lines = [each for each in self.lines if each.family not in families]
        return TrainingData(self.elements.subset(~np.isin(self.elements.family, families)), lines)


def closure_at(values: Floats, name: str = "corrected") -> Correlations:
    return Correlations(name, dict(zip(CONSTANTS, values.tolist(), strict=True)))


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


class LineEquations:
    """The speed lines' errors, linearised about given constants."""

    def __init__(self, lines: Sequence[SpeedLines], worth: float) -> None:
        counts: Counter[str] = Counter()
        for each in lines:
            counts[each.family] += len(each.points)
        self.cases = []
        for each in lines:
            weight = np.sqrt(min(worth / counts[each.family], 1.0))
            for point, choked in zip(each.points.itertuples(), choke_points(each.points), strict=True):
                if point.pressure_ratio > 1 and np.isfinite(point.efficiency):
                    self.cases.append((each.compressor, point, np.array([weight, weight, choked]) / _POINT_SCATTER))
        self.slopes = np.zeros((len(self.cases), 3, len(CONSTANTS)))
        self.solved = 0

    def about(self, values: Floats, closure: Correlations, new_slopes: bool) -> tuple[Floats, Floats]:
        """As `element_equations`. Points that have no solution are left out, and outliers count for less."""
        errors, scales = np.zeros((2, len(self.cases), 3))
        with task("Fitting speed lines", len(self.cases)) as advance:
            for index, (compressor, measured, scale) in enumerate(self.cases):
                advance(1)
                try:
                    point = compressor.with_closure(closure).solve(measured.rpm, throttle=measured.throttle)
                except NotConverged:
                    continue
                if new_slopes:
                    self.slopes[index] = sensitivities(compressor, closure, point)
                errors[index] = np.nan_to_num(_outputs(measured) - _outputs(point))
                scales[index] = scale / np.sqrt(np.maximum(abs(errors[index]) / (3 * _POINT_SCATTER), 1))
        self.solved = int(scales.any(axis=1).sum())
        matrix = (self.slopes * scales[..., None]).reshape(-1, len(CONSTANTS))
        return matrix, matrix @ values + (errors * scales).ravel()


def most_probable(equations: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The constants, within their bounds, and their covariance."""
    matrix, target = np.vstack([a for a, _ in equations]) * _DOUBT, np.concatenate([b for _, b in equations])
    values = lsq_linear(matrix, target, (_LOW / _DOUBT, np.inf), method="bvls").x * _DOUBT
    return values, np.linalg.inv(matrix.T @ matrix) * np.outer(_DOUBT, _DOUBT)


def _refined(
    fixed: list[tuple[Floats, Floats]], lines: LineEquations, start: Floats, closure: Correlations
) -> Correlations:
    """Slopes cost a solution a constant, so later steps reuse them."""
    values, covariance = start, most_probable(fixed)[1]
    for new_slopes in (True, False, False) if lines.cases else ():
        closure = replace(closure, constants=closure_at(values).constants)
        found, covariance = most_probable([*fixed, lines.about(values, closure, new_slopes)])
        if not lines.solved:
            raise InputError("none of the measured points can be solved; check the machine with 'turbostudy map'")
        values = values + 0.9 * (found - values)
    return replace(closure, constants=closure_at(values).constants, covariance=covariance)


def train_corrected(data: TrainingData) -> Correlations:
    """The correlations with their constants refitted, and residuals that fade away from the blade elements."""
    fixed = [(np.diag(1 / _DOUBT), _PRIOR / _DOUBT), element_equations(data.elements)]
    start = most_probable(fixed)[0]
    closure = _refined(fixed, LineEquations(data.lines, _POINTS_A_FAMILY), start, closure_at(start))
    residuals = None
    if len(data.elements):
        left = data.elements.measured - closure_at(start).predict(data.elements.elements)
        residuals = Residuals.fit(data.elements.elements, left)
    return replace(closure, residuals=residuals, trained_on=tuple(data.families))


def calibrate(lines: SpeedLines, closure: Correlations) -> Correlations:
    """`closure` with its constants moved as little as matching one machine's speed lines needs."""
    start = np.array([closure.constants[name] for name in CONSTANTS])
    doubt = 0.5 * _DOUBT  # one machine's constants differ from those that suit all machines by about this
    equations = LineEquations([lines], 100)
    fitted = _refined([(np.diag(1 / doubt), start / doubt)], equations, start, closure)
    return replace(fitted, name="calibrated", trained_on=tuple(dict.fromkeys([*closure.trained_on, lines.family])))
