"""Numbers and names as the report writes them."""

from typing import Any

import pandas as pd

from turbostudy.studies.results import Result


def number(value: Any, digits: int = 4) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, bool) or not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def unit_of(result: Result, name: str) -> str:
    return (result.summary["variables"] | result.summary["responses"])[name]["unit"]


def label(result: Result, name: str) -> str:
    return f"{name} ({unit_of(result, name)})" if unit_of(result, name) else name


def amount(result: Result, name: str, value: Any) -> str:
    return f"{number(value)} {unit_of(result, name)}".strip()


def change(new: Any, old: Any) -> str:
    """The relative change, or the plain difference from zero; nothing for text."""
    if isinstance(new, str | bool) or isinstance(old, str) or new != new or old != old:
        return ""
    if new == old:
        return "same"
    return f"{100 * (new - old) / abs(old):+.3g} %" if old else f"{new - old:+.3g}"


def joined(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def repeats_of(result: Result, run: int) -> pd.DataFrame:
    """The run, and any others of the same design and status."""
    runs, keys = result.runs, ["status", *result.summary["variables"]]
    own = runs["run"] == run
    return runs[own | (runs[keys] == runs.loc[own, keys].iloc[0]).all(axis=1)]


def row_of(result: Result, run: int) -> dict[str, Any]:
    """A run, with the mean results of its repeats."""
    means = repeats_of(result, run)[list(result.summary["responses"])].mean()
    return result.runs[result.runs["run"] == run].to_dict("records")[0] | means.to_dict()
