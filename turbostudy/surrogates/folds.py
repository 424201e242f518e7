"""Splitting rows for cross-validation so that nothing held out has a twin left in."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from turbostudy.arrays import Floats, Ints, Mask
from turbostudy.errors import InputError

_MOST_CLUSTERED = 4000
_WIDEST_REPEAT = 0.15  # of any input's range
_GAP = 4.0


def linked_groups(features: Floats, groups: Any = None) -> Ints:
    """A label a row, shared by rows that repeat a design or have the same group, directly or through others."""
    distinct, exact = np.unique(np.round(features, 6), axis=0, return_inverse=True)
    designs = _near_repeats(distinct)[exact.ravel()]
    if groups is None:
        return designs
    named = designs.max() + 1 + pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    links = coo_array((np.ones(len(designs)), (designs, named)), shape=(named.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][designs]


def _near_repeats(designs: Floats) -> Ints:
    """A label a design, shared within small clusters that are several times tighter than they are far apart.

    Measured inputs scatter a little between repeats of a set point.
    """
    labels = np.arange(len(designs))
    if not 8 <= len(designs) <= _MOST_CLUSTERED:
        return labels
    tree = linkage(designs, "single", "chebyshev")
    links, largest = tree[:, 2], np.maximum.accumulate(tree[:-1, 3])
    common = np.arange(1, len(links)) >= len(designs) / 10  # a pair or two are close by chance
    for link in links[:-1][(links[1:] > _GAP * links[:-1]) & common & (largest <= len(designs) / 4)][::-1]:
        clusters = fcluster(tree, link, "distance") - 1
        members = pd.DataFrame(designs).groupby(clusters)
        if (members.max() - members.min()).max(axis=None) < _WIDEST_REPEAT:
            return clusters
    return labels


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
