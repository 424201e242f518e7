"""Where results go."""

from pathlib import Path


def results_folder(study_file: Path, out: str | Path | None = None) -> Path:
    """`out` if given; else a folder beside the study file. A results folder stands for itself."""
    if out is not None:
        return Path(out)
    return study_file if study_file.is_dir() else study_file.with_name(f"{study_file.stem}_results")
