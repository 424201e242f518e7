"""Runs made before the study, read from a table and journalled as if it had made them."""

from pathlib import Path

import numpy as np
import pandas as pd

from turbostudy.errors import InputError, located
from turbostudy.studies.columns import read_variable
from turbostudy.studies.journal import Journal, Record
from turbostudy.studies.junk import junk_causes
from turbostudy.studies.outcome import RESERVED
from turbostudy.studies.setup import Setup
from turbostudy.tables import Table, read_table
from turbostudy.units import convert


class EarlierRuns:
    """A row that lacks a value which the study needs has failed. Rows that repeat a design are averaged."""

    def __init__(self, setup: Setup, path: Path) -> None:
        self._setup, self._name = setup, path.name
        table = read_table(path).knowing(setup.names_used)
        if "status" in table:  # as in another study's runs.csv or next.csv
            table = table.subset(status not in ("pending", "predicted") for status in table.texts("status"))
        headers = {name: section.column or name for name, section in setup.study.variables.items()}
        designs = pd.DataFrame({each.name: read_variable(table, headers[each.name], each) for each in setup.space})
        found = self._headers(table)
        values = pd.DataFrame({column: self._read(table, column, header) for column, header in found.items()})
        values[np.array(junk_causes(table, headers.values(), list(found.values())), dtype=bool)] = np.nan
        first: dict[tuple[object, ...], int] = {}
        groups = [first.setdefault(key, row) for row, key in enumerate(setup.space.keys(designs))]
        self.designs = designs.iloc[list(first.values())]
        self._values = values.where(np.isfinite(values)).groupby(groups).mean().to_dict("records")

    def _headers(self, table: Table) -> dict[str, str]:
        """The header of each response's column: all that the study needs, and those of the others that are there."""
        setup, responses = self._setup, self._setup.responses
        headers: dict[str, str] = {}
        for name in dict.fromkeys(
            [*map(responses.own_name, setup.needed), *responses.measured, *(setup.evaluator.responses or ())]
        ):
            if name not in RESERVED and name not in setup.space.names and name not in setup.evaluator.overall:
                own = responses.measured[name].column if name in responses.measured else None
                headers |= dict(zip(responses.columns([name]), responses.columns([own or name]), strict=True))
        combined = not set(setup.needed).isdisjoint(setup.evaluator.overall)
        found = {
            column: header
            for column, header in headers.items()
            if combined or column in setup.needed or header in table
        }
        if not found:
            raise InputError(
                f"{table.path}: has no column that the study knows as a response; name them in [responses]"
            )
        return found

    def _read(self, table: Table, column: str, header: str) -> np.ndarray:
        if table.unit(header) and self._setup.unit_of(column):
            with located(f"{table.path}, column '{header}'"):
                return convert(table.numbers(header), table.unit(header), self._setup.unit_of(column))
        return table.numbers(header)

    def outcomes(self, runs: list[int], journal: Journal) -> list[Record]:
        """The records that the journal lacks, given the run of each design. What the study ran itself stands."""
        setup, records = self._setup, []
        for run, row in zip(map(journal.runs.__getitem__, runs), self._values, strict=True):
            if run.stage != "earlier":
                continue
            known = {column: value for column, value in row.items() if np.isfinite(value)}
            for point in setup.responses.points:
                prefix = f"{point}." if point else ""
                values = {
                    column.removeprefix(prefix): value for column, value in known.items() if column.startswith(prefix)
                }
                missing = [name for name in setup.needed if name in row and name not in known]
                cause = f"{self._name} has no value of {', '.join(missing or row)}" if missing or not known else ""
                old = run.outcomes.get(point)
                if old is None or old.values != values:
                    status = "failed" if cause else "ok"
                    records.append(
                        {
                            "type": "outcome",
                            "run": run.id,
                            "point": point,
                            "status": status,
                            "values": values,
                            "cause": cause,
                            "seconds": 0.0,
                        }
                    )
        return records
