"""Analysis of variance for factorials and orthogonal arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from turbostudy.arrays import Floats, Mask
from turbostudy.doe.polynomials import contrasts, row_products
from turbostudy.errors import InputError, hint

MOST_LEVELS = 16
_MOST_COLUMNS = 400  # beyond which interactions are left in the error
_MOST_MAIN_COLUMNS = 1000
_FEWEST_SPARE = 4  # degrees of freedom that three-factor interactions must leave for the error
_MOST_FOR_TRIPLES = 10  # factors
Term = tuple[str, ...]


def is_balanced(factors: pd.DataFrame) -> bool:
    """Whether each level of each factor recurs, and meets the levels of every other in proportion."""
    codes = [pd.factorize(column)[0] for _, column in factors.items() if column.nunique() > 1]
    if not codes or any(each.min() < 0 or each.max() >= MOST_LEVELS or np.bincount(each).min() < 2 for each in codes):
        return False
    for a, b in combinations(codes, 2):
        expected = np.outer(np.bincount(a), np.bincount(b)).ravel()
        if (np.bincount(a * (b.max() + 1) + b, minlength=len(expected)) * len(a) != expected).any():
            return False
    return True


@dataclass(frozen=True, eq=False)
class Anova:
    """`table` has a row a term, then `error`: df, sum_sq, mean_sq, F, p, contribution and pooled.

    `contribution` is the share of the total sum of squares. A `pooled` term has no test, and counts in the
    error row as well. Pooling the smallest terms flatters the rest, so the table then also has `p_adjusted`:
    how often noise alone, pooled in the same way, gives a term so large an F.
    """

    table: pd.DataFrame
    aliases: dict[str, list[str]]  # the interactions that a term cannot be told from
    missing: int  # runs without a result
    _levels: dict[str, pd.Index] = field(repr=False)
    terms: list[Term]  # that predict: those not pooled, less interactions that have an alias
    _coefficients: Floats = field(repr=False)
    _covariance: Floats = field(repr=False)  # of the coefficients, over the error's variance
    _residual: float = field(repr=False)  # the sum of squares that `terms` leave
    _spare: int = field(repr=False)  # its degrees of freedom

    def predict(self, settings: pd.DataFrame) -> pd.DataFrame:
        """From `terms`: the `mean` at these levels, and the 95 % limits of one new run there."""
        rows = _matrix(_columns(settings, self._levels), self.terms)
        variance = self._residual / (self._spare or np.nan) * (1 + ((rows @ self._covariance) * rows).sum(axis=1))
        mean, margin = rows @ self._coefficients, stdtrit(self._spare, 0.975) * np.sqrt(variance)
        return pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin})


def anova(factors: pd.DataFrame, values: Any, *, order: int | None = None, pool: Sequence[str] | None = None) -> Anova:
    """Share the variation among the factors, each a column of levels, and their interactions up to `order`.

    By default the order is the highest, up to 3, whose terms the design keeps apart. `pool` names terms to
    count as error. By default that is done only if no degree of freedom is left for error, and then the
    smallest terms are pooled until half of them are (Phadke 1989). Each sum of squares is what the term
    adds to all the others, so runs without a result (NaN) do not bias it.
    """
    y = results_for(factors, values)
    known = np.isfinite(y)
    levels = levels_of(factors)
    mains = _columns(factors, levels)
    terms, aliases = _terms(mains, known, order)
    y, mains = y[known], {name: columns[known] for name, columns in mains.items()}
    if np.ptp(y) <= 1e-13 * np.abs(y).max():
        raise InputError(f"it is constant, at {y[0]:g}")
    coefficients, covariance, _ = _fit(mains, terms, y)
    sizes = [math.prod(mains[name].shape[1] for name in term) for term in terms]
    blocks = np.split(np.arange(1, len(coefficients)), np.cumsum(sizes)[:-1])
    sums = [coefficients[each] @ np.linalg.solve(covariance[np.ix_(each, each)], coefficients[each]) for each in blocks]
    total, spare = float(((y - y.mean()) ** 2).sum()), len(y) - len(coefficients)
    table = pd.DataFrame({"df": sizes, "sum_sq": np.where(np.divide(sums, total) < 1e-20, 0, sums)})
    table.index = pd.Index([" × ".join(term) for term in terms])
    table["mean_sq"] = table["sum_sq"] / table["df"]
    for name in pool or ():
        if name not in table.index:
            raise InputError(f"pool: unknown term '{name}'; {hint(name, table.index)}")
    automatic = pool is None and not spare
    pooled = _smallest(table["mean_sq"].to_numpy(), np.array(sizes)) if automatic else table.index.isin(pool or ())
    kept = [term for term, gone in zip(terms, pooled, strict=True) if not gone]
    coefficients, _, residual = _fit(mains, kept, y)
    residual, spare = (0.0 if residual < 1e-20 * total else residual), len(y) - len(coefficients)
    error = {"df": spare, "sum_sq": residual, "mean_sq": residual / spare if spare else np.nan}
    table["F"] = (table["mean_sq"] / error["mean_sq"]).mask(pooled)
    table["p"] = fdtrc(table["df"], spare, table["F"])
    if automatic:
        table["p_adjusted"] = _adjusted(table["F"].to_numpy(), np.array(sizes))
    table = pd.concat([table.assign(pooled=pooled), pd.DataFrame([error | {"pooled": False}], index=["error"])])
    table.insert(table.shape[1] - 1, "contribution", table["sum_sq"] / total)
    # Aliased interactions agree on the runs and differ elsewhere, so none of them can be trusted to predict.
    clear = [term for term in kept if len(term) == 1 or " × ".join(term) not in aliases]
    fit = _fit(mains, clear, y)
    return Anova(table, aliases, int((~known).sum()), levels, clear, *fit, len(y) - len(fit[0]))


def results_for(factors: pd.DataFrame, values: Any) -> Floats:
    """A result a row of `factors`: a Series is matched by its index, anything else by position."""
    if isinstance(values, pd.Series) and not values.index.equals(factors.index):
        values = values.reindex(factors.index)
    if len(values) != len(factors):
        raise InputError(f"there are {len(factors)} runs but {len(values)} results were given")
    return np.asarray(values, dtype=float)


def levels_of(factors: pd.DataFrame) -> dict[str, pd.Index]:
    """The levels of each factor that varies, in order."""
    levels = {name: pd.factorize(column, sort=True)[1] for name, column in factors.items() if column.nunique() > 1}
    if not levels or factors.isna().any(axis=None):
        raise InputError("every run needs a level of every factor, and some factor must vary")
    if sum(len(values) - 1 for values in levels.values()) > _MOST_MAIN_COLUMNS:
        name = max(levels, key=lambda each: len(levels[each]))
        raise InputError(
            f"the factors have over {_MOST_MAIN_COLUMNS:,} levels in all, and '{name}' has {len(levels[name]):,}; "
            "use a design on a few levels, or a surrogate"
        )
    return {name: pd.Index(values.tolist()) for name, values in levels.items()}


def additive_means(factors: pd.DataFrame, y: Floats) -> dict[str, Floats]:
    """The mean at each level of each factor, with the other factors' levels weighted equally."""
    levels, known = levels_of(factors), np.isfinite(y)
    mains = _columns(factors, levels)
    terms = _terms(mains, known, 1)[0]
    coefficients = _fit({name: columns[known] for name, columns in mains.items()}, terms, y[known])[0]
    blocks = np.split(coefficients[1:], np.cumsum([len(values) - 1 for values in levels.values()])[:-1])
    return {name: coefficients[0] + contrasts(len(each) + 1) @ each for name, each in zip(levels, blocks, strict=True)}


