"""The quality of the design that was run, or of a table's rows taken as one."""

from dataclasses import asdict
from typing import Any

from turbostudy import doe
from turbostudy.workflows.analysis.case import Case, Findings

_SCREENING = ("fractional_factorial", "plackett_burman", "definitive_screening", "orthogonal_array")
_MOST_ALIASES = 10  # kept for each effect
_MOST_EFFECTS = 120


def design_of(case: Case) -> doe.Design | None:
    if case.design is not None or set(case.stages) != {"table"}:
        return case.design
    return doe.Design("table", case.space, case.runs.set_index("run")[case.space.names].dropna())


def rate_design(case: Case, findings: Findings) -> None:
    design = design_of(case)
    if design is None or not len(design):
        return
    quality = doe.design_quality(design)
    found = findings.summary["design"] = {"kind": design.kind, **design.settings, **asdict(quality)}
    if design.kind in _SCREENING or (quality.resolution and quality.orthogonal):
        found["aliases"] = _aliases(design)
    if target := design.settings.get("target_r2"):
        scores = {name: each["r2"] for name, each in findings.summary["surrogates"].items() if each["r2"] is not None}
        short = found["short_of_target"] = [name for name, r2 in scores.items() if r2 < target]
        if short and not findings.summary["runs"]["pending"] and "optimize" not in case.stages:
            findings.summary["notes"].append(
                f"Adaptive sampling stopped at {quality.runs} runs with {', '.join(short)} short of R² {target:g}; "
                "raise design.max_runs to go on."
            )


def _aliases(design: doe.Design) -> list[dict[str, Any]]:
    """An entry an effect, its strongest aliases first. One that is wholly another's alias gets none of its own."""
    entries: list[dict[str, Any]] = []
    covered: set[str] = set()
    for effect, rows in doe.alias_table(design).groupby("effect", sort=False):
        if effect not in covered and len(entries) < _MOST_EFFECTS:
            covered |= set(rows.loc[rows["correlation"].abs() == 1, "alias"])
            strongest = rows.sort_values("correlation", key=abs, ascending=False, kind="stable")[:_MOST_ALIASES]
            aliases = dict(zip(strongest["alias"], strongest["correlation"], strict=True))
            entries.append({"effect": effect, "with": aliases, "count": len(rows)})
    return entries
