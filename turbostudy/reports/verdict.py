"""The answer in plain sentences: the top of the report, and what the command line prints."""

from turbostudy.errors import listing
from turbostudy.reports.sections.levels import confirmation_sentences
from turbostudy.reports.selection import importance, leading_responses
from turbostudy.reports.wording import amount, change, counted, joined, number, repeats_of, row_of
from turbostudy.studies.results import Result

_FEW_RESPONSES, _MOST_RESPONSES = 3, 6
_FEWEST_LATE_RUNS = 5
_STILL_PAYING = 0.02  # of the whole improvement, from the last quarter of the optimiser's runs


def verdict(result: Result) -> dict[str, list[str]]:
    """Sentences by the question that they answer."""
    paragraphs = {
        "The best design": _best(result),
        "What matters": _drivers(result),
        "The runs": _runs(result),
        "How far to trust it": _trust(result),
        "What to run next": _next(result),
    }
    return {question: sentences for question, sentences in paragraphs.items() if sentences}


def summary_lines(result: Result) -> list[str]:
    return [*(sentence for paragraph in verdict(result).values() for sentence in paragraph), f"Report: {result.report}"]


def _designs(result: Result) -> int:
    return len(result.runs.drop_duplicates(list(result.summary["variables"])))


def _runs(result: Result) -> list[str]:
    counts = result.summary["runs"]
    parts = [f"{counts[status]:,} {status}" for status in ("ok", "failed", "pending") if counts[status]]
    tally = ", all successful" if counts["ok"] == counts["total"] else f": {joined(parts)}"
    designs = f" of {counted(_designs(result), 'design')}" if _designs(result) < counts["total"] else ""
    sentences = [f"{counted(counts['total'], 'run')}{designs}{tally}. {result.summary['source']}"]
    if coarse := (found := result.summary.get("optimization", {})).get("coarse"):
        sentences.append(
            f"With {counted(coarse['runs'], 'coarse run')}, the cost was that of {found['cost']:.3g} runs."
        )
    if counts["failed"]:
        commonest = result.runs.loc[result.runs["status"] == "failed", "cause"].mode().iloc[0]
        sentences.append(f"The commonest cause of failure: {commonest.rstrip('.')}.")
    if region := result.summary.get("failures", {}).get("region"):
        sentences.append(
            f"Failures cluster where {region['condition']}: {region['failed']:,} of {region['runs']:,} runs there "
            f"failed, against {region['other_failed']:,} of {region['other_runs']:,} elsewhere."
        )
    return sentences


def _best(result: Result) -> list[str]:
    found = result.summary.get("optimization")
    if found is None or not result.summary["runs"]["ok"]:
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
    repeats = len(repeats_of(result, best["run"]))
    averaged = f", as the mean of the {repeats} runs of its design" if repeats > 1 else ""
    sentences = [f"{which} is {role}: {joined(values)}{averaged}."]
    if before and before["status"] == "ok" and not found["baseline_feasible"]:
        sentences.append("The baseline does not meet the limits.")
    return sentences


def _shown(result: Result) -> list[str]:
    """The modelled responses, objectives first, as many as a summary can hold. Of many, only those in the goal."""
    names = [name for name in leading_responses(result) if name in result.summary["surrogates"]]
    if len(names) > _FEW_RESPONSES and (found := result.summary.get("optimization")):
        stated = [*found["maximize"], *found["minimize"], *found["subject_to"]]
        names = [name for name in names if any(name in text for text in stated)] or names
    return names[:_MOST_RESPONSES]


def _drivers(result: Result) -> list[str]:
    sentences = []
    for name in _shown(result) or leading_responses(result)[:_MOST_RESPONSES]:
        method, sizes = importance(result, name)
        leading = [key for key in sorted(sizes, key=lambda key: -sizes[key]) if sizes[key] > 0.1 * max(sizes.values())]
        if leading:
            words = [f"{key} ({min(sizes[key], 1):.0%})" if method != "morris" else key for key in leading[:3]]
            sentences.append(f"{name} depends most on {joined(words)}{', by ANOVA' if method == 'anova' else ''}.")
    return sentences


