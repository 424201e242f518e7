"""The command line: it parses and prints, nothing more."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
lazy from importlib import metadata

import typer

import turbostudy
from turbostudy.errors import InputError, RunFailed, StudyStopped
lazy from turbostudy.reports.verdict import summary_lines
lazy from turbostudy.studies import examples
lazy from turbostudy.studies.schema import study_schema
lazy from turbostudy.workflows.calibrate import calibrate_machine
lazy from turbostudy.workflows.check import check as check_study
lazy from turbostudy.workflows.demo import demo as run_demo
lazy from turbostudy.workflows.export import export as export_results
lazy from turbostudy.workflows.geometry import geometry as write_geometry
lazy from turbostudy.workflows.map import write_map
lazy from turbostudy.workflows.predict import predict as predict_table
lazy from turbostudy.workflows.report import report as write_results
lazy from turbostudy.workflows.status import status as read_status
lazy from turbostudy.workflows.train import train_closure
lazy from turbostudy.workflows.trial import trial as run_trial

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
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Make the runs on this Dask scheduler.")]


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)


def _finish(result: Any) -> None:

    _print(summary_lines(result))
    if not result.summary["runs"]["ok"] and not result.summary["runs"]["pending"]:
        raise typer.Exit(1)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"turbostudy {metadata.version('turbostudy')}")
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
    if list_:
        _print(f"{key:25}{title}" for key, title in examples.titles().items())
        return
    _print(run_demo(name, out, workers))


@app.command()
def run(
    study: StudyFile,
    out: Out = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    same_evaluator: Annotated[
        bool, typer.Option("--same-evaluator", help="Keep old runs although the evaluator was edited.")
    ] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run the failed designs again.")] = False,
) -> None:
    """Run a study, or resume it."""
    options = {"same_evaluator": same_evaluator, "retry_failed": retry_failed}
    _finish(turbostudy.run(study, out, workers=workers, scheduler=scheduler, **options))


@app.command()
def ask(
    study: StudyFile,
    count: Annotated[
        int | None, typer.Option(metavar="N", help="How many designs. [default: all that wait, or one batch]")
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .xlsx file. [default: to_run.csv in the results]")
    ] = None,
    out: Out = None,
) -> None:
    """Write the next designs, to be run elsewhere."""
    sheet = turbostudy.ask(study, out, count=count, to=to)
    if sheet.empty:
        typer.echo("No design is left to run; for more, enlarge the design or raise the budget.")
    else:
        typer.echo(f"Designs to run: {sheet['run'].nunique()}. Fill in their results and `turbostudy tell` the file:")
        typer.echo(sheet.attrs["path"])


@app.command()
def tell(
    study: StudyFile,
    file: Annotated[Path, typer.Argument(help="Results by run: a CSV file, a workbook or a folder of exports.")],
    out: Out = None,
) -> None:
    """Take the results of runs made elsewhere."""
    receipt = turbostudy.tell(study, file, out)
    _print(receipt.lines)
    _finish(receipt.result)


@app.command()
def geometry(
    study: StudyFile,
    run: Annotated[int | None, typer.Option(metavar="N", help="The run. [default: the recommended one]")] = None,
    formats: Annotated[
        list[str] | None, typer.Option("--format", metavar="F", help="csv, ibl, curve or stl. [default: all]")
    ] = None,
    wheel: Annotated[bool, typer.Option("--wheel", help="Every blade of each row.")] = False,
    unit: Annotated[str, typer.Option(metavar="U", help="m, cm, mm or in.")] = "mm",
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: geometry/ in the results]")] = None,
    out: Out = None,
) -> None:
    """Write a design's blades for a mesher or CAD."""
    _print(map(str, write_geometry(study, out, run=run, formats=formats or (), wheel=wheel, unit=unit, to=to)))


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
def check(
    study: StudyFile,
    out: Out = None,
    trial: Annotated[bool, typer.Option("--trial", help="Also make one run, and show what was read.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Check a study and say what it would run, without running it."""
    _print(check_study(study, out, scheduler))
    if trial:
        _print(run_trial(study, out, scheduler))


@app.command()
def status(study: StudyOrFolder, out: Out = None) -> None:
    """Say how far a study has come."""
    _print(read_status(study, out))


@app.command()
def report(study: StudyOrFolder, out: Out = None) -> None:
    """Write the results and the report from the runs so far."""
    _finish(write_results(study, out))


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
    _print(predict_table(study, table, to, out))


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
    _print(export_results(study, files or [], out))


@app.command()
def schema() -> None:
    """Print the study file's JSON schema, for an editor."""

    typer.echo(json.dumps(study_schema(), indent=2))


MachineName = Annotated[
    str, typer.Argument(metavar="MACHINE", help="A machine's TOML file or folder, or a shipped one, as nasa_stage37.")
]
ClosureName = Annotated[
    str | None, typer.Option(metavar="NAME", help="corrected, correlations, svr, gpr or a file. [default: corrected]")
]


@app.command("map")
def map_(
    machine: MachineName,
    closure: ClosureName = None,
    speeds: Annotated[str, typer.Option(metavar="70,100", help="In per cent. [default: those measured]")] = "",
    points: Annotated[int, typer.Option(metavar="N", help="On each speed line.")] = 16,
    streamlines: Annotated[int, typer.Option(metavar="N", help="From hub to casing.")] = 12,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder. [default: NAME_map]")] = None,
) -> None:
    """Write an axial compressor's map, as CSV and a report."""

    try:
        wanted = [float(speed) for speed in speeds.replace(",", " ").replace("%", " ").split()]
    except ValueError:
        raise InputError(f"--speeds '{speeds}' must be numbers in per cent, as in 70,90,100") from None
    _print(write_map(machine, out, closure=closure, speeds=wanted, points=points, streamlines=streamlines))


@app.command()
def train(
    table: Annotated[Path | None, typer.Argument(help="Measured blade elements. [default: the shipped ones]")] = None,
    closure: Annotated[str, typer.Option(metavar="NAME", help="corrected, svr or gpr.")] = "corrected",
    machine: Annotated[list[str] | None, typer.Option(help="A machine with measurements; may be repeated.")] = None,
    with_shipped: Annotated[bool, typer.Option("--with-shipped", help="Add the shipped NASA data.")] = False,
    trials: Annotated[int, typer.Option(metavar="N", help="Of the TPE search, for svr and gpr.")] = 100,
    hold_out: Annotated[bool, typer.Option(help="Score it on machines left out in turn.")] = True,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder. [default: NAME_closure]")] = None,
) -> None:
    """Fit a compressor's loss and deviation closure to test data."""

    options: dict[str, Any] = {"with_shipped": with_shipped, "trials": trials, "hold_out": hold_out}
    _print(train_closure(table, out, machines=machine or [], closure=closure, **options))


@app.command()
def calibrate(
    machine: MachineName,
    measured: Annotated[Path | None, typer.Argument(help="Speed lines. [default: the machine's own]")] = None,
    closure: ClosureName = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder. [default: NAME_calibration]")] = None,
) -> None:
    """Fit a compressor to its measured speed lines; or, with MACHINE torque_converter, that to a measured curve."""

    _print(calibrate_machine(machine, measured, out, closure=closure))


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
    except RunFailed as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        typer.echo(f"Error: {error}. Recorded runs are safe; put that right and run again.", err=True)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code != 130:  # what typer makes of Ctrl-C
            raise
        typer.echo("Stopped. Finished runs are kept; give the same command to go on.", err=True)
        sys.exit(1)
