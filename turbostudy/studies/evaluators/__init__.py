"""The kinds of `[evaluator]`. A new kind is a file here and a place in `EvaluatorKind`."""

from typing import Annotated

from pydantic import Field

from turbostudy.studies.evaluators.pymoo_problem import PymooSection
from turbostudy.studies.evaluators.python import PythonSection
from turbostudy.studies.evaluators.table import TableSection
from turbostudy.studies.evaluators.torque_converter import TorqueConverterSection

EvaluatorKind = Annotated[
    PythonSection | PymooSection | TableSection | TorqueConverterSection,
    Field(discriminator="kind"),
]
