"""A variable's values from a user's table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from turbostudy.doe.variables import Choice, Variable
from turbostudy.errors import InputError, hint, located
from turbostudy.units import convert

if TYPE_CHECKING:
    from turbostudy.tables import Table


def read_variable(table: Table, header: str, variable: Variable) -> Any:
    """A variable's column, in its own unit and type."""
    if isinstance(variable, Choice):
        options = [str(value).casefold() for value in variable.values]
        levels = []
        for line, cell in zip(table.lines, table.texts(header), strict=True):
            spellings = [each for each in (cell.casefold(), cell.removesuffix(".0"), f"{cell}.0") if each in options]
            if not spellings:
                fix = hint(cell, map(str, variable.values))
                raise InputError(f"{table.path}, row {line}, column '{header}': '{cell}' is not a choice; {fix}")
            levels.append(variable.values.index(cell) if cell in variable.values else options.index(spellings[0]))
        return variable.decode(variable.centre(np.array(levels)))
    values = table.numbers(header)
    if not np.isfinite(values).all():
        line = table.lines[int(np.argmin(np.isfinite(values)))]
        raise InputError(f"{table.path}, row {line}, column '{header}': has no value; fill it in, or delete the row")
    if variable.unit and table.unit(header):
        with located(f"column '{header}'"):
            values = convert(values, table.unit(header), variable.unit)
    return values.astype(int) if isinstance(variable.low, int) and (values % 1 == 0).all() else values
