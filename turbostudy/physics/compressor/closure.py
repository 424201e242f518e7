"""What the solver asks of a closure, and the closure that adds up the correlations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.physics.compressor.constants import CONSTANTS, DEVIATION_TERMS, LOSS_TERMS
from turbostudy.physics.compressor.correlations import TERMS, evaluate_terms
from turbostudy.physics.compressor.records import Records, as_floats

if TYPE_CHECKING:
    from turbostudy.physics.compressor.residuals import Residuals

ELEMENT_SCATTER = np.array([1.5, 0.03])  # of measured deviation and loss about a fitted correlation
FROZEN = {name: float(constant.frozen) for name, constant in CONSTANTS.items()}


class Closure(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def constants(self) -> Mapping[str, float]:
        """At least those of `constants.PASSAGE`, which set blockage and the throats' capacity."""

    def predict(self, elements: Records) -> Floats:
        """(elements, 2): deviation in degrees and the loss coefficient, for a one-dimensional array of ELEMENT."""


def terms_of(elements: Records) -> Floats:
    """(elements, terms), in the order of `CONSTANTS`."""
    terms = np.empty(len(elements), TERMS)
    evaluate_terms(elements, terms)
    return as_floats(terms)


@dataclass(frozen=True, eq=False)
class Correlations:
    """The terms of `correlations`, weighted by `constants`. Training also gives the last three fields."""

    name: str
    constants: Mapping[str, float]
    covariance: Floats | None = None  # of the constants, in their order
    residuals: Residuals | None = None
    trained_on: tuple[str, ...] = ()

    @cached_property
    def weights(self) -> Floats:
        """(terms, 2): what each term adds to deviation and to loss."""
        return np.array(
            [
                [self.constants[name] * (name in group) for group in (DEVIATION_TERMS, LOSS_TERMS)]
                for name in TERMS.names or ()
            ]
        )

    def predict(self, elements: Records) -> Floats:
        values = terms_of(elements) @ self.weights
        return values if self.residuals is None else values + self.residuals.mean(elements)

    def std(self, elements: Records) -> Floats | None:
        """Shaped as `predict`: the doubt in the constants, and the scatter that they leave. None if untrained."""
        if self.covariance is None:
            return None
        terms, count = terms_of(elements), len(self.weights)
        groups = [[name in group for name in TERMS.names or ()] for group in (DEVIATION_TERMS, LOSS_TERMS)]
        variance = [((terms * group) @ self.covariance[:count, :count] * terms * group).sum(axis=1) for group in groups]
        scatter = ELEMENT_SCATTER if self.residuals is None else self.residuals.std(elements)
        return np.sqrt(np.transpose(variance) + scatter**2)


CORRELATIONS = Correlations("correlations", FROZEN)
