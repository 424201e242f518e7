"""A correction to either model's exit angle and loss, learned from measured cascades."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError
from turbostudy.physics.cascade.correlations import AnySection, is_turbine
from turbostudy.physics.cascade.flow import Inflow, Performance, flow_function, subsonic_mach
from turbostudy.physics.gas import dynamic_head
from turbostudy.surrogates import GaussianProcess, cross_validate

FEWEST_POINTS = 10
_PARTS = ("loss", "profile_loss", "incidence_loss", "shock_loss", "trailing_edge_loss", "secondary_loss")


class Prediction(NamedTuple):
    section: AnySection
    inflow: Inflow
    performance: Performance

    @property
    def features(self) -> list[float]:
        section, inflow, result = self
        middle = (result.high_incidence + result.low_incidence) / 2
        offset = (inflow.inlet_angle - section.metal_in - middle) / (result.high_incidence - middle)
        shape = [section.metal_in - section.metal_out, section.solidity, section.thickness]
        conditions = [inflow.inlet_angle, inflow.avdr, np.log(inflow.reynolds), 1 / inflow.aspect_ratio]
        mach = inflow.mach if inflow.exit_mach is None else inflow.exit_mach
        return [*shape, *conditions, mach, offset, result.loading]


class Correction:
    """Gaussian processes of the error in exit angle, and of the logarithm of measured over predicted loss."""

    def fit(self, predictions: Sequence[Prediction], exit_angle: Floats, loss: Floats) -> Self:
        if len(predictions) < FEWEST_POINTS:
            raise InputError(f"has {len(predictions)} points that the model can solve; give at least {FEWEST_POINTS}")
        self._model = _learner().fit(*_examples(predictions, exit_angle, loss))
        return self

    def __call__(self, section: AnySection, inflow: Inflow, result: Performance) -> Performance:
        """The parts of the loss keep their shares, and the free Mach number follows by continuity."""
        turned, growth = self._model.predict(np.array([Prediction(section, inflow, result).features]))[0]
        parts = {name: getattr(result, name) * np.exp(growth) for name in _PARTS}
        result = result._replace(exit_angle=result.exit_angle + turned, **parts)
        if is_turbine(section):
            expansion = inflow.avdr * (1 + result.loss * dynamic_head(result.outlet_mach))
        else:
            expansion = inflow.avdr / (1 - result.loss * dynamic_head(result.inlet_mach))
        if inflow.exit_mach is None:
            return result._replace(outlet_mach=subsonic_mach(result.exit_angle, result.flow * expansion))
        most = result.flow * (1 + result.choke_margin)
        flow = min(flow_function(result.exit_angle, result.outlet_mach) / expansion, most)
        inlet_mach = subsonic_mach(float(inflow.inlet_angle), flow)
        return result._replace(flow=flow, inlet_mach=inlet_mach, choke_margin=most / flow - 1)


def held_out(
    predictions: Sequence[Prediction], exit_angle: Floats, loss: Floats, cascades: Ints | None, folds: int = 5
) -> tuple[Floats, Floats]:
    """Each point's corrected exit angle and loss, learned without any point of its own cascade."""
    features, errors = _examples(predictions, exit_angle, loss)
    left = errors - cross_validate(_learner(), features, errors, groups=cascades, folds=folds).mean
    return exit_angle - left[:, 0], loss * np.exp(-left[:, 1])


def _learner() -> GaussianProcess:
    return GaussianProcess(kernel="matern52")


def _examples(predictions: Sequence[Prediction], exit_angle: Floats, loss: Floats) -> tuple[Floats, Floats]:
    predicted = np.array([(each.performance.exit_angle, each.performance.loss) for each in predictions])
    errors = np.column_stack([exit_angle - predicted[:, 0], np.log(loss / predicted[:, 1])])
    return np.array([each.features for each in predictions]), errors
