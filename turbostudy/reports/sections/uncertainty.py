"""What scatter in the inputs does to the responses."""

from typing import Any

from turbostudy.reports.blocks import Block, Figure, Section, Table, Text
from turbostudy.reports.figures import COLOURS, axes, line
from turbostudy.reports.wording import amount, joined, label, number
from turbostudy.studies.results import Result

_NOTABLY_OUTSIDE = 0.01


def build(result: Result) -> Section:
    found = result.summary.get("uncertainty")
    if not found or not found["designs"]:
        return Section("Scatter")
    modelled = found["source"] == "surrogate"
    inputs = joined([_input(result, name, each) for name, each in found["inputs"].items()])
    way = "through the validated surrogates" if modelled else "by direct calls of the evaluator"
    blocks: list[Block] = [Text(f"These inputs scatter independently, and are carried {way}: {inputs}.")]
    rows, reasons = [], {}
    for design, about in found["designs"].items():
        if modelled and about["outside_ranges"] > _NOTABLY_OUTSIDE:
            share = f"{about['outside_ranges']:.0%}"
            blocks.append(Text(f"{design}: {share} of the scatter lies beyond the ranges, where models extrapolate."))
        for name, each in about["responses"].items():
            if "withheld" in each:
                reasons[name] = Text(f"{name} is left out, because {each['withheld']}.")
            else:
                last = each["model_std"] if modelled else f"{each['failed']:.1%}"
                rows.append([label(result, name), design, *_statistics(each), last])
    header = [
        "Response",
        "Design",
        "Mean",
        "Std",
        "95 % lie within",
        "Mostly from",
        "Model's std" if modelled else "Failed",
    ]
    caption = "The model's own std is not part of the other columns." if modelled else "Failures are left out."
    blocks += [*reasons.values(), *([Table(header, sorted(rows, key=lambda row: row[0]), caption)] if rows else [])]
    chances = [
        [text, design, f"{chance:.1%}"]
        for design, about in found["designs"].items()
        for text, chance in about["limits"].items()
    ]
    if chances:
        caption = "The chances include the models' error." if modelled else "A failure counts as a miss."
        blocks.append(Table(["Limit", "Design", "Chance of meeting it"], chances, caption))
    return Section("Scatter", blocks + _densities(result))


def _input(result: Result, name: str, about: dict[str, Any]) -> str:
    width = (
        f"std {amount(result, name, about['std'])}" if about["std"] else f"±{amount(result, name, about['tolerance'])}"
    )
    width += " as 3 std" if about["tolerance"] and about["distribution"].endswith("normal") else ""
    centre = "" if about["centre"] is None else f" about {amount(result, name, about['centre'])}"
    return f"{name} ({about['distribution']}, {width}{centre})"


def _statistics(spread: dict[str, Any]) -> list[Any]:
    shares = spread.get("shares", {})
    leading = [
        f"{name} ({share:.0%})" for name, share in sorted(shares.items(), key=lambda item: -item[1]) if share > 0.1
    ]
    return [
        spread["mean"],
        spread["std"],
        f"{number(spread['low'])} to {number(spread['high'])}",
        ", ".join(leading[:2]),
    ]


def _densities(result: Result) -> list[Block]:
    figures: list[Block] = []
    for name in result.summary["responses"]:
        data = [
            line(design, each[name]["value"], each[name]["density"], colour, shape="hvh") | {"fill": "tozeroy"}
            for (design, each), colour in zip(result.details["uncertainty"].items(), COLOURS, strict=False)
            if name in each
        ]
        if data:
            layout = axes(label(result, name), "Probability density", height=280, showlegend=True)
            figures.append(Figure(f"Distribution of {name}", data, layout))
    return figures
