"""The design's quality, and which effects it confounds."""

from typing import Any

from turbostudy.reports.blocks import Block, Heading, Section, Table, Text
from turbostudy.reports.wording import counted, joined, number
from turbostudy.studies.results import Result

_NAMES = {
    "latin_hypercube": "Latin hypercube",
    "adaptive": "Adaptive sampling from a Latin hypercube",
    "sobol": "Sobol sequence",
    "halton": "Halton sequence",
    "plackett_burman": "Plackett-Burman design",
    "box_behnken": "Box-Behnken design",
    "central_composite": "Central composite design",
    "definitive_screening": "Definitive screening design",
    "d_optimal": "D-optimal design",
    "morris": "Morris trajectories",
    "saltelli": "Saltelli's sample for Sobol indices",
    "table": "The table's rows",
}
_MOST_PARTIAL = 2  # aliases shown for an effect; summary.json holds more
_MODELS = {"linear": "main effects", "interactions": "two-factor interactions", "quadratic": "a full quadratic"}
_NUMERALS = {1: "I", 2: "II", 3: "III", 4: "IV", 5: "V", 6: "VI", 7: "VII", 8: "VIII"}
_RESOLUTIONS = {
    3: "Some main effects are confounded with two-factor interactions",
    4: "Main effects are clear of two-factor interactions, but some of those are confounded with each other",
}


def build(result: Result) -> Section:
    found = result.summary.get("design")
    if found is None:
        return Section("The design")
    blocks: list[Block] = [Text(_description(found)), Table(["Measure", "Value", "Meaning"], _measures(found))]
    if aliases := found.get("aliases"):
        caption = (
            "An effect cannot be told from an alias that has no number; a number is the correlation with a partial "
            "one. Variables count by their linear effects."
        )
        rows = [[entry["effect"], _aliases(entry)] for entry in aliases]
        blocks += [Heading("Alias table"), Table(["Effect", "Confounded with"], rows, caption)]
    return Section("The design", blocks)


def _description(found: dict[str, Any]) -> str:
    name = _NAMES.get(found["kind"], found["kind"].replace("_", " ").capitalize())
    text = f"{name}: {counted(found['runs'], 'run')}"
    text += f" of {counted(found['distinct'], 'distinct design')}." if found["distinct"] < found["runs"] else "."
    if found.get("noise"):
        text += f" Each setting goes through an outer array of {joined(found['noise'])}."
    if "target_r2" in found:
        short = found["short_of_target"]
        text += f" The target of R² {found['target_r2']:g} on held-out runs is "
        text += f"not met for {joined(short)}." if short else "met."
    return text


def _measures(found: dict[str, Any]) -> list[list[Any]]:
    resolution = found["resolution"]
    rows = [
        [
            "Orthogonal",
            "yes" if found["orthogonal"] else None,
            "Any two variables meet at all their levels equally often",
        ],
        [
            "Resolution",
            _NUMERALS.get(resolution, resolution) if found["orthogonal"] else None,
            _RESOLUTIONS.get(resolution, "Main effects and two-factor interactions are all clear of each other"),
        ],
        ["Largest correlation", found["largest_correlation"], "Between two variables; at 0 their effects separate"],
        [
            "Least distance",
            found["minimum_distance"],
            "Between two designs, each range counting as 1; larger is better",
        ],
        ["Discrepancy", found["discrepancy"], "Centred L2; smaller is more even"],
    ]
    for model, value in found["d_efficiency"].items():
        rows.append([f"D-efficiency, {model}", value, f"The runs can fit {_MODELS[model]}; 1 is the bound"])
    return [[name, number(value, 3), meaning] for name, value, meaning in rows if value is not None]


def _aliases(entry: dict[str, Any]) -> str:
    words = [name for name, value in entry["with"].items() if abs(value) == 1]
    words += [f"{name} ({value:+.2f})" for name, value in entry["with"].items() if abs(value) != 1][:_MOST_PARTIAL]
    return ", ".join(words) + (f" and {entry['count'] - len(words)} more" if entry["count"] > len(words) else "")
