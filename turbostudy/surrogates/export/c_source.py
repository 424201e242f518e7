"""A program as a C99 file that needs only the maths library."""

import re
import textwrap
from collections.abc import Sequence

from turbostudy.surrogates.export.loops import loops
from turbostudy.surrogates.export.program import Program

_TEMPLATE = """\
/* Surrogate models exported by turbostudy. C99; link with -lm.
 *
 *   int {name}_predict(const double *x, double *mean, double *std);
 *
 * std, the standard deviation of a new run, may be NULL, which is faster. Returns 0; or 1 if an input is
 * beyond the range trained on; or, with nothing written, -1 if a choice is unknown or memory runs out.
 * It keeps no state, so threads may call it at once.
 *
{legend}
 */
#include <math.h>
#include <stdlib.h>

{constants}

int {name}_predict(const double *x, double *mean, double *std)
{{
{body}
    free(work);
    return outside;
}}
"""


def c_source(program: Program, notes: Sequence[str] = (), name: str = "surrogate") -> str:
    """`notes` become comments at the top; `name` begins the function's name."""
    legend, body = [], ["int outside = 0;"]
    for index, each in enumerate(program.inputs):
        if each.options is None:
            slack = 1e-9 * (each.high - each.low)
            legend.append(f"x[{index}]  {each.name}: {each.low:g} to {each.high:g}")
            body.append(
                f"if (!(x[{index}] >= {each.low - slack!r} && x[{index}] <= {each.high + slack!r})) outside = 1;"
            )
        else:
            legend.append(
                f"x[{index}]  {each.name}: " + ", ".join(f"{code} for {o}" for code, o in enumerate(each.options))
            )
            body.append(f"if ({' && '.join(f'x[{index}] != {code}' for code in range(len(each.options)))}) return -1;")
    legend += [f"mean[{index}], std[{index}]  {response}" for index, response in enumerate(program.means)]
    places, used = [], 0
    for index, step in enumerate(program.steps):
        if index not in program.constants:
            places.append(f"double *const v{index} = work + {used};")
            used += step["size"]
    statements, needed = loops(program, "long", "double"), max(program.means.values()) + 1
    body += [f"double *const work = (double *)malloc({used + 1} * sizeof(double));", "if (!work) return -1;", *places]
    body += [
        *statements[:needed],
        *(f"mean[{index}] = v{step}[0];" for index, step in enumerate(program.means.values())),
    ]
    with_std = [
        *statements[needed:],
        *(f"std[{index}] = v{step}[0];" for index, step in enumerate(program.stds.values())),
    ]
    body += ["if (std) {", *(textwrap.indent(line, "    ") for line in with_std), "}"]
    return _TEMPLATE.format(
        name=re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII),
        legend="\n".join(f" * {_commented(line)}".rstrip() for line in [*legend, "", *notes]),
        constants="\n".join(_array(f"v{index}", values.tolist()) for index, values in program.constants.items()),
        body=textwrap.indent("\n".join(filter(None, body)), "    "),
    )


def _commented(text: str) -> str:
    """Users' text that cannot end the comment, begin another, or splice lines."""
    return " ".join(text.split()).replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("\\", "|")


def _array(name: str, values: list[float]) -> str:
    numbers = [repr(value).replace("inf", "INFINITY").replace("nan", "NAN") for value in values or [0.0]]
    rows = (", ".join(numbers[start : start + 5]) for start in range(0, len(numbers), 5))
    return f"static const double {name}[] = {{" + ",\n    ".join(rows) + "};"
