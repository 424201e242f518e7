"""The comparison of models in the study of metric learning for multi-output Gaussian processes.

A sample of the rows is split 8:1:1. Each variant of each model is fitted on the first part; the second picks a
model's variant, and the third scores it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.surrogates.gaussian_process import GaussianProcess
from turbostudy.surrogates.multi_output import MultiOutputGP
from turbostudy.surrogates.networks import BPNN, MTLNN
from turbostudy.surrogates.support_vector import SupportVector

KERNELS = ("ml_mosm", "ml_mohsm", "mosm", "mohsm")
MEAN = "Training mean"


class Variant(NamedTuple):
    model: str
    setting: str
    estimator: Any  # None predicts the mean


def variants(components: Sequence[int], layers: Sequence[Sequence[int]], losses: Sequence[str]) -> list[Variant]:
    return [
        *(Variant(k.upper(), f"Q = {q}", MultiOutputGP(kernel=k, components=q)) for k in KERNELS for q in components),
        Variant("Single-output GP", "", GaussianProcess(kernel="squared_exponential")),
        Variant("SVR", "", SupportVector()),
        *(
            Variant("BPNN", f"{'-'.join(map(str, shape))}, {loss.upper()}", BPNN(layers=tuple(shape), loss=loss))
            for shape in layers
            for loss in losses
        ),
        *(Variant("MTLNN", loss.upper(), MTLNN(loss=loss)) for loss in losses),
        Variant(MEAN, "", None),
    ]


def _predict(variant: Variant, x: Floats, y: Floats, new: Floats) -> Floats:
    if variant.estimator is None:
        return np.tile(y.mean(axis=0), (len(new), 1))
    return variant.estimator.fit(x, y).predict(new)


def _scores(errors: Floats, outputs: Sequence[str]) -> dict[str, float]:
    """RMSE and MAE pool the outputs in their own units, as the paper does."""
    each = {f"RMSE of {name}": np.sqrt(np.mean(column**2)) for name, column in zip(outputs, errors.T, strict=True)}
    return {"RMSE": np.sqrt(np.mean(errors**2)), "MAE": np.abs(errors).mean(), **each}


def random_split(
    models: Sequence[Variant], x: pd.DataFrame, y: pd.DataFrame, samples: int, repeat: int
) -> Iterator[dict[str, Any]]:
    """A record for each variant."""
    rows = np.random.default_rng([samples, repeat]).permutation(len(x))[:samples]
    tenth, inputs, outputs = samples // 10, x.to_numpy(), y.to_numpy()
    held, kept = rows[: 2 * tenth], rows[2 * tenth :]
    for each in models:
        errors = _predict(each, inputs[kept], outputs[kept], inputs[held]) - outputs[held]
        record = {"samples": samples, "repeat": repeat, "model": each.model, "setting": each.setting}
        yield record | {"validation": np.sqrt(np.mean(errors[:tenth] ** 2))} | _scores(errors[tenth:], y.columns)


def ranking(records: pd.DataFrame) -> pd.DataFrame:
    """By samples and model, best first: the mean test scores of the variant that each repeat's validation picks."""
    picked = records.loc[records.groupby(["samples", "repeat", "model"])["validation"].idxmin()]
    by_model = picked.drop(columns=["repeat", "setting", "validation"]).groupby(["samples", "model"])
    table = by_model.mean()
    table.insert(1, "Its standard error", by_model["RMSE"].sem())
    return table.sort_values(["samples", "RMSE"])


def sweep(records: pd.DataFrame) -> pd.DataFrame:
    """The mean test RMSE of each variant, with a column for each number of samples."""
    varied = records[records.groupby("model")["setting"].transform("nunique") > 1]
    return varied.pivot_table("RMSE", ["model", "setting"], "samples", sort=False)


def favourites(models: Sequence[Variant], records: pd.DataFrame) -> list[Variant]:
    """Each model's variant with the least mean validation error."""
    best = set(records.groupby(["model", "setting"])["validation"].mean().groupby("model").idxmin())
    return [each for each in models if (each.model, each.setting) in best]


def groups_held_out(variant: Variant, x: pd.DataFrame, y: pd.DataFrame, groups: pd.Series) -> dict[str, float]:
    """Scores of the pooled predictions, each from a fit to the other groups."""
    inputs, outputs = x.to_numpy(), y.to_numpy()
    predicted = np.empty_like(outputs)
    for group in groups.unique():
        held = (groups == group).to_numpy()
        predicted[held] = _predict(variant, inputs[~held], outputs[~held], inputs[held])
    return _scores(predicted - outputs, y.columns)
