"""All the quantities in one case's exports, by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from turbostudy.errors import InputError
from turbostudy.physics.cfd import openfoam
from turbostudy.physics.cfd.exports import read_export
from turbostudy.physics.cfd.history import History, Monitor
from turbostudy.physics.cfd.json_values import read_json
from turbostudy.spreadsheets import WORKBOOKS
from turbostudy.tables import Table, without_unit

_SUFFIXES = (".csv", ".tsv", ".out", ".dat", ".json", *WORKBOOKS)
_FLUENT_RESTART = re.compile(r"(?<=-rfile)(_\d+)+$")


@dataclass
class Gathered:
    monitors: dict[str, Monitor] = field(default_factory=dict)  # a lone number is a monitor of one point
    texts: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)  # of several rows
    faults: list[str] = field(default_factory=list)  # why files could not be read


def export_files(paths: Iterable[Path]) -> list[Path]:
    """Those that may be exports, by their names."""
    return sorted(
        path
        for path in paths
        if (path.suffix.lower() in _SUFFIXES or openfoam.is_function_object(path))
        and not path.name.startswith((".", "~$"))
        and path.is_file()
    )


def gather(files: Iterable[Path]) -> Gathered:
    """A name that several files use gets its file's in front, as OpenFOAM's always do: `rotor.moment.total_z`."""
    sources: defaultdict[tuple[Path, str], list[Path]] = defaultdict(list)
    for file in files:
        if openfoam.is_function_object(file):
            sources[file.parents[1], f"{file.parents[1].name}.{openfoam.stem(file)}"].append(file)
        else:
            sources[file.parent, _FLUENT_RESTART.sub("", file.stem)].append(file)
    found: list[tuple[str, str, Monitor | str]] = []
    gathered = Gathered()
    for (_, label), group in sources.items():
        restarts = len({file.suffix for file in group}) == 1
        for paths in [group] if restarts else [[file] for file in group]:
            prefix = f"{label}." if openfoam.is_function_object(paths[0]) else ""
            try:
                found += [(label, prefix + name, each) for name, each in _quantities(paths, gathered.tables)]
            except InputError as error:
                gathered.faults.append(str(error).replace(f"{paths[0].parent}/", ""))
    counts = Counter(name for _, name, _ in found)
    for label, name, each in found:
        name = f"{label}.{name}" if counts[name] > 1 else name
        if isinstance(each, str):
            gathered.texts[name] = each
        else:
            gathered.monitors[name] = each
    return gathered


def lone(value: float, unit: str = "") -> Monitor:
    return Monitor(np.zeros(1), np.array([value], dtype=float), unit)


def _quantities(paths: list[Path], tables: list[Table]) -> Iterator[tuple[str, Monitor | str]]:
    if paths[0].suffix.lower() == ".json":
        for name, value in read_json(paths[0]).items():
            if isinstance(value, int | float | str):
                yield name, str(value) if isinstance(value, str | bool) else lone(value)
    elif isinstance(export := read_export(*paths), History):
        yield from export.monitors.items()
    elif len(export) > 1:
        tables.append(export)
    else:
        for header in filter(None, export.header):
            numeric = export.holds_numbers(header)
            value = lone(export.numbers(header)[0], export.unit(header)) if numeric else export.texts(header)[0]
            yield without_unit(header), value
