"""The evaluator's own pictures."""

from turbostudy.reports.blocks import Section
from turbostudy.reports.drawing import draw
from turbostudy.studies.results import Result


def build(result: Result) -> Section:
    return Section("Geometry and performance", [draw(picture) for picture in result.details.get("pictures", [])])
