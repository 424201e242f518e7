"""Which run each row of a user's table is, when a spreadsheet may have rounded and reordered them."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from turbostudy.arrays import Ints, Mask
from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, located
from turbostudy.studies.columns import read_variable
from turbostudy.studies.journal import Journal
from turbostudy.studies.junk import other_numbers
from turbostudy.studies.setup import Setup
from turbostudy.tables import Table
from turbostudy.units import convert

_RUN_HEADERS = ("run", "run #", "run no", "run no.", "run id", "run number")
ID_HEADERS = (*_RUN_HEADERS, "case", "eval_id", "design#")


def roundings(table: Table, header: str, unit: str) -> list[float]:
    """How far, in `unit`, each cell's number may be from what was rounded to it: half of one in its last place."""
    own = table.unit(header)
    with located(f"{table.path}, column '{header}'"):
        scale = abs(convert(1.0, own, unit) - convert(0.0, own, unit)) if own and unit else 1.0
    found = []
    for cell in table.texts(header):
        mantissa, _, exponent = cell.lower().replace("d", "e").replace("−", "-").rstrip("% \u00a0").partition("e")
        decimals = re.search(r"[.,](\d*)$", mantissa)
        power = int(exponent) if re.fullmatch(r"[-+]?\d{1,3}", exponent) else 0
        power -= (len(decimals[1]) if decimals else 0) + 2 * (cell.endswith("%") and own != "%")
        found.append(0.5000001 * scale * 10.0 ** min(power, 300))
    return found


class Matches(NamedTuple):
    runs: list[int]  # of each row
    headers: set[str]  # that are variables
    added: dict[int, dict[str, Any]]  # the user's own designs, by the ids that the user gave them


def match_runs(table: Table, setup: Setup, journal: Journal) -> Matches:
    """A row is matched by its id, and any variables beside it must round from that run's.

    With no id, they alone decide. Ids that follow on from the study's last one add runs.
    """
    designs = _Designs(table, setup, journal)
    whole = len(designs.headers) == len(setup.space)
    header = next((each for each in (*_RUN_HEADERS, *["case"] * (not whole)) if each in table), None)
    if header is None and not whole:
        raise InputError(f"{table.path}: needs a column 'run' with the ids that `ask` gave, or one for every variable")
    if header is None:
        return Matches(_by_values(table, designs, journal), set(designs.headers.values()), {})
    cells = table.texts(header)
    pattern = r"\d{1,12}" if header == "case" else r"^\d{1,12}(?=([.,]0*)?$)"
    runs = [int(number[0]) if (number := re.search(pattern, cell)) else 0 for cell in cells]
    beyond = sorted({run for run in runs if run > journal.last_id})
    following = {run for position, run in enumerate(beyond, journal.last_id + 1) if run == position}
    positions = {run: position for position, run in enumerate(journal.runs)}
    added: dict[int, dict[str, Any]] = {}
    for row, (line, cell, run) in enumerate(zip(table.lines, cells, runs, strict=True)):
        with located(f"{table.path}, row {line}"):
            if run in following:
                if added.setdefault(run, design := designs.own(row, run)) != design:
                    raise InputError(f"run {run} has other values above; give each design an id of its own")
            elif run not in positions:
                raise InputError(
                    f"'{cell}' is not a run of this study; give the id that `ask` wrote, or "
                    f"{journal.last_id + len(following) + 1} to add a run of your own"
                )
            elif wrong := [name for name in designs.headers if not designs.agree(name, row, [positions[run]])[0]]:
                withdraw = "; to withdraw this one, tell it as failed" * (journal.runs[run].stage == "added")
                raise InputError(
                    f"{wrong[0]} is '{table.texts(designs.headers[wrong[0]])[row]}', but run {run} has "
                    f"{journal.runs[run].design[wrong[0]]}; check that the rows were sorted whole, or give a design "
                    f"of your own the id {journal.last_id + len(following) + 1}{withdraw}"
                )
    return Matches(runs, set(designs.headers.values()), dict(sorted(added.items())))


def _by_values(table: Table, designs: _Designs, journal: Journal) -> list[int]:
    """Rows that repeat a replicated design go to its runs in turn.

    First comes a run that has the row's results, then one that this file has told before, then one that is waiting.
    """
    runs, ids, results = [], list(journal.runs), other_numbers(table, designs.headers.values()).to_numpy()

    def claim(run: int, point: str, row: int) -> int:
        if (known := journal.runs[run].outcomes.get(point)) is None:
            return 2
        if known.values and all(np.isclose(results[row], value).any() for value in known.values.values()):
            return 0
        return 1 if (run, point, table.path.name) in journal.told else 3

    taken: Counter[tuple[int, str]] = Counter()
    points = table.texts("point") if "point" in table else [""] * len(table)
    for row, (line, point) in enumerate(zip(table.lines, points, strict=True)):
        place, found = f"{table.path}, row {line}", np.arange(len(ids))
        for name in designs.headers:
            found = found[designs.agree(name, row, found)]
        if not len(found):
            raise InputError(f"{place}: no run has these values of the variables; add a column 'run' with its id")
        if any(len(set(values[found])) > 1 for values in designs.planned.values()):
            raise InputError(
                f"{place}: could be run {ids[found[0]]} or {ids[found[-1]]}; add a column 'run' with its id"
            )
        runs.append(min((taken[ids[at], point], claim(ids[at], point, row), ids[at]) for at in found)[2])
        taken[runs[-1], point] += 1
    return runs


class _Designs:
    """The variables that a table gives, beside those of the journal's runs."""

    def __init__(self, table: Table, setup: Setup, journal: Journal) -> None:
        self._space = setup.space
        self.headers: dict[str, str] = {}
        self.planned: dict[str, np.ndarray] = {}
        self._told: dict[str, dict[int, tuple[Any, float | None]]] = {}  # by row: the value and its rounding
        for variable in setup.space:
            name, choice = variable.name, isinstance(variable, Choice)
            named = [each for each in (setup.study.variables[name].column, name) if each and each in table]
            if not named:
                continue
            header = self.headers[name] = table.header[table.index(named[0])]
            filled = table.subset(map(bool, cells := table.texts(header)))
            slack = [None] * len(filled) if choice else roundings(filled, header, variable.unit)
            values = read_variable(filled, header, variable).tolist() if len(filled) else []
            rows = [row for row, cell in enumerate(cells) if cell]
            self._told[name] = dict(zip(rows, zip(values, slack, strict=True), strict=True))
            planned = [run.design[name] for run in journal.runs.values()]
            self.planned[name] = np.array(planned, dtype=object if choice else float)

    def agree(self, name: str, row: int, positions: list[int] | Ints) -> Mask:
        planned = self.planned[name][positions]
        if row not in self._told[name]:
            return np.ones(len(planned), dtype=bool)
        value, slack = self._told[name][row]
        return planned == value if slack is None else np.abs(planned - value) <= slack + 1e-7 * np.abs(planned)

    def own(self, row: int, run: int) -> dict[str, Any]:
        """The design of a run that the user adds."""
        design = {}
        for variable in self._space:
            if row not in self._told.get(name := variable.name, ()):
                raise InputError(f"run {run} is new to this study, so it needs a value of every variable; add {name}")
            design[name] = self._told[name][row][0]
            if not variable.holds([design[name]])[0]:
                raise InputError(
                    f"run {run} is new to this study, and {name} = {design[name]} is not among that variable's "
                    "values; correct it, or widen the variable"
                )
        return design
