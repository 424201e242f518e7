"""OpenFOAM's function-object files, from both its .com and its .org lines."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.files import read_text
from turbostudy.physics.cfd.history import History, Monitor

_TIME = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_GROUP = re.compile(r"(force|moment)s?\(([a-z]+(?: [a-z]+)+)\)")
_COMPONENTS = {1: [""], 3: ["_x", "_y", "_z"], 6: ["_xx", "_xy", "_xz", "_yy", "_yz", "_zz"]}


def recognises(top: Sequence[str]) -> bool:
    return any(re.match(r"#\s*Time(\s|$)", line) and "," not in line for line in top)


def stem(path: Path) -> str:
    """A file's name, without the time that a restart in the same folder adds to it."""
    return re.sub(rf"_{_TIME}$", "", path.name.removesuffix(".dat"))


def is_function_object(path: Path) -> bool:
    """Whether it lies in postProcessing/NAME/START_TIME."""
    return "postProcessing" in path.parts[:-3] and re.fullmatch(_TIME, path.parent.name) is not None


def with_restarts(path: Path) -> list[Path]:
    """The files that one function object wrote under this name, in the order of their restarts."""
    if not is_function_object(path):
        return [path]
    found = [each for each in path.parents[1].glob("*/*") if is_function_object(each) and stem(each) == stem(path)]
    return sorted(found, key=lambda each: (float(each.parent.name), len(each.name))) or [path]


def is_empty(path: Path) -> bool:
    """Whether it is the header of a restart that wrote nothing."""
    return is_function_object(path) and all(line.strip()[:1] in "#" for line in read_text(path).splitlines())


def read(path: Path, lines: Sequence[str]) -> History:
    body = [(number, line) for number, line in enumerate(lines, 1) if line.strip()[:1] not in "#"]
    if not body:
        raise InputError(f"{path}: has no values below its header")
    comments = [line.strip().lstrip("#").strip() for line in lines[: body[0][0] - 1]]
    if not (headers := [line.removeprefix("Time") for line in comments if line.startswith("Time")]):
        raise InputError(f"{path}, line {body[0][0]}: comes before the header '# Time'; remove it")
    header, rows = headers[-1], {number: line.replace("(", " ").replace(")", " ") for number, line in body}
    names = _names(header, body[0][1], len(rows[body[0][0]].split()) - 1)
    steps, *columns = as_numbers(path, rows, len(names) + 1).T
    found = dict(zip(names, columns, strict=True))
    for kind, parts in _GROUP.findall(header):  # these files give no total
        if f"{kind}_{parts.split()[-1]}_z" not in found:
            raise InputError(f"{path}, line {body[0][0]}: has fewer values than its header names; export it again")
        for axis in "xyz":
            found.setdefault(f"{kind}_total_{axis}", sum(found[f"{kind}_{part}_{axis}"] for part in parts.split()))
    title = comments[0].split()[:1]
    return History(
        path,
        {
            name: Monitor.of(steps, column, _unit(name, title[0].lower() if title else ""))
            for name, column in found.items()
            if np.isfinite(column).any()  # not a column of words
        },
    )


def _unit(name: str, title: str) -> str:
    kind = name.split("_")[0] if title == "forces" else title
    return {"force": "N", "moment": "N*m"}.get(kind, "") if name.endswith(("_x", "_y", "_z")) else ""


def _names(header: str, first_row: str, width: int) -> list[str]:
    groups = _GROUP.findall(header)
    names = [f"{kind}_{part}_{axis}" for kind, parts in groups for part in parts.split() for axis in "xyz"]
    if names and len(names) <= width:  # a second set, in local coordinates, may follow
        return names + [f"column_{index + 2}" for index in range(len(names), width)]
    words = [word if word.count("(") == word.count(")") else word.strip("()") for word in header.split()]
    if len(words) == width:
        return words
    sizes = [len(item.split()) for item in re.findall(r"\([^()]*\)|[^\s()]+", first_row)[1:]]
    words = words if len(words) == len(sizes) else [f"probe_{index}" for index in range(len(sizes))]
    return [
        word + suffix
        for word, size in zip(words, sizes, strict=True)
        for suffix in _COMPONENTS.get(size, [f"_{index}" for index in range(size)])
    ]


def as_numbers(path: Path, lines: Mapping[int, str], width: int) -> Floats:
    """Lines of words, by their numbers, as an array; NaN where a word is no number.

    A last line that was cut short is left out.
    """
    rows = list(lines.values())
    if rows and len(rows[-1].split()) < width:
        rows.pop()
    if not rows or width < 2:
        raise InputError(f"{path}: has no values below its header")
    numbers = np.empty((0, 0))
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # it warns of lines with no word
        numbers = np.loadtxt(rows, comments=None, ndmin=2)
    if numbers.shape != (len(rows), width):
        numbers = np.array([_words(path, *pair, width) for pair in zip(lines, rows, strict=False)])
    if not (known := np.isfinite(numbers[:, 0])).all():
        line, word = list(lines)[known.argmin()], rows[known.argmin()].split()[0]
        raise InputError(f"{path}, line {line}: '{word}' is not an iteration or a time; export it again")
    return numbers


def _words(path: Path, number: int, line: str, width: int) -> list[float]:
    if len(words := line.split()) != width:
        raise InputError(f"{path}, line {number}: has {len(words)} values under {width} headers; export it again")
    for word in words:
        if "," in word or ";" in word:
            raise InputError(f"{path}, line {number}: '{word}' is not a number; use the file as the solver wrote it")
    return list(map(_number, words))


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan
