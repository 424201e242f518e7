"""The shipped examples: each is a folder here with a study.toml, whose title describes it."""

import shutil
import tomllib
from pathlib import Path

from turbostudy.errors import InputError, hint
from turbostudy.files import make_folder

DEFAULT = "torque-converter"


def titles() -> dict[str, str]:
    files = sorted(Path(__file__).parent.glob("*/study.toml"))
    return {file.parent.name: tomllib.loads(file.read_text(encoding="utf-8"))["title"] for file in files}


def copy(name: str, into: Path) -> Path:
    """Copy an example to a folder of its name, keeping any file already there. Returns its study file."""
    if name not in titles():
        raise InputError(f"there is no demo '{name}'; {hint(name, titles())}")
    source = Path(__file__).parent / name
    for file in source.rglob("*"):
        target = into / name / file.relative_to(source)
        if file.is_file() and "__pycache__" not in file.parts and not target.exists():
            make_folder(target.parent)
            shutil.copyfile(file, target)
    return into / name / "study.toml"
