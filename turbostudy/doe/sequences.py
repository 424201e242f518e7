"""Scrambled Sobol and Halton sequences. A longer design from the same seed begins with the shorter one."""

from typing import Literal

import numpy as np
import pandas as pd
lazy from scipy.stats import qmc

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Design, numbered
from turbostudy.doe.sizes import MAX_RUNS, check_size
from turbostudy.doe.space import Space

_MOST_DRAWN = 8_000_000  # numbers, in the search for allowed designs


def sobol_sequence(runs: int, factors: int, *, seed: Seed = None) -> Floats:
    """(runs, factors) in the unit cube. It is best balanced where `runs` is a power of two."""

    check_size(runs, factors)
    return qmc.Sobol(factors, rng=np.random.default_rng(seed)).random_base2((int(runs) - 1).bit_length())[:runs]


def halton_sequence(runs: int, factors: int, *, seed: Seed = None) -> Floats:
    """(runs, factors) in the unit cube."""

    check_size(runs, factors)
    return qmc.Halton(factors, rng=np.random.default_rng(seed)).random(runs)


def sequence_design(space: Space, runs: int, kind: Literal["sobol", "halton"], *, seed: Seed = None) -> Design:
    """The first `runs` distinct designs of the sequence that keep to the limits; fewer if the space runs out."""
    rng = np.random.default_rng(seed)
    scramble = int(rng.integers(2**63))
    sequence = {"sobol": sobol_sequence, "halton": halton_sequence}[kind]
    drawn = runs
    while True:
        points = space.decode(sequence(min(drawn, max(runs, MAX_RUNS)), len(space), seed=scramble))
        points = points[space.shortfall(points) == 0].drop_duplicates()[:runs]
        drawn *= 4
        if len(points) >= min(runs, space.size) or drawn * len(space) > _MOST_DRAWN:
            break
    if len(points) < runs:  # the allowed region is a sliver
        points = pd.concat([points, space.candidates(runs, rng, points)])[:runs]
    return Design(kind, space, numbered(points))
