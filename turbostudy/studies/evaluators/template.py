"""A solver's case folder, copied for each run with its placeholders filled."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from turbostudy.errors import InputError, located
from turbostudy.studies.evaluators import placeholders
from turbostudy.studies.evaluators.placeholders import PLACEHOLDER, Samples

_SAMPLE_BYTES = 1 << 20
_SCRIPTS = (".sh", ".bash", ".zsh", ".ksh", ".csh", ".bat", ".cmd", ".ps1", ".slurm", ".sbatch", ".pbs", ".env")
_SKIPPED = (".git", "__pycache__", ".DS_Store")


class Template:
    """`is_result` picks out files that runs are read from: they are never copied, so no old result can be taken.

    `scripts` are the files that commands hand to a shell.
    """

    def __init__(
        self, folder: Path, samples: Samples, is_result: Callable[[Path], bool], scripts: Collection[str]
    ) -> None:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}; paths are relative to the study file")
        self.folder = folder
        self.names: set[str] = set()  # that its files read
        self.digests: dict[str, str] = {}
        self._folders: list[Path] = []
        self._links: dict[Path, Path] = {}
        self._copied: list[Path] = []
        self._filled: dict[Path, str] = {}
        for root, folders, files in os.walk(folder):
            folders[:] = sorted(name for name in folders if name not in _SKIPPED)
            for path in (Path(root, name) for name in (*folders, *sorted(files)) if name not in _SKIPPED):
                relative = path.relative_to(folder)
                if is_result(relative) and not path.is_dir():
                    continue
                if path.is_symlink():  # a large mesh is shared this way
                    inside = path.resolve().is_relative_to(folder) and not path.readlink().is_absolute()
                    self._links[relative] = path.readlink() if inside else path.resolve()
                elif path.is_dir():
                    self._folders.append(relative)
                    continue
                if path.is_file():
                    with located(relative):
                        self._take(relative, samples, relative.name in scripts)

    def _take(self, relative: Path, samples: Samples, is_script: bool) -> None:
        content, self.digests[relative.as_posix()] = _read(self.folder / relative)
        text = content.decode(errors="surrogateescape")  # every other byte stays as it is
        self.names |= names_in_environment(text)
        if PLACEHOLDER.search(text):
            is_script = is_script or relative.suffix.lower() in _SCRIPTS or bool(re.match(r"#!.*sh\b", text))
            self.names |= placeholders.check(text, samples, script=is_script)
            self._filled[relative] = text
            self._links.pop(relative, None)
        elif relative not in self._links:
            self._copied.append(relative)

    def copy(self, into: Path, values: Mapping[str, Any]) -> None:
        for relative in self._folders:
            (into / relative).mkdir()
        for relative, target in self._links.items():
            (into / relative).symlink_to(target)
        for relative in self._copied:
            shutil.copy(self.folder / relative, into / relative)
        for relative, text in self._filled.items():
            (into / relative).write_bytes(placeholders.fill(text, values).encode(errors="surrogateescape"))
            shutil.copymode(self.folder / relative, into / relative)


def names_in_environment(text: str) -> set[str]:
    return set(re.findall(rf"{placeholders.ENVIRONMENT_PREFIX}(\w+)", text))


def digest(path: Path) -> str:
    return _read(path)[1]


def _read(path: Path) -> tuple[bytes, str]:
    """A file's bytes if it may hold placeholders, and its digest. A large binary one is known by its size and ends."""
    try:
        with path.open("rb") as file:
            content, size = file.read(_SAMPLE_BYTES), path.stat().st_size
            summary = hashlib.sha256(content + str(size).encode())
            if b"\0" in content:
                file.seek(max(size - _SAMPLE_BYTES, 0))
                summary.update(file.read())
                return b"", summary.hexdigest()[:16]
            wanted, last = size <= _SAMPLE_BYTES or b"{{" in content, content[-1:]
            while block := file.read(_SAMPLE_BYTES):
                summary.update(block)
                wanted, last = wanted or b"{{" in last + block, block[-1:]
        return path.read_bytes() if wanted else b"", summary.hexdigest()[:16]
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
