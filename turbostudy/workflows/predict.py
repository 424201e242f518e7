"""`predict`: the stored models' answers for a table of designs."""

from pathlib import Path

import pandas as pd

from turbostudy.doe.variables import Choice, Continuous, Variable
from turbostudy.errors import InputError
from turbostudy.files import make_folder
from turbostudy.reports.verdict import model_sentence
from turbostudy.reports.wording import counted
from turbostudy.spreadsheets import write_table
from turbostudy.studies.columns import read_variable
from turbostudy.studies.results import Result
from turbostudy.tables import Table, read_table


def predict(target: Path, table: Path, to: Path | None = None, out: Path | None = None) -> list[str]:
    """Write the table's own columns, followed by the predictions and the `outside` mark."""
    if to is not None and to.exists():
        raise InputError(f"{to}: already exists; delete it, or choose another name")
    result = Result.of(target, out)
    source = read_table(table).knowing(result.summary["variables"])
    to = to or result.folder / "predictions.csv"
    if to.exists() and to.samefile(table):
        raise InputError(f"{table}: the predictions would overwrite it; name another file with --to")
    designs, used = {}, set()
    for name, about in result.summary["variables"].items():
        header = about["column"] if about["column"] in source or name not in source else name
        designs[name] = read_variable(source, header, _variable(name, about))
        used.add(source.index(header))
    predicted = result.predict(pd.DataFrame(designs))
    others = {
        header: _as_given(source, index)
        for index, header in enumerate(source.header)
        if header and index not in used and header not in designs and header not in predicted
    }
    make_folder(to.parent)
    write_table(to, pd.concat([pd.DataFrame(others | designs), predicted], axis=1))
    outside = int(predicted["outside"].sum())
    return [
        *(model_sentence(result, name) for name in result.models),
        f"Predicted {counted(len(source), 'design')}; {outside:,} marked as outside the data.",
        f"Wrote {to}",
    ]


def _variable(name: str, about: dict) -> Variable:
    """Only the kind and the unit matter, since a prediction may be asked for out of range."""
    return (
        Choice(name, about["choices"], about["unit"])
        if "choices" in about
        else Continuous(name, 0.0, 1.0, about["unit"])
    )


def _as_given(table: Table, index: int) -> pd.Series:
    """A column that is only carried along: numbers if that changes nothing, and otherwise text."""
    cells = pd.Series([row[index] or None for row in table.rows])
    numbers = pd.to_numeric(cells, errors="coerce")
    padded = cells.str.match(r"0\d", na=False).any() if cells.notna().any() else False
    return numbers if numbers.count() == cells.count() and not padded else cells
