"""Design of experiments, surrogates, sensitivity and optimisation for turbomachinery."""

lazy from turbostudy.errors import InputError, PassingFault, RunFailed, StudyStopped
lazy from turbostudy.studies.problem import as_problem
lazy from turbostudy.studies.results import Result
lazy from turbostudy.studies.study import Study
lazy from turbostudy.workflows.analyze import analyze
lazy from turbostudy.workflows.ask import ask
lazy from turbostudy.workflows.run import run
lazy from turbostudy.workflows.tell import tell

__all__ = [
    "InputError",
    "PassingFault",
    "Result",
    "RunFailed",
    "Study",
    "StudyStopped",
    "analyze",
    "as_problem",
    "ask",
    "run",
    "tell",
]
