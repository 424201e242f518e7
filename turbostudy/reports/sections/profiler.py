"""The live profiler: the fitted models, running in the page."""

from typing import Any

from turbostudy.reports.blocks import Section, Text, Widget
from turbostudy.reports.selection import leading_responses, leading_variables
from turbostudy.reports.wording import label, row_of
from turbostudy.studies.results import Result
from turbostudy.surrogates.export import program_of
from turbostudy.surrogates.export.javascript import javascript
from turbostudy.surrogates.posterior import Z_95

_MOST_PANELS = 8
_MOST_NUMBERS = 700_000  # in all models together, about 7 MB of page, before bands are simplified


def build(result: Result) -> Section:
    scores = result.summary["surrogates"]
    names = [name for name in leading_responses(result) if scores.get(name, {}).get("skilled")]
    if not names:
        return Section("Profiler")
    responses, scripts = [], []
    for name in names:
        program = program_of({name: result.models[name]})
        band = None
        if program.numbers > _MOST_NUMBERS / len(names):
            program, band = program_of({name: result.models[name]}, std=False), scores[name]["rmse"]
        ok = result.runs[name].dropna()
        options = [each.options for each in program.inputs]
        responses.append(
            {
                "name": name,
                "label": label(result, name),
                "low": ok.min(),
                "high": ok.max(),
                "std": band,
                "options": options,
            }
        )
        scripts.append(javascript(program))
    panels = leading_variables(result, _MOST_PANELS)
    tried = {each.name: [-1e308, 1e308] if each.options else [each.low, each.high] for each in program.inputs}
    variables = [
        about | {"name": name, "label": label(result, name), "panel": name in panels, "tried": tried[name]}
        for name, about in result.summary["variables"].items()
    ]
    data: dict[str, Any] = {"variables": variables, "responses": responses, "presets": _presets(result), "z": Z_95}
    data["pair"] = [list(result.summary["variables"]).index(name) for name in leading_variables(result, 2)]
    text = "Predicted by the surrogates, not run. Each curve moves one variable and holds the others at their sliders; "
    text += "the band is where 95 % of new runs should fall."
    if simplified := [each["name"] for each in responses if each["std"] is not None]:
        text += (
            f" To keep this page small, the band of {', '.join(simplified)} is the held-out error, the same everywhere."
        )
    script = "const MODELS = [" + ",\n".join(f"() => {script}" for script in scripts) + "];"
    return Section("Profiler", [Text(text), Widget("profiler", data, script)])


def _presets(result: Result) -> list[tuple[str, list[Any]]]:
    """Designs to start from, the first being the default."""
    summary = result.summary
    runs = {"Recommended": summary.get("optimization", {}).get("recommended"), "Baseline": summary.get("baseline")}
    designs = {name: row_of(result, run) for name, run in runs.items() if run is not None}
    ok = result.runs[result.runs["status"] == "ok"]
    designs["Middle of the runs"] = {
        name: ok[name].mode().iloc[0] if "choices" in about else ok[name].quantile(0.5, interpolation="nearest")
        for name, about in summary["variables"].items()
    }
    return [(title, [design[name] for name in summary["variables"]]) for title, design in designs.items()]
