"""From a table of runs to findings. A new kind of finding is a file here and a place in `_STEPS`."""

from importlib.metadata import version
from pathlib import Path
from platform import python_version

from turbostudy.reports import write_report
from turbostudy.studies.results import Result
from turbostudy.threads import blas_threads_for
from turbostudy.workflows.analysis.case import Case, Findings
from turbostudy.workflows.analysis.failures import locate_failures
from turbostudy.workflows.analysis.levels import compare_levels
from turbostudy.workflows.analysis.models import fit_models
from turbostudy.workflows.analysis.optimum import find_optimum
from turbostudy.workflows.analysis.quality import rate_design
from turbostudy.workflows.analysis.sensitivity import rank_variables
from turbostudy.workflows.analysis.suggestions import suggest_runs
from turbostudy.workflows.analysis.uncertainty import propagate_scatter

_STEPS = (
    fit_models,
    rate_design,
    rank_variables,
    compare_levels,
    find_optimum,
    propagate_scatter,
    locate_failures,
    suggest_runs,
)
_LIBRARIES = ("turbostudy", "numpy", "scipy", "scikit-learn", "pymoo")


def conclude(case: Case, folder: Path) -> Result:
    """Analyse the runs, store what is found, and write the report."""
    counts = case.runs["status"].value_counts()
    findings = Findings(
        summary={
            "title": case.title,
            "source": case.source,
            "runs": {"total": len(case.runs)} | {key: int(counts.get(key, 0)) for key in ("ok", "failed", "pending")},
            "variables": {
                each.name: each.describe() | {"column": case.columns.get(each.name, each.name)} for each in case.space
            },
            "responses": {name: {"unit": unit} for name, unit in case.responses.items()},
            "notes": list(case.notes),
            "provenance": {
                **case.provenance,
                "seed": case.seed,
                "versions": {"python": python_version()} | {name: version(name) for name in _LIBRARIES},
            },
        },
        details={"stages": case.stages},
    )
    with blas_threads_for(0):  # a large fit takes its threads back
        for step in _STEPS:
            step(case, findings)
    result = Result.store(folder, case.runs, findings.summary, findings.details, findings.models)
    write_report(result)
    return result
