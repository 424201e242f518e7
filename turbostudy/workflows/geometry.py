"""`geometry`: a design's blades as files for a mesher or CAD."""

from collections.abc import Sequence
from pathlib import Path

from turbostudy.errors import InputError, RunFailed
from turbostudy.studies.journal import Journal
from turbostudy.studies.study import Study
from turbostudy.workflows.session import open_study
lazy from turbostudy.physics.geometry.writers import FORMATS, write_row
lazy from turbostudy.studies.results import Result


def geometry(
    study: str | Path | Study,
    out: str | Path | None = None,
    *,
    run: int | None = None,
    formats: Sequence[str] = (),
    wheel: bool = False,
    unit: str = "mm",
    to: str | Path | None = None,
) -> list[Path]:
    """Write every blade row of a run, in all formats unless some are named, and return the files.

    With no `run`, it is the recommended design, or else the baseline.
    """

    setup, folder = open_study(study, out)
    journal = Journal.read(folder)
    run = _recommended(folder) if run is None else run
    if run is not None and run not in journal.runs:
        raise InputError(f"--run {run}: there is no such run in {folder}")
    design = setup.baseline if run is None else journal.runs[run].design
    if design is None:
        raise InputError("the study has no recommended design or baseline yet; name a design with --run")
    name = "baseline" if run is None else f"run_{run:04d}"
    try:
        rows = setup.evaluator.blade_rows(setup.task(0, setup.responses.points[0], design).inputs)
    except RunFailed as failure:
        raise InputError(f"{name} cannot be built: {failure}") from None
    if not rows:
        raise InputError("the study's evaluator has no blades; use a built-in machine, or add [evaluator.geometry]")
    target = folder / "geometry" / name if to is None else Path(to)
    kinds = [kind.strip() for given in formats for kind in given.split(",")] or FORMATS
    return [file for row in rows for kind in kinds for file in write_row(row, target, kind, wheel=wheel, unit=unit)]


def _recommended(folder: Path) -> int | None:

    if not (folder / "summary.json").is_file():
        return None
    return Result(folder).summary.get("optimization", {}).get("recommended")
