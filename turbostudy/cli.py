"""The command line: it parses and prints, nothing more."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import turbostudy
from turbostudy.errors import InputError, StudyStopped

app = typer.Typer(
    help="Design of experiments, surrogates, sensitivity and optimisation for turbomachinery.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")]
StudyOrFolder = Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file, or a results folder.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder. [default: NAME_results]")]
Workers = Annotated[int, typer.Option(metavar="N", help="How many runs to make at once.")]


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)


def _finish(result: Any) -> None:
    from turbostudy.reports.verdict import verdict

    _print(
        [
            *(sentence for paragraph in verdict(result).values() for sentence in paragraph),
            f"Report: {result.report}",
        ]
    )
    if not result.summary["runs"]["ok"] and not result.summary["runs"]["pending"]:
        raise typer.Exit(1)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"turbostudy {version('turbostudy')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    name: Annotated[str | None, typer.Argument(help="The example. [default: torque-converter]")] = None,
    list_: Annotated[bool, typer.Option("--list", help="Name the examples.")] = False,
    out: Out = None,
    workers: Workers = 1,
) -> None:
    """Copy a shipped example here and run it."""
    from turbostudy.studies import examples

    if list_:
        _print(f"{key:24}{title}" for key, title in examples.titles().items())
        return
    study = examples.copy(name or examples.DEFAULT, Path())
    typer.echo(f"Running {study}")
    _finish(turbostudy.run(study, out, workers=workers))


@app.command()
def run(
    study: StudyFile,
    out: Out = None,
    workers: Workers = 1,
    same_evaluator: Annotated[
        bool, typer.Option("--same-evaluator", help="Keep old runs although the evaluator was edited.")
    ] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run the failed designs again.")] = False,
) -> None:
    """Run a study, or resume it."""
    _finish(turbostudy.run(study, out, workers=workers, same_evaluator=same_evaluator, retry_failed=retry_failed))


@app.command()
def analyze(
    table: Annotated[Path, typer.Argument(help="A CSV file or a workbook, with a row a run.")],
    inputs: Annotated[list[str], typer.Option(metavar="A,B", help="Input columns; * matches any text.")],
    outputs: Annotated[list[str], typer.Option(metavar="Y,Z", help="Output columns.")],
    group: Annotated[str | None, typer.Option(metavar="G", help="Hold rows with the same G out together.")] = None,
    where: Annotated[str | None, typer.Option(metavar="EXPR", help="Use only the rows where this holds.")] = None,
    maximize: Annotated[list[str] | None, typer.Option(metavar="Y", help="An output to raise.")] = None,
    minimize: Annotated[list[str] | None, typer.Option(metavar="Z", help="An output to lower.")] = None,
    subject_to: Annotated[list[str] | None, typer.Option(metavar="EXPR", help="A limit, as in 'Z >= 2'.")] = None,
    suggest: Annotated[int, typer.Option(metavar="N", help="Write N designs to run next to next.csv.")] = 0,
    out: Out = None,
) -> None:
    """Model and rank a table of finished runs; no study file is needed."""
    goal: dict[str, Any] = {"maximize": maximize or [], "minimize": minimize or [], "subject_to": subject_to or []}
    _finish(turbostudy.analyze(table, inputs, outputs, group=group, where=where, suggest=suggest, out=out, **goal))


@app.command()
def check(study: StudyFile, out: Out = None) -> None:
    """Check a study and say what it would run, without running it."""
    from turbostudy.workflows.check import check

    _print(check(study, out))


@app.command()
def status(study: StudyOrFolder, out: Out = None) -> None:
    """Say how far a study has come."""
    from turbostudy.workflows.status import status

    _print(status(study, out))


@app.command()
def report(study: StudyOrFolder, out: Out = None) -> None:
    """Write the results and the report from the runs so far."""
    from turbostudy.workflows.report import report

    _finish(report(study, out))


@app.command()
def predict(
    study: StudyOrFolder,
    table: Annotated[Path, typer.Argument(help="Designs: a CSV file or a workbook, with a column a variable.")],
    to: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv or .xlsx file. [default: predictions.csv in the results]"),
    ] = None,
    out: Out = None,
) -> None:
    """Predict the responses of new designs, with 95 % intervals."""
    from turbostudy.workflows.predict import predict

    _print(predict(study, table, to, out))


@app.command()
def export(
    study: StudyOrFolder,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Models as .py or .c, runs as .xlsx. [default: all three, in the results folder]"),
    ] = None,
    out: Out = None,
) -> None:
    """Write the models as Python or C that stands alone, and the runs as a workbook."""
    from turbostudy.workflows.export import export

    _print(export(study, files or [], out))


def main() -> None:
    """Exit status 0 when done, 2 for bad input and 1 otherwise."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="turbostudy")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except StudyStopped as error:
        typer.echo(f"Stopped: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        typer.echo(f"Error: {error}. Recorded runs are safe; put that right and run again.", err=True)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code != 130:  # what typer makes of Ctrl-C
            raise
        typer.echo("Stopped. Finished runs are kept; give the same command to go on.", err=True)
        sys.exit(1)
