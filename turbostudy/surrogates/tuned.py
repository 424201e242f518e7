"""Any model, with its options chosen by cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from turbostudy.arrays import Floats, Ints
from turbostudy.errors import InputError, hint
from turbostudy.surrogates.base import Predictor, Surrogate, Wrapper, gradient_of
from turbostudy.surrogates.folds import held_out_masks
from turbostudy.surrogates.options import require_count, require_option
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.tuning import SEARCHES, Ranges, Settings, Tuning, grid_search, is_whole, tpe_search


@stored("tuned")
@dataclass(frozen=True)
class TunedPredictor:
    inner: Predictor
    tuning: Tuning

    def mean(self, features: Floats) -> Floats:
        return self.inner.mean(features)

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        return self.inner.posterior(features, covariance)

    def gradient(self, features: Floats) -> Floats:
        return gradient_of(self.inner, features)


class Tuned(Wrapper):
    """`model` with the options that `search`, "grid" or "tpe", finds best over `folds` folds.

    `ranges` maps options to positive (low, high) bounds, which are whole numbers for a whole-number option;
    without it, the model's own `search_ranges` apply. `trials` and `seed` are for "tpe".
    """

    def __init__(
        self,
        model: Surrogate,
        *,
        search: str = "tpe",
        ranges: Ranges | None = None,
        trials: int = 100,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.search = search
        self.ranges = ranges
        self.trials = trials
        self.folds = folds
        self.seed = seed

    def check_options(self) -> None:
        self.model.check_options()
        require_option("search", self.search, SEARCHES)
        require_count("trials", self.trials, 1, 10_000)
        require_count("folds", self.folds, 2, 1000)
        require_count("seed", self.seed, 0, 2**32 - 1)
        if not isinstance(self.ranges or {}, dict):
            raise InputError(f"ranges = {self.ranges!r} must map options to bounds, as in {{ penalty = [0.001, 1.0] }}")
        if not (self.ranges or self.model.search_ranges()):
            raise InputError(f"{type(self.model).__name__} has nothing left to tune; remove search")
        for name, bounds in (self.ranges or {}).items():
            if name not in self.model.get_params():
                raise InputError(f"ranges: there is no option '{name}'; {hint(name, self.model.get_params())}")
            pair = isinstance(bounds, list | tuple) and len(bounds) == 2
            if not (
                pair and all(isinstance(end, int | float) for end in bounds) and 0 < bounds[0] < bounds[1] < np.inf
            ):
                raise InputError(f"ranges: {name} = {bounds!r} must be [low, high], with 0 < low < high")
            for end in bounds:
                clone(self.model).set_params(**{name: end}).check_options()

    def _fit_block(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        """Several responses share one search, on their errors over their standard deviations."""
        known = ~np.isnan(y).all(axis=1)
        features, y, groups = features[known], y[known], groups[known]
        ranges, model = self.ranges or self.model.search_ranges(), self.model.on(self.encoder_)
        spreads = np.nanstd(y, axis=0) + 1e-300 if y.shape[1] > 1 else 1.0
        splits = [
            (held, model._fitter(features[~held], y[~held], groups[~held], ranges))
            for held in held_out_masks(groups, self.folds)
        ]

        def typed(settings: Settings) -> dict[str, Any]:
            return {name: round(value) if is_whole(ranges[name]) else value for name, value in settings.items()}

        def error(settings: Settings) -> float:
            predicted = np.empty_like(y)
            for held, fit in splits:
                predicted[held] = np.column_stack([each.mean(features[held]) for each in fit(typed(settings))])
            return float(np.sqrt(np.nanmean(((predicted - y) / spreads) ** 2)))

        if self.search == "grid":
            tuning = grid_search(error, ranges, fine_points=5)
        else:
            tuning = tpe_search(error, ranges, self.trials, self.seed)
        predictors = model.set_params(**typed(tuning.best))._fit_responses(features, y, groups)
        return [TunedPredictor(each, tuning) for each in predictors]
