"""Small neural networks: the back-propagation and multi-task baselines of the paper on metric learning for cascades.

scikit-learn's perceptron has no absolute-error loss, task layers or missing outputs, so they are trained here.
A copy for each fold trains beside the network itself, in the same matrix products. Their held-out error
chooses the epoch to stop at and sets the intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError
from turbostudy.surrogates.base import Predictor, Surrogate
from turbostudy.surrogates.calibration import interval_variance
from turbostudy.surrogates.folds import held_out_masks
from turbostudy.surrogates.options import require_count, require_not_negative, require_option, require_positive
from turbostudy.surrogates.posterior import Posterior, uniform_posterior
from turbostudy.surrogates.storage import stored
from turbostudy.surrogates.tuning import Ranges

_FOLDS = 4
_CHECKS = 25
_MOST_CHECKED_ROWS = 2000


def forward(inputs: Floats, weights: Sequence[Floats], biases: Sequence[Floats]) -> list[Floats]:
    """Every layer's values, from the inputs to the outputs. Hidden layers are tanh."""
    layers = [inputs]
    for weight, bias in zip(weights[:-1], biases, strict=False):
        layers.append(np.tanh(layers[-1] @ weight + bias))
    return [*layers, layers[-1] @ weights[-1] + biases[-1]]


def backward(layers: list[Floats], weights: Sequence[Floats], by_output: Floats) -> list[Floats]:
    """A loss's gradient by each weight matrix and then each bias, from its gradient by the outputs."""
    by_weights, by_biases, change = [], [], by_output
    for layer, weight in zip(layers[-2::-1], weights[::-1], strict=True):
        by_weights.append(layer.swapaxes(-1, -2) @ change)
        by_biases.append(change.sum(axis=-2, keepdims=True))
        if layer is not layers[0]:
            change = (change @ weight.swapaxes(-1, -2)) * (1 - layer * layer)
    return by_weights[::-1] + by_biases[::-1]


@stored("network")
@dataclass(frozen=True)
class Network:
    weights: list[Floats]  # the last gives one response, in its own units
    biases: list[Floats]
    variance: float

    def mean(self, features: Floats) -> Floats:
        return forward(2 * features - 1, self.weights, self.biases)[-1][:, 0]

    def posterior(self, features: Floats, covariance: bool = False) -> Posterior:
        return uniform_posterior(self.mean(features), self.variance, covariance)