def _columns(factors: pd.DataFrame, levels: dict[str, pd.Index]) -> dict[str, Floats]:
    codes = {name: values.get_indexer(factors[name].tolist()) for name, values in levels.items()}
    for name, found in codes.items():
        if (found < 0).any():
            raise InputError(f"{name} = {factors[name].iloc[found.argmin()]} is not one of the design's levels")
    return {name: contrasts(len(levels[name]))[found] for name, found in codes.items()}


def _matrix(mains: dict[str, Floats], terms: list[Term]) -> Floats:
    constant = np.ones((len(next(iter(mains.values()))), 1))
    return np.hstack([constant, *(reduce(row_products, [mains[name] for name in term]) for term in terms)])


def _fit(mains: dict[str, Floats], terms: list[Term], y: Floats) -> tuple[Floats, Floats, float]:
    """Least-squares coefficients, their unscaled covariance, and the residual sum of squares."""
    rows = _matrix(mains, terms)
    covariance = np.linalg.inv(rows.T @ rows)
    coefficients = covariance @ (rows.T @ (y - y.mean()))
    residual = float(((y - y.mean() - rows @ coefficients) ** 2).sum())
    coefficients[0] += y.mean()
    return coefficients, covariance, residual


def _terms(mains: dict[str, Floats], known: Mask, order: int | None) -> tuple[list[Term], dict[str, list[str]]]:
    """The terms to fit. Of interactions that share a column, the first stands for all."""

    def spare(terms: list[Term]) -> int:
        """Degrees of freedom left for error; -1 if the results cannot tell the terms apart."""
        rows = _matrix(mains, terms)[known]
        spectrum = np.linalg.eigvalsh(rows.T @ rows)
        return len(rows) - rows.shape[1] if spectrum[0] > 1e-10 * spectrum[-1] else -1

    terms: list[Term] = [(name,) for name in mains]
    aliases: dict[str, list[str]] = {}
    if spare(terms) < 0:
        raise InputError(f"the {known.sum()} runs with a result are too few to tell the factors' effects apart")
    for size in range(2, min(order or (3 if len(mains) <= _MOST_FOR_TRIPLES else 2), len(mains)) + 1):
        more, twins = _interactions(mains, terms, size, orthogonal=order is None)
        if more is None or spare(terms + more) < (_FEWEST_SPARE if size > 2 and order is None else 0):
            if order is not None:
                raise InputError(f"order = {order}: these runs cannot tell apart interactions of {size} factors")
            break
        terms += more
        aliases |= {name: aliases.get(name, []) + others for name, others in twins.items()}
    return terms, aliases


