"""The report as one offline file. A new section is a file in `sections` and a place in `_SECTIONS`."""

from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from turbostudy.files import write_text
from turbostudy.reports.blocks import Block, Section
from turbostudy.reports.sections import (
    answer,
    convergence,
    coverage,
    design,
    explorer,
    levels,
    physics,
    profiler,
    provenance,
    sensitivity,
    surrogates,
    uncertainty,
)
from turbostudy.reports.wording import number
from turbostudy.studies.results import Result, plain

_SECTIONS = (
    answer,
    explorer,
    convergence,
    physics,
    profiler,
    sensitivity,
    levels,
    uncertainty,
    surrogates,
    design,
    coverage,
    provenance,
)


def write_report(result: Result) -> None:
    write_page(result.report, result.summary["title"], [module.build(result) for module in _SECTIONS])


def write_page(path: Path, title: str, sections: list[Section]) -> None:
    """A page of those sections that have something to show."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("turbostudy.reports", "assets"), autoescape=True)
    pages.filters |= {"number": number, "plain": plain, "by_kind": _by_kind}
    shown = [section for section in sections if section.blocks]
    write_text(
        path, pages.get_template("report.html").render(title=title, sections=shown, plotly=Markup(get_plotlyjs()))
    )


def _by_kind(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbours of one kind are laid out together: figures share a grid."""
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: block.kind)]