@dataclass(kw_only=True, repr=False, eq=False)
class BPNN(Surrogate):
    """One network for all responses, trained by Adam on `loss`, "mse" or "mae", for at most `steps` batches."""

    joint = True

    layers: Sequence[int] = (32, 16, 8)
    loss: str = "mse"
    learning_rate: float = 0.02
    penalty: float = 1e-4
    steps: int = 1500
    batch: int = 30
    seed: int = 0

    def check_options(self) -> None:
        _require_layers("layers", self.layers)
        require_option("loss", self.loss, ("mse", "mae"))
        require_positive(learning_rate=self.learning_rate)
        require_not_negative(penalty=self.penalty)
        require_count("steps", self.steps, 1, 10_000_000)
        require_count("batch", self.batch, 1, 100_000)
        require_count("seed", self.seed, 0, 2**32 - 1)

    def search_ranges(self) -> Ranges:
        return {"learning_rate": (2.0**-9, 2.0**-5), "penalty": (2.0**-14, 2.0**-6)}

    def _connections(self, inputs: int, outputs: int) -> list[Floats]:
        """A matrix a layer, with 1 where there is a weight."""
        return [np.ones(shape) for shape in pairwise([inputs, *self.layers, outputs])]

    def _fit_responses(self, features: Floats, y: Floats, groups: Ints) -> list[Predictor]:
        centres, spreads = np.nanmean(y, axis=0), np.nanstd(y, axis=0)
        standard = (y - centres) / np.where(spreads > 0, spreads, 1)
        held = np.array([np.zeros(len(y), dtype=bool), *held_out_masks(groups, _FOLDS)])
        weights, biases, errors = self._train(2 * features - 1, standard, held)
        return [
            Network(
                [*weights[:-1], weights[-1][:, [index]] * spread],
                [*biases[:-1], biases[-1][:, [index]] * spread + centre],
                spread**2 * interval_variance(error[~np.isnan(error)]),
            )
            for index, (centre, spread, error) in enumerate(zip(centres, spreads, errors.T, strict=True))
        ]

    def _train(self, x: Floats, y: Floats, held: Mask) -> tuple[list[Floats], list[Floats], Floats]:
        """The first copy's weights and biases at the best step, and the others' held-out errors there."""
        rng, copies = np.random.default_rng(self.seed), len(held)
        masks = self._connections(x.shape[1], y.shape[1])
        starts = [mask * rng.normal(size=mask.shape) / np.sqrt(mask.sum(axis=0)) for mask in masks]
        starts += [np.zeros((1, mask.shape[1])) for mask in masks]
        flat = np.tile(np.concatenate([each.ravel() for each in starts]), (copies, 1))
        ends = np.cumsum([0] + [each.size for each in starts])
        views = [flat[:, a:b].reshape(copies, *each.shape) for (a, b), each in zip(pairwise(ends), starts, strict=True)]
        weights, biases = views[: len(masks)], views[len(masks) :]
        free, decay = np.ones(ends[-1]), self.penalty * (np.arange(ends[-1]) < ends[len(masks)])
        free[: ends[len(masks)]] = np.concatenate([mask.ravel() for mask in masks])
        counted, targets = ~held[:, :, None] & ~np.isnan(y), np.nan_to_num(y)
        checked = rng.permutation(len(y))[:_MOST_CHECKED_ROWS]
        momentum, energy, least, queue = 0 * flat, 0 * flat, np.inf, checked[:0]
        for step in range(1, self.steps + 1):
            queue = queue if len(queue) >= self.batch else np.append(queue, rng.permutation(len(y)))
            rows, queue = queue[: self.batch], queue[self.batch :]
            layers = forward(x[rows], weights, biases)
            misses = (layers[-1] - targets[rows]) * counted[:, rows]
            parts = backward(layers, weights, (misses if self.loss == "mse" else np.sign(misses)) / len(rows))
            gradient = np.hstack([each.reshape(copies, -1) for each in parts]) * free + decay * flat
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient * gradient - energy)
            rate = self.learning_rate * (1 + np.cos(np.pi * step / (self.steps + 1))) / 2
            flat -= rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step) * momentum / (np.sqrt(energy) + 1e-8)
            if (self.steps - step) % max(self.steps // _CHECKS, 1) == 0:
                outputs = forward(x[checked], weights, biases)[-1]
                errors = (outputs * held[:, checked, None]).sum(axis=0) - y[checked]
                if (loss := np.nanmean(errors**2 if self.loss == "mse" else np.abs(errors))) <= least:
                    least = loss
                    best = [each[0].copy() for each in weights], [each[0].copy() for each in biases], errors
        return best


@dataclass(kw_only=True, repr=False, eq=False)
class MTLNN(BPNN):
    """As BPNN, but after the shared `layers` each response has `task_layers` of its own."""

    layers: Sequence[int] = (32, 16)
    task_layers: Sequence[int] = (8,)

    def check_options(self) -> None:
        super().check_options()
        _require_layers("task_layers", self.task_layers)

    def _connections(self, inputs: int, outputs: int) -> list[Floats]:
        shared = super()._connections(inputs, outputs * self.task_layers[0])
        return shared + [np.kron(np.eye(outputs), np.ones(shape)) for shape in pairwise([*self.task_layers, 1])]


def _require_layers(name: str, layers: Sequence[int]) -> None:
    if not isinstance(layers, list | tuple) or not layers:
        raise InputError(f"{name} = {layers!r} must list the layers' sizes, as in [32, 16]")
    for size in layers:
        require_count(f"a size in {name}", size, 1, 1024)
