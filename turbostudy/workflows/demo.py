"""`demo`: copy a shipped example here and run it."""

from importlib import import_module
from pathlib import Path

from turbostudy.studies import examples
lazy from turbostudy.reports.verdict import summary_lines
lazy from turbostudy.workflows.run import run


def demo(name: str | None = None, out: Path | None = None, workers: int = 1) -> list[str]:
    file = examples.copy(name or examples.DEFAULT, Path())
    copied = f"The example is {file}; edit it and run it again."
    if workflow := examples.workflow(file.parent.name):
        return [copied, *import_module(f"turbostudy.workflows.{workflow}").run_demo(file, out)]

    return [copied, *summary_lines(run(file, out, workers=workers))]
