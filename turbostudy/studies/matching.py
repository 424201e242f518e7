"""Which run each row of a user's table is, when a spreadsheet may have rounded and reordered them."""

import re
from collections import Counter
from typing import Any

import numpy as np

from turbostudy.arrays import Mask
from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, located
from turbostudy.studies.columns import read_variable
from turbostudy.studies.journal import Journal
from turbostudy.studies.setup import Setup
from turbostudy.tables import Table
from turbostudy.units import convert

ID_HEADERS = ("run", "case", "eval_id", "design#")


def shown_digits(cell: str) -> tuple[int, float]:
    """How many significant digits a number is written with, and the value of one in its last place."""
    mantissa, _, exponent = cell.lower().replace("d", "e").replace("−", "-").partition("e")
    decimals = re.search(r"[.,](\d*)$", mantissa)
    power = int(exponent) if re.fullmatch(r"[-+]?\d{1,3}", exponent) else 0
    step = 10.0 ** min(power - (len(decimals[1]) if decimals else 0), 300)
    return len(re.sub(r"\D", "", mantissa).lstrip("0")), step


def match_runs(table: Table, setup: Setup, journal: Journal) -> tuple[list[int], set[str]]:
    """Each row's run, and the headers that are variables.

    A row is matched by its id, and any variables beside it must round from that run's. With no id, they alone decide.
    """
    designs = _Designs(table, setup, journal)
    ids = list(journal.runs)
    whole = len(designs.headers) == len(setup.space)
    header = "run" if "run" in table else "case" if "case" in table and not whole else None
    if header is None and not whole:
        raise InputError(f"{table.path}: needs a column 'run' with the ids that `ask` gave, or one for every variable")
    positions = {run: position for position, run in enumerate(ids)}
    runs: list[int] = []
    taken: Counter[tuple[int, str]] = Counter()
    points = table.texts("point") if "point" in table else [""] * len(table)
    for row, (line, cell) in enumerate(zip(table.lines, table.texts(header) if header else points, strict=True)):
        place = f"{table.path}, row {line}"
        if header is None:
            runs.append(_by_values(designs, row, place, ids, taken, cell))
            continue
        number = re.search(r"\d+", cell) if header == "case" else re.match(r"\d+(?=([.,]0*)?$)", cell)
        if number is None or (run := int(number[0])) not in positions:
            raise InputError(f"{place}: '{cell}' is not a run of this study; give the id that `ask` wrote")
        for name in designs.headers:
            if not designs.agree(name, row, [positions[run]])[0]:
                raise InputError(
                    f"{place}: {name} is '{table.texts(designs.headers[name])[row]}', but run {run} has "
                    f"{journal.runs[run].design[name]}; check that the rows were sorted whole. A design of your own "
                    "belongs in [earlier]"
                )
        runs.append(run)
    return runs, set(designs.headers.values())


def _by_values(
    designs: "_Designs", row: int, place: str, ids: list[int], taken: Counter[tuple[int, str]], point: str
) -> int:
    """Rows that repeat a replicated design go to its runs in turn."""
    found = np.arange(len(ids))
    for name in designs.headers:
        found = found[designs.agree(name, row, found)]
    if not len(found):
        raise InputError(f"{place}: no run has these values of the variables; add a column 'run' with its id")
    if any(len(set(values[found])) > 1 for values in designs.planned.values()):
        raise InputError(f"{place}: could be run {ids[found[0]]} or {ids[found[-1]]}; add a column 'run' with its id")
    run = min((ids[position] for position in found), key=lambda each: taken[each, point])
    taken[run, point] += 1
    return run


class _Designs:
    """The variables that a table gives, beside those of the journal's runs."""

    def __init__(self, table: Table, setup: Setup, journal: Journal) -> None:
        self.headers: dict[str, str] = {}
        self.planned: dict[str, np.ndarray] = {}
        self._told: dict[str, dict[int, tuple[Any, float | None]]] = {}  # by row: the value and its rounding
        for variable in setup.space:
            name = variable.name
            named = [each for each in (setup.study.variables[name].column, name) if each and each in table]
            if not named:
                continue
            header = self.headers[name] = table.header[table.index(named[0])]
            filled = table.subset(map(bool, cells := table.texts(header)))
            slack: list[float | None] = [None] * len(filled)
            if not isinstance(variable, Choice):
                units = (table.unit(header), variable.unit) if table.unit(header) and variable.unit else ("", "")
                with located(f"{table.path}, column '{header}'"):
                    scale = abs(convert(1.0, *units) - convert(0.0, *units))
                slack = [0.5000001 * scale * shown_digits(cell)[1] for cell in cells if cell]
            values = list(read_variable(filled, header, variable)) if len(filled) else []
            rows = [row for row, cell in enumerate(cells) if cell]
            self._told[name] = dict(zip(rows, zip(values, slack, strict=True), strict=True))
            kind = object if isinstance(variable, Choice) else float
            self.planned[name] = np.array([run.design[name] for run in journal.runs.values()], dtype=kind)

    def agree(self, name: str, row: int, positions: "list[int] | np.ndarray") -> Mask:
        planned = self.planned[name][positions]
        if row not in self._told[name]:
            return np.ones(len(planned), dtype=bool)
        value, slack = self._told[name][row]
        return planned == value if slack is None else np.abs(planned - value) <= slack + 1e-7 * np.abs(planned)
