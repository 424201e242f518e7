"""Hyper-parameter search, with its history kept for the report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
lazy import optuna
lazy from optuna.distributions import FloatDistribution, IntDistribution

from turbostudy.arrays import Floats
from turbostudy.surrogates.storage import stored

SEARCHES = ("grid", "tpe")
Settings = dict[str, float]
Ranges = Mapping[str, tuple[float, float]]  # searched in the logarithm; in whole numbers if both ends are ints
_COARSE_STEP = 2.0  # in powers of two


@stored("tuning")
@dataclass(frozen=True)
class Tuning:
    """Every trial of a search: its stage (coarse, fine or tpe), its parameters and its cross-validated RMSE."""

    names: list[str]
    stages: list[str]
    values: Floats  # (trials, parameters)
    errors: Floats

    @property
    def best(self) -> Settings:
        return dict(zip(self.names, self.values[np.argmin(self.errors)].tolist(), strict=True))


def is_whole(bounds: tuple[float, float]) -> bool:
    return all(isinstance(end, int) for end in bounds)


def grid_search(error: Callable[[Settings], float], ranges: Ranges, fine_points: int = 9) -> Tuning:
    """A coarse grid in powers of two, then a fine one round its best point (Hsu, Chang and Lin 2003).

    The last parameter varies fastest, upwards, so that `error` can start each fit from the one before.
    """
    known: dict[tuple[float, ...], float] = {}

    def grid(axes: list[Floats]) -> tuple[Floats, list[float]]:
        points = list(product(*(axis.tolist() for axis in axes)))
        for point in points:
            if point not in known:
                known[point] = error(dict(zip(ranges, point, strict=True)))
        return np.array(points), [known[point] for point in points]

    def coarse_axis(bounds: tuple[float, float]) -> Floats:
        if is_whole(bounds):
            return np.unique(np.geomspace(*bounds, 5).round())
        return 2.0 ** np.arange(np.log2(bounds[0]), np.log2(bounds[1]) + 1e-9, _COARSE_STEP)

    def fine_axis(centre: float, bounds: tuple[float, float]) -> Floats:
        if is_whole(bounds):
            return np.unique(np.clip(centre * 2.0 ** np.linspace(-0.5, 0.5, 3), *bounds).round())
        return centre * 2.0 ** np.linspace(-_COARSE_STEP, _COARSE_STEP, fine_points)

    coarse, coarse_errors = grid([coarse_axis(bounds) for bounds in ranges.values()])
    best = coarse[np.argmin(coarse_errors)]
    fine, fine_errors = grid([fine_axis(*each) for each in zip(best, ranges.values(), strict=True)])
    stages = ["coarse"] * len(coarse) + ["fine"] * len(fine)
    return Tuning(list(ranges), stages, np.vstack([coarse, fine]), np.array(coarse_errors + fine_errors))


def tpe_search(error: Callable[[Settings], float], ranges: Ranges, trials: int, seed: int) -> Tuning:
    """The tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl 2011), as optuna has it."""

    distributions: dict = {
        name: IntDistribution(int(low), int(high), log=True)
        if is_whole((low, high))
        else FloatDistribution(low, high, log=True)
        for name, (low, high) in ranges.items()
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        known: dict[tuple[float, ...], float] = {}
        points = []
        for _ in range(trials):
            trial = study.ask(distributions)
            points.append(point := tuple(float(trial.params[name]) for name in ranges))
            if point not in known:
                known[point] = error(dict(zip(ranges, point, strict=True)))
            study.tell(trial, known[point])
    finally:
        optuna.logging.set_verbosity(verbosity)
    return Tuning(list(ranges), ["tpe"] * trials, np.array(points), np.array([known[point] for point in points]))