def _interactions(
    mains: dict[str, Floats], terms: list[Term], size: int, *, orthogonal: bool
) -> tuple[list[Term] | None, dict[str, list[str]]]:
    """The interactions of `size` factors to add to `terms`, or None if some are partly confounded."""
    found, twins = list(terms), dict[str, list[str]]()
    owners = [(), *(term for term in terms for _ in range(math.prod(mains[name].shape[1] for name in term)))]
    start = _matrix(mains, terms)
    taken = np.empty((max(len(owners), _MOST_COLUMNS), len(start)))  # a row for each column of the model
    taken[: len(owners)] = start.T
    for term in combinations(mains, size):
        columns = reduce(row_products, [mains[name] for name in term])
        overlap = np.abs(taken[: len(owners)] @ columns) / len(start)
        if columns.shape[1] == 1 and abs(overlap.max() - 1) < 1e-9 and np.allclose(np.abs(columns), 1):
            twins.setdefault(" × ".join(owners[int(overlap.argmax())]), []).append(" × ".join(term))
        elif (orthogonal and overlap.max() > 1e-9) or len(owners) + columns.shape[1] > _MOST_COLUMNS:
            return None, {}
        else:
            found.append(term)
            taken[len(owners) : len(owners) + columns.shape[1]] = columns.T
            owners += [term] * columns.shape[1]
    return found[len(terms) :], twins


def _smallest(mean_squares: Floats, sizes: Any) -> Mask:
    """Along the last axis: the smallest terms, up to half of the degrees of freedom, and at least one of several."""
    order = np.argsort(mean_squares, axis=-1, kind="stable")
    chosen = np.cumsum(sizes[order], axis=-1) <= sizes.sum() / 2
    chosen[..., 0] = len(sizes) > 1
    return np.take_along_axis(chosen, order.argsort(axis=-1), axis=-1)


def _adjusted(ratios: Floats, sizes: Any) -> Floats:
    """Each F against its distribution under pure noise, pooled by the same rule."""
    if len(sizes) < 2:
        return ratios
    noise = np.random.default_rng(0).chisquare(sizes, (200_000 // len(sizes), len(sizes))) / sizes
    pooled = _smallest(noise, sizes) * sizes
    chance = np.where(pooled, 0, noise / ((noise * pooled).sum(axis=1) / pooled.sum(axis=1))[:, None])
    beyond = [(chance[:, sizes == size] >= ratio).mean() for ratio, size in zip(ratios, sizes, strict=True)]
    return np.where(np.isnan(ratios), np.nan, np.maximum(beyond, 1 / len(noise)))
