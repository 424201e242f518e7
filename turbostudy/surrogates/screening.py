"""Keeping only the inputs that matter, by Morris's elementary effects on a Kriging fit."""

from dataclasses import dataclass

import numpy as np

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.doe.morris import morris_indices
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Continuous
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Predictor, Surrogate, Wrapper
from turbostudy.surrogates.covariance import Form
from turbostudy.surrogates.encoding import Encoder
from turbostudy.surrogates.kriging import fit_kriging
from turbostudy.surrogates.options import require_count
from turbostudy.surrogates.posterior import Posterior
from turbostudy.surrogates.storage import stored

_MOST_ROWS = 2000


@stored("screening")
@dataclass(frozen=True)
class Screening:
    """Each input's mu*, in the response's units per full range, and whether it is kept."""

    names: list[str]
    mu_star: Floats
    kept: list[bool]


@stored("screened")
@dataclass(frozen=True)
class ScreenedPredictor:
    inner: Predictor
    columns: Ints
    screening: Screening

    def mean(self, features: Floats) -> Floats:
        return self.inner.mean(features[:, self.columns])

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        return self.inner.posterior(features[:, self.columns], covariance)


class Screened(Wrapper):
    """`model` on the fewest inputs whose mu* add up to `share` of the total.

    Each response has its own inputs, unless the model fits its responses together: then it gets all of theirs.
    """

    def __init__(self, model: Surrogate, *, share: float = 0.9, trajectories: int = 200, seed: int = 0) -> None:
        self.model = model
        self.share = share
        self.trajectories = trajectories
        self.seed = seed

    def check_options(self) -> None:
        self.model.check_options()
        if not (isinstance(self.share, int | float) and 0 < self.share <= 1):
            raise InputError(f"the share of the effect to keep, {self.share!r}, must be above 0 and at most 1")
        require_count("trajectories", self.trajectories, 2, 10_000)
        require_count("seed", self.seed, 0, 2**32 - 1)

    def _fit_block(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        encoder = self.encoder_
        effects = [self._effects(encoder, features, column) for column in y.T]
        kept = np.any([leading(each, self.share) for each in effects], axis=0)
        columns = np.flatnonzero(kept[encoder.sources])
        fitted = self.model.on(encoder.only(kept))._fit_responses(features[:, columns], y, groups)
        return [
            ScreenedPredictor(inner, columns, Screening(encoder.input_names, mu_star, kept.tolist()))
            for inner, mu_star in zip(fitted, effects, strict=True)
        ]

    def _effects(self, encoder: Encoder, features: Floats, y: Floats) -> Floats:
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(~np.isnan(y)))[:_MOST_ROWS]
        kriging = fit_kriging(features[rows], y[rows], Form(encoder.log_ratios))
        unit = Encoder(None, 0 * encoder.low, np.sign(encoder.span), encoder.options)
        space = Space(
            [
                Continuous(f"x{index}", 0.0, 1.0) if options is None else Choice(f"x{index}", options)
                for index, options in enumerate(encoder.options)
            ]
        )

        def predict(frame: object) -> Floats:
            points = unit(frame)
            return np.concatenate([kriging.mean(each) for each in np.array_split(points, len(points) // 512 + 1)])

        return morris_indices(predict, space, self.trajectories, seed=self.seed)["mu_star"].to_numpy()


def leading(effects: Floats, share: float) -> Mask:
    """A mask of the largest effects that make up `share` of their sum."""
    order = np.argsort(-effects, kind="stable")
    count = np.searchsorted(np.cumsum(effects[order]), share * effects.sum() * (1 - 1e-12)) + 1
    return np.isin(np.arange(len(effects)), order[:count])
