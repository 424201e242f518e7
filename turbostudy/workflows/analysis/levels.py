"""Level means, signal-to-noise ratios and ANOVA, wherever the runs form a balanced design."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import doe
from turbostudy.doe.taguchi import Aim
from turbostudy.errors import InputError
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.quality import design_of

_MOST_RUNS = 50_000


def compare_levels(case: Case, findings: Findings) -> None:
    design = design_of(case)
    if design is None or design.kind in ("morris", "saltelli") or len(design) > _MOST_RUNS:
        return
    noise = list(design.settings.get("noise", ()))
    factors = design.points.drop(columns=noise)
    if doe.is_balanced(factors):
        results = case.runs.set_index("run").loc[factors.index]
        findings.summary["factorial"] = {
            name: _response(factors, results[name], _aim(case, name), name in case.sensitivity.signal_to_noise, noise)
            for name in case.modelled or case.responses
        }
    elif case.sensitivity.signal_to_noise:
        findings.summary["notes"].append(
            "There are no signal-to-noise ratios, since they need an orthogonal array or a factorial."
        )


def _aim(case: Case, name: str) -> Aim | None:
    sought: Aim | None = "larger" if name in case.goal.maximize else "smaller" if name in case.goal.minimize else None
    return case.sensitivity.signal_to_noise.get(name, sought)


def _response(factors: pd.DataFrame, y: pd.Series, aim: Aim | None, asked: bool, noise: list[str]) -> dict[str, Any]:
    """A *cell* is the runs at one setting of the factors: its replicates, or its pass through the outer array.

    Replicates measure error, so ANOVA takes them one by one. Noise is set on purpose, so it takes their mean.
    """
    cells = [each for _, each in y.groupby([column for _, column in factors.items()], observed=True, sort=False)]
    settings = factors.loc[[each.index[0] for each in cells]]
    senses = [True, False] if aim is None else {"larger": [True], "smaller": [False], "nominal": []}[aim]
    means = pd.Series([each.mean(skipna=False) for each in cells], index=settings.index)
    found = _analysis(settings, means, senses) if noise else _analysis(factors, y, senses)
    repeated = all(len(each) > 1 for each in cells) and any(each.nunique() > 1 for each in cells)
    if asked or repeated:
        aim = aim or "nominal"
        try:
            ratios = [doe.signal_to_noise(each, aim) if each.notna().all() else np.nan for each in cells]
            found["signal_to_noise"] = _analysis(settings, pd.Series(ratios, index=settings.index), [True])
        except InputError as reason:
            found["signal_to_noise"] = {"withheld": str(reason)}
        found["signal_to_noise"]["aim"] = aim
    return found


def _analysis(factors: pd.DataFrame, y: pd.Series, senses: list[bool]) -> dict[str, Any]:
    try:
        fit, means = doe.anova(factors, y), doe.level_means(factors, y)
    except InputError as reason:
        return {"withheld": str(reason)}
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
