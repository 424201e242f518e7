"""Which variables matter."""

from typing import Any

from turbostudy.reports.blocks import Block, Figure, Heading, Section, Text
from turbostudy.reports.figures import BLUE, RED, axes, bars
from turbostudy.reports.wording import label
from turbostudy.studies.results import Result

_MOST_BARS = 15
_SOURCES = {"runs": "From the runs of the Morris design.", "surrogate": "Through the validated surrogate."}


def build(result: Result) -> Section:
    blocks: list[Block] = []
    for name, found in result.summary["sensitivity"].items():
        blocks.append(Heading(name))
        if reason := found.get("withheld") or found.get("sobol_withheld"):
            blocks.append(Text(f"No {'' if 'withheld' in found else 'Sobol '}indices are given, because {reason}."))
        if "sobol" in found:
            caption = f"{_SOURCES[found['sobol_source']]} Whiskers are the 95 % sampling error."
            series = {"total": "With interactions", "first": "Alone"}
            blocks.append(_ranking("Sobol indices", found["sobol"], series, "Share of the variance", caption))
        if "morris" in found:
            dropped = sum(effects["dropped"] for effects in found["morris"].values())
            caption = _SOURCES[found["morris_source"]] + (f" Steps lost to failed runs: {dropped}." if dropped else "")
            series = {"mu_star": "μ*, mean size", "sigma": "σ, spread"}
            axis = f"Change in {label(result, name)} per full range"
            blocks.append(_ranking("Morris effects", found["morris"], series, axis, caption))
    return Section("What matters", blocks)


def _ranking(title: str, indices: dict[str, Any], series: dict[str, str], axis: str, caption: str) -> Figure:
    names = sorted(indices, key=lambda name: -(indices[name][next(iter(series))] or 0))[:_MOST_BARS]
    data = []
    for (key, legend), colour in zip(series.items(), (BLUE, RED), strict=True):
        margins = [indices[name][f"{key}_margin"] for name in names] if f"{key}_margin" in indices[names[0]] else None
        data.append(bars(legend, names, [indices[name][key] for name in names], colour, margins))
    caption += f" The leading {len(names)} of {len(indices)} variables." if len(names) < len(indices) else ""
    layout = axes(axis, "", yaxis={"autorange": "reversed", "type": "category"}, height=max(300, 120 + 26 * len(names)))
    return Figure(title, data, layout, caption)
