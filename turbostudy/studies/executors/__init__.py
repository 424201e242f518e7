"""Where runs happen."""

from turbostudy.studies.evaluators.base import Evaluator
from turbostudy.studies.executors.base import Executor
from turbostudy.studies.executors.inline import InlineExecutor


def make_executor(evaluator: Evaluator, workers: int) -> Executor:
    if workers == 1:
        return InlineExecutor(evaluator)
    from turbostudy.studies.executors.processes import ProcessExecutor

    return ProcessExecutor(evaluator, workers)
