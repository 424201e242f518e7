"""One command of a solver, and the rules by which values enter it as data, never as code."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from turbostudy.errors import InputError, PassingFault, RunFailed
from turbostudy.studies.evaluators import placeholders
from turbostudy.studies.evaluators.placeholders import ENVIRONMENT_PREFIX, PLACEHOLDER, Samples

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "source", ".")
_TRY_AGAIN = 75  # EX_TEMPFAIL of sysexits.h
_REINTERPRETERS = ("ssh", "eval", "cmd", "powershell", "pwsh", "csh", "tcsh")
_INLINE_CODE = re.compile(r"-[a-z]*[ce]|--eval|--wrap(=.*)?", re.DOTALL)
_QUOTING = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|""" + PLACEHOLDER.pattern, re.DOTALL)
_SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".pl", ".m", ".jl", ".r", ".java", ".jar", ".bat", ".ps1")


class CommandLine:
    """A list of arguments, or a text that is split into them. Only a text that uses a shell's syntax gets a shell."""

    def __init__(self, given: str | list[str], samples: Samples, study: Path, template: Path | None) -> None:
        try:
            self.words = list(given) if isinstance(given, list) else _split(given)
        except ValueError as error:
            raise InputError(f"'{given}' cannot be split into arguments ({error}); close its quotes") from None
        if not self.words:
            raise InputError("is empty; name a program")
        self.text = given if isinstance(given, str) else " ".join(given)
        self.name = Path(self.words[0]).name.replace("{{python}}", "python")
        self._study, self._template = study, template
        self.scripts = {word: path for word in self.words if (path := self._beside_study(word))}
        self.names = placeholders.check(" ".join(self.words), samples)
        self._shell = isinstance(given, str) and _needs_shell(given)
        if self._shell and re.search(r"[;|\n]|&&", _QUOTING.sub("", self.text).strip()):
            self.name = "the command"  # any of its programs may have given the exit status
        self._check_inline_code(samples)
        self._arguments = [str(self.scripts.get(word, word)) for word in self.words]
        if isinstance(given, str) and self._shell:
            for word, path in self.scripts.items():
                given = re.sub(rf"(?<!\S){re.escape(word)}(?![^\s;|&])", lambda _, p=path: shlex.quote(str(p)), given)  # type: ignore[misc]
            if os.name != "posix":
                placeholders.check(given, samples, script=True)
            self._arguments = [_by_reference(given, samples)]

    def _beside_study(self, word: str) -> Path | None:
        """The script that a word names, if that lies beside the study file and not in the template."""
        path = self._study / word
        if Path(word).is_absolute() or not os.path.isfile(path) or self._in_template(word):  # noqa: PTH113
            return None
        return path if path.suffix.lower() in _SCRIPT_SUFFIXES or os.access(path, os.X_OK) else None

    def _in_template(self, word: str) -> bool:
        return self._template is not None and ".." not in word and (self._template / word).is_file()

    def _check_inline_code(self, samples: Samples) -> None:
        """Refuse awkward texts in arguments that a program would run: `sh -c "..."`, or anything after `ssh`."""
        again = False
        for before, word in zip(["", *self.words], self.words, strict=False):
            embedded = not PLACEHOLDER.fullmatch(word) or any(Path(each).stem in SHELLS for each in self.words)
            code = (_INLINE_CODE.fullmatch(before) and embedded) or word.startswith("--wrap=")
            placeholders.check(word, samples, script=bool(again or code))
            again = again or Path(word).stem.lower() in _REINTERPRETERS

    def check_program(self) -> None:
        program = self.words[0]
        found = program in self.scripts or self._in_template(program) or shutil.which(program)
        if not (found or self._shell or PLACEHOLDER.search(program)):
            raise InputError(
                f"the program '{program}' is not in the template, beside the study file or on PATH; give its path"
            )
        script = self.scripts.get(program)
        if self._template and self._in_template(program) and (not self._shell or "/" in program):
            script = self._template / program
        if script and os.name == "posix":
            with script.open("rb") as file:
                first = file.readline(200)
            if not os.access(script, os.X_OK):
                raise InputError(f"{script} is not executable; `chmod +x` it, or name its interpreter in the command")
            if first.startswith(b"#!") and first.endswith(b"\r\n"):
                raise InputError(f"{script} has Windows line endings, with which it cannot start; save it with LF")

    def run(self, folder: Path, values: Mapping[str, Any], output: IO[bytes], timeout: float | None = None) -> int:
        """Run it in `folder`, and return its exit status."""
        arguments = [placeholders.fill(word, values) for word in self._arguments]
        if not self._shell and self._in_template(self.words[0]):
            arguments[0] = str(folder / arguments[0])
        named = {ENVIRONMENT_PREFIX + name: placeholders.as_text(value) for name, value in values.items()}
        strict = _strict_shell(self.text) if self._shell else []
        return subprocess.run(
            arguments[0] if self._shell and not strict else [*strict, *arguments],
            shell=self._shell and not strict,
            cwd=folder,
            env=os.environ | named | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        ).returncode

    def failure(self, status: int) -> Exception:
        """What an exit status other than 0 means."""
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        return (PassingFault if status == _TRY_AGAIN else RunFailed)(f"{self.name} {how}")


def _split(text: str) -> list[str]:
    tight = PLACEHOLDER.sub(lambda match: match[0].replace(" ", ""), text)
    return shlex.split(tight if os.name == "posix" else tight.replace("\\", "\\\\"))


def _needs_shell(text: str) -> bool:
    bare = _QUOTING.sub(lambda match: "$" if match[0][0] == '"' and "$" in match[0] else "", text)
    return re.search(r"[|&;<>$*?`~\n]|^\s*(\w+=|(source|\.|cd|exit|module) )", bare) is not None


def _strict_shell(text: str) -> list[str]:
    """For `solver | tee log`, a shell that reports the solver's failure; else nothing.

    In other pipes a failure may be meant: grep finds nothing, or `yes` is cut off.
    """
    stages = re.split(r"(?<!\|)\|&?(?!\|)", _QUOTING.sub("", text))
    if len(stages) < 2 or not all(re.match(r"\s*tee\b", each) for each in stages[1:]):
        return []
    if any(re.search(r"(grep|diff)\b[^;&]*$", each) for each in stages[:-1]):
        return []
    bash = shutil.which("bash") if os.name == "posix" else None
    echo_as_sh = ["-O", "xpg_echo"] if Path("/bin/sh").resolve().name == "dash" else []
    return [bash, "-o", "pipefail", *echo_as_sh, "-c"] if bash else []


def _by_reference(text: str, samples: Samples) -> str:
    """A shell's text, with each placeholder that could hold code replaced by its environment variable."""

    def within(quoted: re.Match[str]) -> str:
        form = {"'": "'\"${%s}\"'", '"': "${%s}"}.get(quoted[0][0], '"${%s}"')
        return PLACEHOLDER.sub(
            lambda each: each[0] if placeholders.is_inert(each[1], samples) else form % (ENVIRONMENT_PREFIX + each[1]),
            quoted[0],
        )

    return _QUOTING.sub(within, text)
