"""Which variables matter: indices with their intervals, pairs of variables, and main-effect curves."""

from typing import Any

from turbostudy.reports.blocks import Block, Figure, Heading, Section, Text
from turbostudy.reports.figures import BLUE, GREEN, GREY, RED, axes, bars, line, literal, points
from turbostudy.reports.panels import panels
from turbostudy.reports.selection import objectives_first
from turbostudy.reports.wording import counted, label
from turbostudy.studies.results import Result

_MOST_BARS = 12
_MOST_PAIRS = 8
_NOTABLE_PAIR = 0.005
_METHODS = {"sobol": "Sobol indices", "shapley": "Shapley effects", "morris": "Morris effects"}
_SOURCES = {
    "runs": "From the runs themselves; whiskers are the 95 % sampling error.",
    "evaluator": "From direct calls of the evaluator; whiskers are the 95 % sampling error.",
    "surrogate": "Through the validated surrogate; 95 % whiskers include its error.",
}


def build(result: Result) -> Section:
    ranked = result.summary["sensitivity"]
    blocks: list[Block] = _preamble(result) if any("shapley" in found for found in ranked.values()) else []
    for name, found in objectives_first(result, ranked):
        blocks.append(Heading(name))
        if "withheld" in found:
            analysed = "anova" in result.summary.get("factorial", {}).get(name, {})
            instead = "The level means and ANOVA below rank the variables. " if analysed else ""
            blocks.append(Text(f"{instead}No indices are given, because {found['withheld']}."))
        for method, title in _METHODS.items():
            if (reason := found.get(f"{method}_withheld")) and not (method == "sobol" and "shapley" in found):
                blocks.append(Text(f"No {title} are given, because {reason}."))
        blocks += _variance_shares(found) + _morris(result, name, found)
        if curves := result.details["main_effects"].get(name):
            blocks.append(_curves(result, name, curves, found))
    return Section("What matters", blocks)


def _preamble(result: Result) -> list[Block]:
    if not any("sobol_withheld" in found and "shapley" in found for found in result.summary["sensitivity"].values()):
        return []
    found = result.summary.get("dependence")
    cause = "The limits tie the variables together"
    if found:
        cause = f"{found['variable']} follows {found['partner']} and the other variables"
        cause += f" (multiple correlation {found['correlation']:.2f})"
    text = (
        f"{cause}, so Sobol indices, which take the variables as independent, would mislead. Shapley effects "
        "stand in for them. Variables that move together share the credit, whichever of them is the cause."
    )
    if found and found["curved"]:
        text += " The tie rises and falls, and only its steady part is allowed for, so the shares are rough."
    return [Text(text)]


def _variance_shares(found: dict[str, Any]) -> list[Block]:
    blocks: list[Block] = []
    axis = "Share of the variance"
    if "shapley" in found:
        caption = f"The shares add up to 1. {_SOURCES[found['shapley_source']]}"
        blocks.append(_ranking("Shapley effects", found["shapley"], {"effect": "Shapley effect"}, axis, caption))
    if "sobol" in found:
        caption = f"Each variable is uniform over its range. {_SOURCES[found['sobol_source']]}"
        caption += "" if found["sobol_converged"] else " They have not converged."
        if found["sobol_dropped"]:
            caption += f" Failed runs cost {counted(found['sobol_dropped'], 'base sample')}."
        series = {"total": "With interactions", "first": "Alone"}
        blocks.append(_ranking("Sobol indices", found["sobol"], series, axis, caption))
        pairs = {f"{each['a']} × {each['b']}": each for each in found["sobol_pairs"][:_MOST_PAIRS]}
        if any(each["second"] >= _NOTABLE_PAIR for each in pairs.values()):
            caption = "What two variables explain together, beyond what each does alone; the largest pairs."
            blocks.append(_ranking("Pairwise indices", pairs, {"second": "Pair"}, axis, caption, (GREEN,)))
    return blocks


def _morris(result: Result, name: str, found: dict[str, Any]) -> list[Block]:
    if "morris" not in found:
        return []
    caption = f"A large σ means curvature or interaction. {_SOURCES[found['morris_source']]}"
    if dropped := sum(effects["dropped"] for effects in found["morris"].values()):
        caption += f" Steps lost to failed runs or limits: {dropped:,}."
    if "dependence" in result.summary:
        caption += " The steps cross the whole ranges, and so reach combinations that the data lack."
    series = {"mu_star": "μ*, mean size", "sigma": "σ, spread"}
    return [_ranking("Morris effects", found["morris"], series, f"{label(result, name)} per full range", caption)]


def _ranking(
    title: str,
    indices: dict[str, Any],
    series: dict[str, str],
    axis: str,
    caption: str,
    colours: tuple[str, ...] = (BLUE, RED),
) -> Figure:
    names = sorted(indices, key=lambda name: -(indices[name][next(iter(series))] or 0))[:_MOST_BARS]
    rows, data = [indices[name] for name in names], []
    for (key, legend), colour in zip(series.items(), colours, strict=False):
        gaps = {
            side: [None if row.get(f"{key}_{side}") is None else abs(row[f"{key}_{side}"] - row[key]) for row in rows]
            for side in ("low", "high")
        }
        data.append(bars(legend, names, [row[key] for row in rows], colour, gaps["high"]))
        data[-1]["error_x"] |= {"arrayminus": gaps["low"], "visible": any(gaps["high"])}
    caption += f" The leading {len(names)} of {len(indices)}." if len(names) < len(indices) else ""
    height = max(280, 110 + 26 * len(names))
    layout = axes(axis, "", xaxis={"rangemode": "tozero"}, yaxis={"autorange": "reversed", "type": "category"})
    return Figure(title, data, layout | {"height": height}, caption)


def _curves(result: Result, name: str, curves: dict[str, Any], found: dict[str, Any]) -> Figure:
    traces = {}
    for variable, curve in curves.items():
        x, mean = curve["value"], curve["mean"]
        if "choices" in result.summary["variables"][variable]:
            margins = [None if value is None else top - value for top, value in zip(curve["high"], mean, strict=True)]
            marks = points(variable, list(map(literal, x)), mean, BLUE)
            traces[variable] = [marks | {"error_y": {"array": margins, "thickness": 1, "color": GREY}}]
        else:
            band = line("95 % band", x + x[::-1], curve["low"] + curve["high"][::-1], BLUE, width=0)
            band |= {"fill": "toself", "fillcolor": "rgba(0, 114, 178, 0.15)", "hoverinfo": "skip"}
            traces[variable] = [band, line(variable, x, mean, BLUE)]
    caption = "The response against each variable, averaged over the others"
    caption += " as they occur near that value." if "shapley" in found and "sobol" not in found else "."
    caption += " The band is the surrogate's 95 % error." if found["main_effects_source"] == "surrogate" else ""
    return panels(result, "Main effects", traces, label(result, name), caption)
