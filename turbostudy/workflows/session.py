"""Opening a study, and finding its results folder."""

from pathlib import Path

from turbostudy.errors import InputError
from turbostudy.studies.folders import results_folder
from turbostudy.studies.setup import Setup
from turbostudy.studies.study import Study


def open_study(study: str | Path | Study, out: str | Path | None) -> tuple[Setup, Path]:
    """The checked study and its results folder."""
    study = study if isinstance(study, Study) else Study.from_file(study)
    setup = Setup(study)
    folder = results_folder(study.file or Path("study.toml"), out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; --out needs a folder")
    return setup, folder