def model_sentence(result: Result, name: str) -> str:
    found = result.summary["surrogates"][name]
    if "withheld" in found:
        return f"{name} has no model: {found['withheld']}."
    if not found["skilled"]:
        return f"The model of {name} has no skill (R² {found['r2']:.2f} on held-out runs), so nothing is read from it."
    error = amount(result, name, float(f"{found['rmse']:.2g}"))
    return f"The model of {name} has R² {found['r2']:.3f} and an rms error of {error} on held-out runs."


def _anova_suffices(result: Result, name: str) -> bool:
    """An array is planned for its level means, so it has not failed if it is too small for a model."""
    by_levels = importance(result, name)[0] == "anova" and not {"optimize", "table"} & set(result.details["stages"])
    return by_levels and not result.summary["surrogates"][name]["skilled"]


def _trust(result: Result) -> list[str]:
    sentences = [model_sentence(result, name) for name in _shown(result) if not _anova_suffices(result, name)]
    if _designs(result) < len(result.runs) and sentences and result.details["surrogates"]:
        sentences.append("A design's repeats were held out together, so the scores are for designs not yet run.")
    return sentences + result.summary["notes"]


def _next(result: Result) -> list[str]:
    summary = result.summary
    if suggested := summary.get("suggestions"):
        return [
            f"next.csv holds {counted(len(suggested), 'design')} to run. Their responses are predicted, not confirmed."
        ]
    if summary["runs"]["pending"]:
        return ["`turbostudy run` makes the pending runs, or `turbostudy ask` lists them to be run by hand."]
    weak = [name for name, found in summary["surrogates"].items() if not found["skilled"] and found["r2"] is not None]
    weak = [name for name in weak if not _anova_suffices(result, name)]
    unoptimised = _shown(result)[:2] if "optimize" not in result.details["stages"] else []
    confirm = [sentence for name in unoptimised for sentence in confirmation_sentences(result, name)]
    return confirm + _outlook(result) + ([f"Runs of more designs are needed to model {listing(weak)}."] if weak else [])


def _outlook(result: Result) -> list[str]:
    """Whether the optimiser's last runs still paid, and which bounds hold the best design back."""
    found, steps = result.summary.get("optimization"), result.details.get("progress")
    proposed = result.runs.loc[[stage == "optimize" for stage in result.details["stages"]], "run"]
    if not found or not len(proposed):
        return []
    if not steps:
        return ["Loosen the limits, widen the ranges or raise the budget."]
    if len(proposed) < 2 * _FEWEST_LATE_RUNS:
        return [f"Only {counted(len(proposed), 'run')} went to optimisation, so a larger budget is likely to pay."]
    late = proposed.iloc[-max(len(proposed) // 4, _FEWEST_LATE_RUNS) :]
    before = [step["value"] for step in steps if step["run"] < late.iloc[0]]
    final, last = steps[-1]["value"], counted(len(late), "run")
    share = abs(final - before[-1]) / (abs(final - steps[0]["value"]) or 1) if before else 1.0
    advice = "so a larger budget is likely to pay" if share > _STILL_PAYING else "so more runs are unlikely to add much"
    sentences = [f"The last {last} brought {share:.1%} of the improvement, {advice}."]
    best = row_of(result, found["recommended"])
    pinned = [
        name
        for name, about in result.summary["variables"].items()
        if "low" in about
        and min(best[name] - about["low"], about["high"] - best[name]) < 0.005 * (about["high"] - about["low"])
    ]
    if pinned:
        sentences.append(
            f"The best design is at a bound of {joined(pinned[:_MOST_RESPONSES])}; a wider range may do better."
        )
    return sentences
