"""The report as one offline file. A new section is a file in `sections` and a place in `_SECTIONS`."""

from itertools import groupby

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from turbostudy.files import write_text
from turbostudy.reports.sections import answer, front, physics, provenance, runs, sensitivity, surrogates
from turbostudy.reports.wording import number
from turbostudy.studies.results import Result, plain

_SECTIONS = (answer, front, physics, sensitivity, surrogates, runs, provenance)


def write_report(result: Result) -> None:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("turbostudy.reports", "assets"), autoescape=True)
    pages.filters |= {"number": number, "plain": plain}
    pages.filters["runs_of_kind"] = lambda blocks: [
        (kind, list(run)) for kind, run in groupby(blocks, lambda b: b.kind)
    ]
    sections = [section for module in _SECTIONS if (section := module.build(result)).blocks]
    page = pages.get_template("report.html")
    write_text(
        result.report,
        page.render(title=result.summary["title"], sections=sections, plotly=Markup(get_plotlyjs())),
    )
