"""Runs that are made elsewhere: `ask` hands them out, and `tell` takes their results."""

from pathlib import Path
from typing import Literal

from turbostudy.errors import InputError
from turbostudy.studies.evaluators.base import Context, Evaluator, EvaluatorSection
from turbostudy.studies.evaluators.readings import ReadingEvaluator, ReadingKeys


class ManualEvaluator(ReadingEvaluator):
    description = "Results were obtained outside turbostudy, and told to it."

    def __init__(self, section: ManualSection, context: Context) -> None:
        super().__init__(section, context)
        self.identity = {}  # telling a folder again reads it anew

    def prepare(self, folder: Path, *, here: bool) -> None:
        if here:
            raise InputError(
                "the runs are made by hand: get them with `turbostudy ask`, and give results with `turbostudy tell`"
            )


class ManualSection(EvaluatorSection, ReadingKeys):
    kind: Literal["manual"]

    def build(self, context: Context) -> Evaluator:
        return ManualEvaluator(self, context)
