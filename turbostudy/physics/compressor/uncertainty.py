"""How far a trained closure's prediction of a whole machine may be from a test."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.physics.compressor.closure import Closure, Correlations
from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.compressor.records import Records
from turbostudy.physics.compressor.solver import Compressor

_COMMON = 0.45  # the part of an element's standard deviation that is shared by all, and so does not average out
_THROAT_DOUBT = 0.015
_STEP = 0.3  # of a standard deviation


class Doubt(NamedTuple):
    """Standard deviations at a given throttle."""

    mass_flow: float
    pressure_ratio: float
    efficiency: float


@dataclass(frozen=True)
class _Shifted:
    closure: Closure
    shift: Floats
    constants: Mapping[str, float]
    name: str = "shifted"

    def predict(self, elements: Records) -> Floats:
        return self.closure.predict(elements) + self.shift


def doubt(compressor: Compressor, point: OperatingPoint) -> Doubt:
    """The standard deviations of a point's mass flow, pressure ratio and efficiency, at its throttle.

    They follow from independent errors in deviation, loss and throat area, and are NaN if the closure has none.
    """
    closure = compressor.closure
    std = closure.std(point.elements.ravel()) if isinstance(closure, Correlations) else None
    if std is None:
        return Doubt(np.nan, np.nan, np.nan)
    same = _Shifted(closure, 0 * std, closure.constants)
    throats = {
        name: value * (1 - _STEP * _THROAT_DOUBT) for name, value in same.constants.items() if "discharge" in name
    }
    cases = [replace(same, shift=_STEP * _COMMON * std * which) for which in np.eye(2)]
    cases.append(replace(same, constants={**same.constants, **throats}))
    try:
        moved = [compressor.with_closure(each).solve(point.rpm, throttle=point.throttle, start=point) for each in cases]
    except NotConverged:
        return Doubt(np.nan, np.nan, np.nan)
    changes = [[getattr(each, name) - getattr(point, name) for name in Doubt._fields] for each in moved]
    return Doubt(*(np.linalg.norm(changes, axis=0) / _STEP).tolist())
