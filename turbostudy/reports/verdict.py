"""The answer in plain sentences: the top of the report, and what the command line prints."""

from turbostudy.errors import listing
from turbostudy.reports.wording import amount, change, counted, joined, number, row_of
from turbostudy.studies.results import Result

_MOST_RESPONSES = 6


def verdict(result: Result) -> dict[str, list[str]]:
    """Sentences by the question that they answer."""
    paragraphs = {
        "The runs": _runs(result),
        "The best design": _best(result),
        "What matters": _drivers(result),
        "How far to trust it": _trust(result),
        "What to run next": _next(result),
    }
    return {question: sentences for question, sentences in paragraphs.items() if sentences}


def _runs(result: Result) -> list[str]:
    counts = result.summary["runs"]
    parts = [f"{counts[status]:,} {status}" for status in ("ok", "failed", "pending") if counts[status]]
    sentences = [f"{counted(counts['total'], 'run')}: {joined(parts)}. {result.summary['source']}"]
    if counts["failed"]:
        commonest = result.runs.loc[result.runs["status"] == "failed", "cause"].mode().iloc[0]
        sentences.append(f"The commonest cause of failure: {commonest.rstrip('.')}.")
    return sentences


def _best(result: Result) -> list[str]:
    found = result.summary.get("optimization")
    if found is None:
        return []
    if found["recommended"] is None:
        closest = found.get("closest", {"shortfalls": {}})
        misses = [f"'{text}' by {number(gap)}" for text, gap in closest["shortfalls"].items()]
        nearest = [f"Run {closest['run']} comes closest, and misses {joined(misses)}."] if misses else []
        return ["There is no feasible design among the runs.", *nearest]
    best, baseline = row_of(result, found["recommended"]), result.summary.get("baseline")
    before = row_of(result, baseline) if baseline not in (None, best["run"]) else None
    values = []
    for name in found["maximize"] + found["minimize"]:
        gain = change(best[name], before[name]) if before else ""
        versus = " (as the baseline)" if gain == "same" else f" ({gain} on the baseline)" if gain else ""
        values.append(f"{name} {amount(result, name, best[name])}{versus}")
    which = f"Run {best['run']}{', the baseline,' if baseline == best['run'] else ''}"
    role = (
        "the best" if len(found["front"]) == 1 else f"the recommended compromise of {len(found['front'])} on the front"
    )
    sentences = [f"{which} is {role}: {joined(values)}."]
    if before and before["status"] == "ok" and not found["baseline_feasible"]:
        sentences.append("The baseline does not meet the limits.")
    return sentences


def _shown(result: Result) -> list[str]:
    """The modelled responses, objectives first, as many as a summary can hold."""
    found = result.summary.get("optimization", {"maximize": [], "minimize": []})
    names = dict.fromkeys([*found["maximize"], *found["minimize"], *result.summary["surrogates"]])
    return [name for name in names if name in result.summary["surrogates"]][:_MOST_RESPONSES]


def _drivers(result: Result) -> list[str]:
    sentences = []
    for name in _shown(result):
        found = result.summary["sensitivity"].get(name, {})
        method, index = ("sobol", "total") if "sobol" in found else ("morris", "mu_star")
        sizes = {variable: values[index] or 0 for variable, values in found.get(method, {}).items()}
        leading = [key for key in sorted(sizes, key=lambda key: -sizes[key]) if sizes[key] > 0.1 * max(sizes.values())]
        if leading:
            words = [f"{key} ({min(sizes[key], 1):.0%})" if method == "sobol" else key for key in leading[:3]]
            sentences.append(f"{name} depends most on {joined(words)}.")
    return sentences


def _trust(result: Result) -> list[str]:
    sentences = []
    for name in _shown(result):
        found = result.summary["surrogates"][name]
        if "withheld" in found:
            sentences.append(f"{name} has no model: {found['withheld']}.")
        elif found["skilled"]:
            error = amount(result, name, float(f"{found['rmse']:.2g}"))
            sentences.append(
                f"The model of {name} has R² {found['r2']:.3f} and an rms error of {error} on held-out runs."
            )
        else:
            sentences.append(
                f"The model of {name} has no skill (R² {found['r2']:.2f} on held-out runs), so nothing is read from it."
            )
    return sentences + result.summary["notes"]


def _next(result: Result) -> list[str]:
    if suggested := result.summary.get("suggestions"):
        return [
            f"next.csv holds {counted(len(suggested), 'design')} to run. Their responses are predicted, not confirmed."
        ]
    if result.summary["runs"]["pending"]:
        return ["Run the study again to finish the pending runs."]
    weak = [
        name for name, found in result.summary["surrogates"].items() if not found["skilled"] and found["r2"] is not None
    ]
    return [f"More runs are needed to model {listing(weak)}."] if weak else []
