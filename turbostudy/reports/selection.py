"""Which runs and variables a page shows when there are too many for it."""

from typing import Any

import numpy as np
import pandas as pd

from turbostudy.studies.results import Result

MOST_RUNS = 20_000


def drawn_runs(result: Result, most: int = MOST_RUNS) -> pd.DataFrame:
    """The runs with a `run stage` column: all of them, or an even sample with the baseline and the front."""
    runs = result.runs.copy().assign(**{"run stage": result.details["stages"]})
    found = result.summary.get("optimization", {})
    special = [result.summary.get("baseline"), found.get("recommended"), *found.get("front", [])[:most]]
    return runs[runs["run"].isin(special) | (np.arange(len(runs)) % -(-len(runs) // most) == 0)]


def importance(result: Result, response: str) -> tuple[str, dict[str, float]]:
    """The best measure at hand of how much each variable matters to a response, and its values."""
    found = result.summary["sensitivity"].get(response, {})
    for method, index in (("shapley", "effect"), ("sobol", "total"), ("morris", "mu_star")):
        if method in found:
            return method, {variable: values[index] or 0 for variable, values in found[method].items()}
    if levels := result.summary.get("factorial", {}).get(response, {}).get("level_means"):
        return "anova", {name: result.summary["factorial"][response]["anova"][name]["contribution"] for name in levels}
    return "", {}


def leading_variables(result: Result, count: int) -> list[str]:
    """The `count` variables that matter most to any response, in the study's order."""
    weights = dict.fromkeys(result.summary["variables"], 0.0)
    for response in result.summary["sensitivity"]:
        sizes = importance(result, response)[1]
        for name in sizes.keys() & weights.keys():
            weights[name] = max(weights[name], sizes[name] / (max(sizes.values()) or 1))
    leading = sorted(weights, key=lambda name: -weights[name])[:count]
    return [name for name in weights if name in leading]


def leading_responses(result: Result) -> list[str]:
    """The responses, objectives first."""
    found = result.summary.get("optimization", {"maximize": [], "minimize": []})
    names = dict.fromkeys([*found["maximize"], *found["minimize"], *result.summary["responses"]])
    return [name for name in names if name in result.summary["responses"]]


def objectives_first(result: Result, by_response: dict[str, Any]) -> list[tuple[str, Any]]:
    places = {name: place for place, name in enumerate(leading_responses(result))}
    return sorted(by_response.items(), key=lambda item: places.get(item[0], len(places)))
