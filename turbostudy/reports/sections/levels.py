"""Level means, range analysis, signal-to-noise ratios, ANOVA and the confirmation run."""

from typing import Any

from turbostudy.errors import listing
from turbostudy.reports.blocks import Block, Heading, Section, Table, Text
from turbostudy.reports.figures import BLUE, GREEN, line, literal
from turbostudy.reports.panels import panels
from turbostudy.reports.wording import counted, joined, label, number
from turbostudy.studies.results import Result

_MOST_PANELS = 16
_AIMS = {"larger": "larger is better", "smaller": "smaller is better", "nominal": "nominal is best"}


def build(result: Result) -> Section:
    blocks: list[Block] = []
    over = " averaged over the outer array" if result.summary.get("design", {}).get("noise") else ""
    for name, found in result.summary.get("factorial", {}).items():
        blocks += [Heading(name + over), *_analysis(result, found, label(result, name), BLUE)]
        if ratios := found.get("signal_to_noise"):
            blocks.append(Heading(f"Signal-to-noise ratio of {name} ({_AIMS[ratios['aim']]})"))
            blocks += _analysis(result, ratios, "S/N (dB)", GREEN)
    return Section("Level means and ANOVA", blocks)


def confirmation_sentences(result: Result, name: str) -> list[str]:
    """A response's best levels, and how they fared or that they are still to be run.

    Where its signal-to-noise ratio is best at other levels, those are given, with the ratio in place of the response.
    """
    found = result.summary.get("factorial", {}).get(name, {})
    own = [each["levels"] for each in found.get("confirmation", ())]
    if any([each["levels"]] != own for each in found.get("signal_to_noise", {}).get("confirmation", ())):
        found, name = found["signal_to_noise"], f"signal-to-noise ratio of {name} (dB)"
    sentences = []
    for each in found.get("confirmation", ()):
        aim, settings = f"the {each['seeks']} {name}", listing(_settings(each), most=12)
        if "made" in each:
            sentences.append(f"The levels for {aim} are {settings}. {_outcome(each)}")
        elif "run" in each:
            sentences.append(f"The levels for {aim} are those of run {each['run']}: {settings}.")
        else:
            sentences.append(f"To confirm {aim}, run {settings}: the level means predict {_prediction(each)}.")
    return sentences


def _outcome(confirmation: dict[str, Any]) -> str:
    runs, observed = confirmation["made"]["runs"], confirmation["made"]["observed"]
    named = joined(list(map(str, runs))) if len(runs) < 5 else listing(runs)
    text = f"Run{'s' * (len(runs) > 1)} {named} gave {number(observed)} there"
    if confirmation["low"] is None:
        return f"{text}, against a prediction of {_prediction(confirmation)}."
    if confirmation["low"] <= observed <= confirmation["high"]:
        if (apart := confirmation["made"].get("range", 0)) > 2 * (confirmation["high"] - confirmation["low"]):
            return f"{text} on average, but {number(apart, 2)} apart: too far to confirm {_prediction(confirmation)}."
        return f"{text}, which confirms the prediction of {_prediction(confirmation)}."
    return f"{text}, outside the prediction of {_prediction(confirmation)}: the design misses some interaction."


def _settings(confirmation: dict[str, Any]) -> list[str]:
    return [f"{name} = {number(level, 6)}" for name, level in confirmation["levels"].items()]


def _prediction(confirmation: dict[str, Any]) -> str:
    if confirmation["low"] is None:
        return number(confirmation["predicted"])
    return f"{number(confirmation['predicted'])} ± {number(confirmation['high'] - confirmation['predicted'], 2)}"


def _analysis(result: Result, found: dict[str, Any], axis: str, colour: str) -> list[Block]:
    if "withheld" in found:
        return [Text(f"Nothing is given, because {found['withheld']}.")]
    means = found["level_means"]
    traces = {}
    for name, each in means.items():
        if each["rank"] <= _MOST_PANELS:
            trace = line(name, [literal(number(level, 6)) for level in each["levels"]], each["means"], colour)
            traces[name] = [trace | {"mode": "lines+markers"}]
    caption = "The mean at each level of each variable."
    if found["missing"]:
        caption += f" They are least-squares means, since results are missing for {counted(found['missing'], 'run')}."
    figure = panels(result, "Level means", traces, axis, caption)
    return [figure, _ranges(result, means), _anova(found), *map(_confirmation, found["confirmation"])]


def _ranges(result: Result, means: dict[str, Any]) -> Table:
    width = max(len(each["means"]) for each in means.values())
    rows = [
        [
            label(result, name),
            ", ".join(number(level, 6) for level in each["levels"]),
            *each["means"],
            *[""] * (width - len(each["means"])),
            each["range"],
            each["rank"],
        ]
        for name, each in means.items()
    ]
    header = ["Variable", "Levels", *(f"Mean {level + 1}" for level in range(width)), "Range", "Rank"]
    return Table(header, rows, "Range analysis: the highest mean less the lowest.")


def _anova(found: dict[str, Any]) -> Table:
    terms = found["anova"]
    pooled = [name for name, each in terms.items() if each["pooled"]]
    tests = {"F": "F", "p": "p"} | ({"p_adjusted": "p, allowing for pooling"} if pooled else {})
    rows = []
    for name, each in [*terms.items(), ("Error, pooled" if pooled else "Error", found["error"])]:
        tested = ["pooled" if each.get("pooled") else each.get(key, "") for key in tests]
        title = " = ".join([name, *found["aliases"].get(name, [])[:3]])
        title += " = …" if len(found["aliases"].get(name, [])) > 3 else ""
        rows.append([title, each["df"], each["sum_sq"], each["mean_sq"], *tested, f"{each['contribution']:.1%}"])
    caption = "Analysis of variance."
    if pooled:
        caption += (
            f" The terms use up every degree of freedom, so the smallest ({listing(pooled)}) are pooled to stand for "
            "the error. That flatters the others: judge them by the p that allows for it."
        )
    if found["aliases"]:
        caption += " Terms joined by = cannot be told apart."
    return Table(["Term", "df", "Sum of squares", "Mean square", *tests.values(), "Contribution"], rows, caption)


def _confirmation(confirmation: dict[str, Any]) -> Text:
    text = f"{joined(_settings(confirmation))}. The ANOVA's clear terms predict {_prediction(confirmation)} (95 %)"
    if "made" in confirmation:
        text = f"{joined(_settings(confirmation))}. {_outcome(confirmation)}"
    elif "run" in confirmation:
        text += f"; this setting has been run (run {confirmation['run']}), and gave {number(confirmation['observed'])}."
    else:
        text += "; a result outside that points to interactions that the design misses."
    return Text(f"{text} Limits on responses are not considered.", lead=f"Confirmation run, {confirmation['seeks']}")
