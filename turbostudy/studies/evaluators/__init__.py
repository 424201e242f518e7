"""The kinds of `[evaluator]`. A new kind is a file here and a place in `EvaluatorKind`."""

from typing import Annotated

from pydantic import Field

from turbostudy.studies.evaluators.cascade import CascadeSection
from turbostudy.studies.evaluators.command import CommandSection
from turbostudy.studies.evaluators.compressor import CompressorSection
from turbostudy.studies.evaluators.manual import ManualSection
from turbostudy.studies.evaluators.pymoo_problem import PymooSection
from turbostudy.studies.evaluators.python import PythonSection
from turbostudy.studies.evaluators.table import TableSection
from turbostudy.studies.evaluators.torque_converter import TorqueConverterSection

EvaluatorKind = Annotated[
    PythonSection
    | CommandSection
    | ManualSection
    | PymooSection
    | TableSection
    | TorqueConverterSection
    | CompressorSection
    | CascadeSection,
    Field(discriminator="kind"),
]
