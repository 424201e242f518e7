"""Splitting rows for cross-validation so that nothing held out has a twin left in."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError


def linked_groups(features: Floats, groups: Any = None) -> Ints:
    """A label a row, shared by rows that repeat a design or have the same group, directly or through others."""
    designs = np.unique(np.round(features, 6), axis=0, return_inverse=True)[1].ravel()
    if groups is None:
        return designs
    named = designs.max() + 1 + pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    links = coo_array((np.ones(len(designs)), (designs, named)), shape=(named.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][designs]


def assign_folds(groups: Ints, count: int, seed: int = 0) -> Ints:
    """A fold number a row: at most `count` folds of whole groups, as even in size as they allow."""
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold_of_group = np.empty(len(sizes), dtype=int)
    filled = np.zeros(count)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of_group[group] = filled.argmin()
        filled[fold_of_group[group]] += sizes[group]
    return fold_of_group[labels]


def held_out_masks(groups: Ints, count: int) -> list[Mask]:
    """The rows that each fold holds out."""
    folds = assign_folds(groups, count)
    if not folds.any():
        raise InputError("this model is tuned on held-out runs, and 1 sample or 1 group leaves none; give it more")
    return [folds == fold for fold in np.unique(folds)]
