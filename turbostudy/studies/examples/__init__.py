"""The shipped examples. Each is a folder here with a study.toml or, if it is not a study, a demo.toml.

Either has a `title`. A demo.toml's `workflow` names the module of `turbostudy.workflows` whose `run_demo` runs it.
"""

import shutil
import tomllib
from pathlib import Path
from typing import Any

from turbostudy.errors import InputError, hint
from turbostudy.files import make_folder

DEFAULT = "torque-converter"


def _files() -> dict[str, Path]:
    here = Path(__file__).parent
    return {file.parent.name: file for file in sorted([*here.glob("*/study.toml"), *here.glob("*/demo.toml")])}


def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def titles() -> dict[str, str]:
    return {name: _read(file)["title"] for name, file in _files().items()}


def workflow(name: str) -> str | None:
    """None for a study. It is read from the shipped file, so a user's copy cannot choose the code that runs."""
    return _read(_files()[name]).get("workflow")


def copy(name: str, into: Path) -> Path:
    """Copy an example to a folder of its name, keeping any file already there. Returns its study or demo file."""
    if name not in _files():
        raise InputError(f"there is no demo '{name}'; {hint(name, _files())}")
    source = Path(__file__).parent / name
    for file in source.rglob("*"):
        target = into / name / file.relative_to(source)
        if file.is_file() and "__pycache__" not in file.parts and not target.exists():
            make_folder(target.parent)
            shutil.copyfile(file, target)
    return into / name / _files()[name].name
