"""The answer first: sentences, the recommended design beside the baseline, and designs to run next."""

from turbostudy.reports.blocks import Block, Heading, Section, Table, Text
from turbostudy.reports.verdict import verdict
from turbostudy.reports.wording import change, label, number, repeats_of, row_of
from turbostudy.studies.results import Result


def build(result: Result) -> Section:
    blocks: list[Block] = [Text(" ".join(sentences), lead=question) for question, sentences in verdict(result).items()]
    return Section("Summary", blocks + _comparison(result) + _suggestions(result))


def _comparison(result: Result) -> list[Block]:
    summary = result.summary
    found = summary.get("optimization", {})
    chosen = {
        "Baseline": summary.get("baseline"),
        "Recommended": found.get("recommended"),
        "Closest to feasible": found.get("closest", {}).get("run"),
    }
    designs = {f"{name} (run {run})": row_of(result, run) for name, run in chosen.items() if run is not None}
    if not designs:
        return []
    rows = []
    objectives = [*found.get("maximize", []), *found.get("minimize", [])]
    for name in dict.fromkeys([*objectives, *summary["variables"], *summary["responses"]]):
        values = [design[name] for design in designs.values()]
        if len(values) == 2:
            values.append(change(values[1], values[0]) if name in summary["responses"] else "")
        rows.append([label(result, name), *values])
    caption = "Values from runs" + (
        ", except those named predicted." if found.get("predicted") else ", not from a surrogate."
    )
    if any(len(repeats_of(result, run)) > 1 for run in chosen.values() if run is not None):
        caption += " Repeats are averaged."
    return [Table(["", *designs, *["Change"] * (len(designs) - 1)], rows, caption)]


def _suggestions(result: Result) -> list[Block]:
    designs = result.summary.get("suggestions")
    if not designs:
        return []
    rows = [
        [f"{label(result, name)}, predicted"]
        + [
            f"{number(each[f'{name}_predicted'])} ± {number(each[f'{name}_high95'] - each[f'{name}_predicted'], 2)}"
            for each in designs
        ]
        for name in result.summary["responses"]
        if f"{name}_predicted" in designs[0]
    ]
    rows += [[label(result, name), *(each[name] for each in designs)] for name in result.summary["variables"]]
    header = ["", *(f"Design {index + 1}" for index in range(len(designs)))]
    caption = "Predicted by the surrogates, with 95 % intervals. None of these designs has been run."
    return [Heading("Designs to run next"), Table(header, rows, caption)]
