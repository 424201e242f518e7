"""Elementary effects (Morris 1991), with mu*, groups and spread from Campolongo, Cariboni and Saltelli (2007)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.spatial.distance import cdist
lazy from scipy.special import stdtrit

from turbostudy.arrays import Floats, Seed
from turbostudy.doe.design import Design, Function, numbered
from turbostudy.doe.intervals import ModelError
from turbostudy.doe.sizes import check_size
from turbostudy.doe.space import Space
from turbostudy.doe.variables import Choice, Variable
from turbostudy.errors import InputError, hint

Groups = Mapping[str, Sequence[str]]
_MOST_COMPARED = 4000  # points, among the trajectories that the spread-out ones are picked from
# Multiples of a model's errors that hold 95 % of its errors in mu*, for any variable and further for the leading
# one. Empirical: benchmarks/sensitivity.py measures the coverage that they give.
_LASTING, _BEYOND = (0.8, 2.5), (0.5, 1.0)
_USUAL_RUNS, _MOST_CROWDED = 10, 2.5  # for each variable; and the most that more of them widen the limits


def morris_design(
    space: Space,
    trajectories: int = 10,
    *,
    levels: int = 4,
    groups: Groups | None = None,
    spread: bool = True,
    seed: Seed = None,
) -> Design:
    """Trajectories in which each step moves one variable, or one named group of them together.

    With `spread`, they are the farthest apart of up to ten times as many.
    """
    if levels < 2 or levels % 2:
        raise InputError(f"levels = {levels} must be even, or the steps do not visit the levels equally often")
    if trajectories < 1:
        raise InputError(f"trajectories = {trajectories} must be at least 1")
    members = _members(space, groups or {})
    rng = np.random.default_rng(seed)
    length = len(members) + 1
    check_size(trajectories * length, len(space), "use fewer trajectories")
    count = max(min(10 * trajectories, _MOST_COMPARED // length), trajectories) if spread else trajectories
    start, end = np.stack([_ends(variable, levels, count, rng) for variable in space], axis=-1)
    group_of = {name: index for index, names in enumerate(members.values()) for name in names}
    turns = rng.random((count, len(members))).argsort(axis=1)[:, [group_of[name] for name in space.names]]
    unit = np.where(np.arange(length)[:, None] > turns[:, None], end[:, None], start[:, None])
    unit = _farthest_apart(unit, trajectories).reshape(-1, len(space))
    return Design("morris", space, numbered(space.decode(unit)), {"levels": levels, "groups": dict(groups or {})})


def _members(space: Space, groups: Groups) -> dict[str, list[str]]:
    """The variables of each group. A variable in none is a group of its own."""
    grouped = [name for names in groups.values() for name in names]
    for name in grouped:
        if name not in space.names:
            raise InputError(f"groups: unknown variable '{name}'; {hint(name, space.names)}")
        if grouped.count(name) > 1:
            raise InputError(f"groups: '{name}' is listed twice; put each variable in one group")
    for group, names in groups.items():
        if not names or (group in space.names and group not in grouped):
            raise InputError(f"groups: '{group}' needs some variables, and a name that no variable outside it has")
    return {name: [name] for name in space.names if name not in grouped} | {key: list(groups[key]) for key in groups}


def _ends(variable: Variable, levels: int, count: int, rng: np.random.Generator) -> Floats:
    """(2, count): the variable's unit value before and after its step. A choice switches to any other."""
    own = len(variable.values) if isinstance(variable, Choice) else levels
    start = rng.permutation(max(count, own))[:count] % own
    if isinstance(variable, Choice):
        return variable.centre(np.array([start, (start + rng.integers(1, max(own, 2), count)) % own]))
    return np.array([start, (start + levels // 2) % levels]) / (levels - 1)


def _farthest_apart(unit: Floats, count: int) -> Floats:
    """Drop the trajectory nearest to the rest until `count` are left."""

    if len(unit) == count:
        return unit
    points = unit.reshape(-1, unit.shape[2])
    gaps = np.array([cdist(each, points).sum(axis=0).reshape(len(unit), -1).sum(axis=1) for each in unit]) ** 2
    np.fill_diagonal(gaps, 0)
    kept = np.ones(len(unit), dtype=bool)
    while kept.sum() > count:
        kept[np.where(kept, gaps @ kept, np.inf).argmin()] = False
    return unit[kept]


def morris_effects(design: Design, values: Any, *, error: ModelError | None = None) -> pd.DataFrame:
    """A row a variable or group: mu, mu_star with its 95 % limits, sigma, and the steps used and dropped.

    An effect is the change in the response per full range of the variable, from the step really taken;
    for a choice, it is the change on switching. A large mu_star means that the variable matters, and a
    large sigma that it acts non-linearly or with others. A group's members move up and down at random, so
    it has only mu_star. A failed run (NaN) drops its two steps only.
    """

    if design.kind != "morris":
        raise InputError(f"Morris effects need a Morris design, not one of kind '{design.kind}'")
    members = _members(design.space, design.settings.get("groups", {}))
    length = len(members) + 1
    results = design.match(values)
    changes = np.diff(np.where(np.isfinite(results), results, np.nan).reshape(-1, length), axis=1)
    moves = {variable.name: _steps(variable, design.points[variable.name], length) for variable in design.space}
    rows, sampling, gains = {}, [], []
    for group, names in members.items():
        steps = moves[names[0]] if len(names) == 1 else np.mean([np.abs(moves[name]) for name in names], axis=0)
        effects = pd.Series(changes[steps != 0] / steps[steps != 0] if steps.any() else np.zeros(len(steps)))
        rows[group] = {
            "mu": effects.mean() if len(names) == 1 else np.nan,
            "mu_star": effects.abs().mean(),
            "sigma": effects.std() if len(names) == 1 else np.nan,
            "steps": effects.count(),
            "dropped": effects.isna().sum(),
        }
        sampling.append(stdtrit(effects.count() - 1, 0.975) * effects.abs().sem())
        gains.append(np.sqrt(2) / np.abs(steps[steps != 0]).mean() if steps.any() else 0)  # two errors over a step
    table = pd.DataFrame.from_dict(rows, orient="index")
    size, margin = table["mu_star"], np.array(sampling)
    if error is not None:
        margin = np.hypot(margin, np.array(gains) * _model_margin(size.to_numpy(), error, len(design.space)))
    return table.assign(mu_star_low=np.maximum(size - margin, 0), mu_star_high=size + margin)


def _model_margin(sizes: Floats, error: ModelError, variables: int) -> Floats:
    """The 95 % error of a model's value at the end of each variable's steps.

    Steps end on the bounds, beyond the outermost runs. They all share the model's error there, so it does not average
    out; and the denser the runs, the more the model understates it.
    """
    lead = np.sqrt(sizes / (np.nanmax(sizes, initial=0) or 1))
    crowding = min(np.sqrt(error.runs / variables / _USUAL_RUNS), _MOST_CROWDED)
    lasting, beyond = (any_one + leader * lead for any_one, leader in (_LASTING, _BEYOND))
    return np.hypot(lasting * error.lasting, beyond * crowding * np.sqrt(error.beyond))


def _steps(variable: Variable, column: pd.Series, length: int) -> Floats:
    """(trajectories, steps): how far the variable moves, as a share of its range; ±1 for a choice."""
    if isinstance(variable, Choice):
        return np.sign(np.diff(pd.Categorical(column).codes.astype(float).reshape(-1, length), axis=1))
    return np.diff(column.to_numpy(float).reshape(-1, length), axis=1) / (variable.high - variable.low or 1)


def morris_indices(
    function: Function,
    space: Space,
    trajectories: int = 100,
    *,
    levels: int = 4,
    groups: Groups | None = None,
    error: ModelError | None = None,
    seed: Seed = None,
) -> pd.DataFrame:
    """`morris_effects` of a cheap function. Where that is a model of another, `error` widens the limits."""
    design = morris_design(space, trajectories, levels=levels, groups=groups, spread=False, seed=seed)
    return morris_effects(design, np.asarray(function(design.points)), error=error)
