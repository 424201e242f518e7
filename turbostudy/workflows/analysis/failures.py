"""Where the failed runs cluster: the one condition on one variable that best separates them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from turbostudy.arrays import Mask
from turbostudy.doe.variables import Choice, Variable
from turbostudy.workflows.analysis.case import Case, Findings

_MOST_CUTS = 40
_CHANCE = 0.05  # of naming a region when failures are random, allowing for every condition tried


def locate_failures(case: Case, findings: Findings) -> None:
    runs = case.runs[case.runs["status"] != "pending"].dropna(subset=case.space.names)
    failed = (runs["status"] == "failed").to_numpy()
    if failed.all() or not failed.any():
        return
    regions = [
        {"variable": variable.name, "condition": text, "runs": int(inside.sum()), "failed": int(failed[inside].sum())}
        for variable in case.space
        for text, inside in _conditions(variable, runs[variable.name])
    ]
    if not regions:
        return
    counts = pd.DataFrame(regions)
    chances = hypergeom.sf(counts["failed"] - 1, len(runs), failed.sum(), counts["runs"])
    found = findings.summary["failures"] = {"variables": list(dict.fromkeys(counts["variable"][np.argsort(chances)]))}
    if chances.min() * len(regions) < _CHANCE:
        best = int(chances.argmin())
        rest = {"other_runs": len(runs) - counts["runs"][best], "other_failed": failed.sum() - counts["failed"][best]}
        found["region"] = regions[best] | rest  # type: ignore[assignment]


def _conditions(variable: Variable, column: pd.Series) -> Iterator[tuple[str, Mask]]:
    if isinstance(variable, Choice):
        yield from ((f"{variable.name} = {value}", (column == value).to_numpy()) for value in variable.values)
        return
    numbers = column.to_numpy(dtype=float)
    values = np.unique(numbers)
    middles = (values[1:] + values[:-1]) / 2
    for cut in dict.fromkeys(float(f"{each:.4g}") for each in middles[:: len(middles) // _MOST_CUTS + 1]):
        yield f"{variable.name} > {cut:g}", numbers > cut
        yield f"{variable.name} < {cut:g}", numbers < cut
