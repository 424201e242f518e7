"""Designs for a quadratic, in coded units: -1 and +1 are the bounds, and no run lies beyond them."""

from typing import Literal

import numpy as np
lazy import pydoe

from turbostudy.arrays import Floats
from turbostudy.doe.factorial import fractional_factorial
from turbostudy.doe.sizes import check_size
from turbostudy.errors import InputError

_MOST_COMPOSITE = 40


def central_composite(factors: int, *, star: Literal["faced", "rotatable"] = "faced", centre_points: int = 1) -> Floats:
    """A fraction of resolution 5, two runs on each axis, and the centre (Box and Wilson 1951).

    A faced design has three levels. A rotatable one has five: its cube is drawn in, so that the axial
    runs lie on the bounds.
    """
    _require("a central composite", factors, 2)
    if factors > _MOST_COMPOSITE:
        raise InputError(
            f"a central composite design takes up to {_MOST_COMPOSITE} factors, not {factors}; screen first"
        )
    cube = fractional_factorial(factors, resolution=5)
    reach = len(cube) ** 0.25 if star == "rotatable" else 1.0
    return _with_centre(np.vstack([cube / reach, np.kron(np.eye(factors), [[-1], [1]]) + 0.0]), centre_points)


def box_behnken(factors: int, *, centre_points: int = 1) -> Floats:
    """Three levels, and no run at a corner (Box and Behnken 1960)."""

    _require("a Box-Behnken", factors, 3)
    check_size(2 * factors * (factors - 1) + centre_points, factors, "screen the factors first")
    return _with_centre(pydoe.bbdesign(factors, center=0), centre_points)


def definitive_screening(factors: int, *, choices: int = 0, centre_points: int = 1) -> Floats:
    """Three levels in about 2 × factors + 1 runs, main effects clear of all second-order terms.

    `choices` more columns, the last, have two levels (Jones and Nachtsheim 2011 and 2013).
    """

    _require("a definitive screening", factors, 1)
    check_size(2 * (factors + choices) + centre_points, factors + choices)
    try:
        coded = pydoe.definitive_screening_design(factors, choices)
    except ValueError:
        raise InputError(f"there is no definitive screening design here for {factors + choices} factors") from None
    if choices:
        coded[:, factors:] = np.where(coded[:, factors:] == coded[:, factors:].max(), 1, -1)
    central = ~coded[:, :factors].any(axis=1)
    return np.vstack([coded[~central], *[coded[central]] * centre_points])


def _require(design: str, factors: int, fewest: int) -> None:
    if factors < fewest:
        raise InputError(f"{design} design needs {fewest} or more numeric factors, not {factors}; use a full factorial")


def _with_centre(coded: Floats, count: int) -> Floats:
    return np.vstack([coded, np.zeros((count, coded.shape[1]))])
