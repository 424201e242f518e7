"""Level means, signal-to-noise ratios and ANOVA, wherever the runs form a balanced design."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import doe
from turbostudy.arrays import Floats, Mask
from turbostudy.doe.taguchi import Aim
from turbostudy.errors import InputError
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.quality import design_of

_MOST_RUNS = 50_000
_SAME_LEVEL = 0.02  # of a factor's range, which allows for a level that was typed in rounded


def compare_levels(case: Case, findings: Findings) -> None:
    design = design_of(case)
    if design is None or design.kind in ("morris", "saltelli") or len(design) > _MOST_RUNS:
        return
    noise = list(design.settings.get("noise", ()))
    factors = design.points.drop(columns=noise)
    if doe.is_balanced(factors):
        findings.summary["factorial"] = {
            name: _response(case, factors, name, noise) for name in case.modelled or case.responses
        }
    elif case.sensitivity.signal_to_noise:
        findings.summary["notes"].append(
            "There are no signal-to-noise ratios, since they need an orthogonal array or a factorial."
        )


def _aim(case: Case, name: str) -> Aim | None:
    sought: Aim | None = "larger" if name in case.goal.maximize else "smaller" if name in case.goal.minimize else None
    return case.sensitivity.signal_to_noise.get(name, sought)


def _response(case: Case, factors: pd.DataFrame, name: str, noise: list[str]) -> dict[str, Any]:
    """A *cell* is the runs at one setting of the factors: its replicates, or its pass through the `noise` factors.

    Replicates measure error, so ANOVA takes them one by one. Noise is set on purpose, so it takes their mean,
    and a cell that lacks part of the outer array has no value.
    """
    runs, aim, outer = case.runs.set_index("run"), _aim(case, name), bool(noise)
    y, later = runs.loc[factors.index, name], runs.drop(index=factors.index).dropna(subset=[name])
    codes = y.groupby([column for _, column in factors.items()], observed=True, sort=False).ngroup().to_numpy()
    cells = np.split(y.to_numpy()[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    settings, size = factors.iloc[np.unique(codes, return_index=True)[1]], min(map(len, cells))

    def analysis(statistic: Callable[[Floats], float], fewest: int, senses: list[bool], by_cell: bool) -> Any:
        def of(cell: Floats) -> float:
            known = cell[np.isfinite(cell)]
            return statistic(known) if len(known) >= (size if outer else fewest) else np.nan

        try:
            rows, values = (settings, pd.Series(map(of, cells), index=settings.index)) if by_cell else (factors, y)
            found = _analysis(rows, values, senses)
        except InputError as reason:
            return {"withheld": str(reason)}
        for each in found["confirmation"]:
            made = later.loc[_at(later, each["levels"], factors), name]
            if (runs.loc[made.index, noise].nunique() < runs.loc[factors.index, noise].nunique()).any():
                continue  # the prediction is for every level of the noise
            with suppress(InputError):  # they may have no ratio
                if np.isfinite(value := of(made.to_numpy())):
                    each["made"] = {"runs": made.index.tolist(), "observed": value}
                    each["made"] |= {} if by_cell or len(made) < 2 else {"range": float(np.ptp(made))}
        return found

    senses = [True, False] if aim is None else {"larger": [True], "smaller": [False], "nominal": []}[aim]
    found = analysis(np.mean, 1, senses, by_cell=outer)
    if name in case.sensitivity.signal_to_noise or (size > 1 and (y.groupby(codes).nunique() > 1).any()):
        ratio = partial(doe.signal_to_noise, aim=aim or "nominal")
        found["signal_to_noise"] = analysis(ratio, 1 if aim in ("larger", "smaller") else min(size, 2), [True], True)
        found["signal_to_noise"]["aim"] = aim or "nominal"
    return found


def _at(runs: pd.DataFrame, levels: dict[str, Any], factors: pd.DataFrame) -> Mask:
    """Which runs are at these levels."""
    same = np.ones(len(runs), dtype=bool)
    for name, level in levels.items():
        if factors[name].dtype.kind not in "if":
            same &= (runs[name] == level).to_numpy()
        else:
            same &= np.abs(runs[name].to_numpy() - level) <= _SAME_LEVEL * np.ptp(factors[name].to_numpy())
    return same


def _analysis(factors: pd.DataFrame, y: pd.Series, senses: list[bool]) -> dict[str, Any]:
    fit, means = doe.anova(factors, y), doe.level_means(factors, y)
    ranges = means.ranges
    confirmations = []
    for maximize in senses:
        best = doe.confirmation_run(means, fit, maximize=maximize)
        same = y[(factors[list(best.levels)] == pd.Series(best.levels)).all(axis=1)].dropna()
        seen = {"run": same.index[0], "observed": same.mean()} if len(same) else {}
        confirmations.append({"seeks": "highest" if maximize else "lowest", **asdict(best), **seen})
    return {
        "level_means": {
            name: {"levels": each.index.tolist(), "means": each, "range": ranges[name]}
            | {"rank": ranges.index.get_loc(name) + 1}
            for name, each in means.means.items()
        },
        "anova": fit.table[:-1].to_dict("index"),
        "error": fit.table[["df", "sum_sq", "mean_sq", "contribution"]][-1:].to_dict("records")[0],
        "aliases": fit.aliases,
        "missing": fit.missing,
        "confirmation": confirmations,
    }
