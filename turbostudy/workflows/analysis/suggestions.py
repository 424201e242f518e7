"""Designs to run next, with what the models expect of them."""

from turbostudy import optimize
from turbostudy.studies.results import predictions
from turbostudy.workflows.analysis.case import Case, Findings


def suggest_runs(case: Case, findings: Findings) -> None:
    if not case.suggest:
        return
    notes = findings.summary["notes"]
    for name in case.goal.names:
        if name in case.responses and (reason := findings.distrust(name)):
            notes.append(f"No designs are suggested for {name}, because {reason}.")
            return
    known = case.runs.dropna(subset=case.space.names)
    designs = optimize.suggest(case.space, case.goal, known, findings.models, case.suggest, case.rng())
    if len(designs) < case.suggest:
        notes.append(f"Only {len(designs)} designs near the data remain untried, of the {case.suggest} asked for.")
    if not len(designs):
        return
    trusted = {name: model for name, model in findings.models.items() if not findings.distrust(name)}
    columns = predictions(trusted, designs)
    means = {name: columns[f"{name}_predicted"] for name in trusted}
    if missing := (~case.goal.feasible(designs.assign(**means))).sum():
        notes.append(f"{missing} of the suggested designs are predicted to miss a limit; they come closest.")
    table = designs.join(columns)
    table.insert(0, "status", "predicted")
    findings.summary["suggestions"] = table.to_dict("records")
