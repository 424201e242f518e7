"""A program as a Python file that needs only numpy."""

import base64
import pprint
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from turbostudy.surrogates.export.program import Program

_TEMPLATE = '''\
"""Surrogate models exported by turbostudy. They need only numpy.

    mean = predict(**design)                 # a dict by response; inputs may be scalars or arrays
    mean, std = predict(design, return_std=True)   # or from a dict or DataFrame; std is of a new run
    outside(design)                          # True where an input is beyond the range trained on
"""

{notes}

import base64

import numpy as np

# Each number's trained range, as a tuple, and each choice's options, as a list.
INPUTS = {inputs}
RESPONSES = {responses!r}


def predict(design=(), /, return_std=False, **inputs):
    x, shape = _encode(dict(design, **inputs))
    chunks = np.array_split(x, len(x) // {chunk} + 1)
    with np.errstate(all="ignore"):
        found = np.concatenate([_run(chunk, return_std) for chunk in chunks], axis=1)
    found = [values.reshape(shape)[()] for values in found]
    mean, std = dict(zip(RESPONSES, found)), dict(zip(RESPONSES, found[len(RESPONSES) :]))
    return (mean, std) if return_std else mean


def outside(design=(), /, **inputs):
    x, shape = _encode(dict(design, **inputs))
    low, high = np.array([each if isinstance(each, tuple) else (0, len(each)) for each in INPUTS.values()]).T
    slack = 1e-9 * (high - low)
    return ((x < low - slack) | (x > high + slack)).any(axis=1).reshape(shape)[()]


def _encode(design):
    columns = []
    for name, allowed in INPUTS.items():
        if name not in design:
            raise ValueError(f"the input {{name!r}} is missing")
        if isinstance(allowed, tuple):
            columns.append(np.asarray(design[name], dtype=float))
            continue
        values = np.asarray(design[name], dtype=object)
        spelled = {{str(option).casefold(): code for code, option in enumerate(allowed)}}
        codes = {{v: allowed.index(v) if v in allowed else spelled.get(str(v).casefold()) for v in set(values.flat)}}
        for value in (value for value, code in codes.items() if code is None):
            raise ValueError(f"{{name}} = {{value!r}} is not one of {{allowed}}")
        columns.append(np.reshape([codes[value] for value in values.flat], values.shape))
    columns = np.broadcast_arrays(*columns)
    return np.column_stack([column.ravel() for column in columns]).astype(float), columns[0].shape


def _view(a, shape, strides, offset):
    return a[:, np.ravel(offset + np.tensordot(strides, np.indices(shape), 1)).astype(int)]


def _join(rows, *parts):
    return np.hstack([np.empty((rows, 0)), *(np.broadcast_to(part, (rows, part.shape[1])) for part in parts)])


def _dot(a, b, m, k, n):
    if len(b) == 1:
        return (a.reshape(len(a) * m, k) @ b.reshape(k, n)).reshape(len(a), m * n)
    return (a.reshape(len(a), m, k) @ b.reshape(len(b), k, n)).reshape(len(b), m * n)


def _reduce(a, function, outer, length, inner):
    return function.reduce(a.reshape(len(a), outer, length, inner), axis=2).reshape(len(a), outer * inner)


def _solve(packed, b, rows, columns):
    x = b.reshape(len(b), rows, columns).transpose(1, 0, 2).reshape(rows, len(b) * columns).copy()
    for row in range(rows):
        start = row * (row + 1) // 2
        x[row] = (x[row] - packed[0, start : start + row] @ x[:row]) / packed[0, start + row]
    return x.reshape(rows, len(b), columns).transpose(1, 0, 2).reshape(b.shape)


def _run(x, with_std):
{body}


def _constant(text):
    return np.frombuffer(base64.b64decode(text), dtype="<f8")[None]


{constants}
'''


def packed(values: Any) -> str:
    """Little-endian doubles in base 64."""
    return base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()


def python_source(program: Program, notes: Sequence[str] = ()) -> str:
    """`notes` become comments at the top."""
    lines = [
        f"v{index} = {_formula(step)}" if step["kind"] != "constant" else "" for index, step in enumerate(program.steps)
    ]

    def result(steps: Sequence[int]) -> str:
        return f"return _join(len(x), {', '.join(f'v{step}' for step in steps)}).T"

    means, needed = list(program.means.values()), max(program.means.values()) + 1  # the means' steps come first
    body = [*lines[:needed], "if not with_std:", "    " + result(means), *lines[needed:]]
    body.append(result([*means, *program.stds.values()]))
    inputs = {each.name: (each.low, each.high) if each.options is None else each.options for each in program.inputs}
    return _TEMPLATE.format(
        notes="\n".join(f"# {ascii(note)[1:-1]}" for note in notes),
        inputs=pprint.pformat(inputs, width=110, sort_dicts=False),
        responses=list(program.means),
        chunk=max(20_000_000 // sum(step["size"] for step in program.steps if step["kind"] != "constant"), 1),
        body=textwrap.indent("\n".join(filter(None, body)), "    "),
        constants="\n".join(f'v{index} = _constant("{packed(values)}")' for index, values in program.constants.items()),
    )


def _formula(step: dict[str, Any]) -> str:
    sources = [f"v{source}" for source in step["sources"]]
    match step["kind"]:
        case "input":
            return "x"
        case "join":
            return f"_join({', '.join(['len(x)', *sources])})"
        case "map":
            compares = step["function"].startswith(("less", "greater")) or step["function"].endswith("equal")
            return f"np.{step['function']}({', '.join(sources)}){' * 1.0' if compares else ''}"
    options = [f"np.{value}" if key == "function" else repr(value) for key, value in list(step.items())[3:]]
    return f"_{step['kind']}({', '.join(sources + options)})"
