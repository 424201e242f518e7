"""A program's steps as plain loops, in the syntax that C and JavaScript share. Step N fills the array vN."""

from typing import Any

from turbostudy.surrogates.export.program import Program
from turbostudy.surrogates.export.tracing import FUNCTIONS


def loops(program: Program, whole: str, real: str) -> list[str]:
    """A statement a step, empty for a constant. `whole` and `real` declare a counter and a number."""

    def over(counter: str, count: Any) -> str:
        return f"for ({whole} {counter} = 0; {counter} < {count}; {counter}++) "

    def statement(out: str, step: dict[str, Any]) -> str:
        a, b, *_ = [*(f"v{source}" for source in step["sources"]), "", ""]
        sizes = [program.steps[source]["size"] for source in step["sources"]]
        match step:
            case {"kind": "input", "size": size}:
                return over("i", size) + f"{out}[i] = x[i];"
            case {"kind": "view", "shape": shape, "strides": strides, "offset": offset}:
                nest = "".join(over(f"i{axis}", count) for axis, count in enumerate(shape))
                index = "".join(f" + {stride} * i{axis}" for axis, stride in enumerate(strides))
                return f"{{ {whole} i = 0; {nest}{out}[i++] = {a}[{offset}{index}]; }}"
            case {"kind": "join", "sources": sources}:
                return "\n".join(
                    over("i", size) + f"{out}[{sum(sizes[:place])} + i] = v{source}[i];"
                    for place, (source, size) in enumerate(zip(sources, sizes, strict=True))
                )
            case {"kind": "map", "sources": sources, "function": function, "size": size}:
                operands = [
                    f"v{source}[{'i' if count > 1 else 0}]" for source, count in zip(sources, sizes, strict=True)
                ]
                return over("i", size) + f"{out}[i] = {FUNCTIONS[function].format(*operands)};"
            case {"kind": "dot", "m": m, "k": k, "n": n}:
                total = f"{real} s = 0; {over('p', k)}s += {a}[i * {k} + p] * {b}[p * {n} + j];"
                return over("i", m) + over("j", n) + f"{{ {total} {out}[i * {n} + j] = s; }}"
            case {"kind": "reduce", "function": function, "outer": outer, "length": length, "inner": inner}:
                first = f"i * {length * inner} + j"
                update = FUNCTIONS[function].format("s", f"{a}[{first} + (p + 1) * {inner}]")
                total = f"{real} s = {a}[{first}]; {over('p', length - 1)}s = {update};"
                return over("i", outer) + over("j", inner) + f"{{ {total} {out}[i * {inner} + j] = s; }}"
            case {"kind": "solve", "rows": rows, "columns": columns}:
                total = f"{real} s = {b}[i * {columns} + j]; {over('p', 'i')}s -= {a}[q++] * {out}[p * {columns} + j];"
                row = f"{{ {total} {out}[i * {columns} + j] = s / {a}[q++]; }}"
                return over("j", columns) + f"{{ {whole} q = 0; {over('i', rows)}{row} }}"
        return ""

    return [statement(f"v{index}", step) for index, step in enumerate(program.steps)]
