"""A program as the body of a JavaScript function, for the report's profiler."""

from turbostudy.surrogates.export.loops import loops
from turbostudy.surrogates.export.program import Program
from turbostudy.surrogates.export.python_source import packed

_PRELUDE = """\
const { sqrt, exp, expm1, log, log1p, sin, cos, sinh, cosh, tanh, asinh, pow } = Math;
const constant = (text) => {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Float64Array(bytes.buffer);
};"""
_STEPS_A_FUNCTION = 12  # engines do not optimise very long functions


def javascript(program: Program) -> str:
    """An expression whose value is a function from (x, withStd) to [mean, std] of the program's one response.

    It holds numbers only, never a name that a user gave.
    """
    arrays = [
        f'const v{index} = constant("{packed(program.constants[index])}");'
        if index in program.constants
        else f"const v{index} = new Float64Array({step['size']});"
        for index, step in enumerate(program.steps)
    ]
    (mean,), statements = program.means.values(), loops(program, "let", "let")

    def functions(lines: list[str]) -> str:
        lines = [line for line in lines if line]
        starts = range(0, len(lines), _STEPS_A_FUNCTION)
        return (
            "["
            + ",\n".join("(x) => {\n" + "\n".join(lines[at : at + _STEPS_A_FUNCTION]) + "\n}" for at in starts)
            + "]"
        )

    std = next((f"v{step}[0]" for step in program.stds.values()), "NaN")
    return "\n".join(
        [
            "(() => {",
            _PRELUDE,
            *arrays,
            f"const forMean = {functions(statements[: mean + 1])};",
            f"const forStd = {functions(statements[mean + 1 :])};",
            "return (x, withStd) => {",
            "  for (const part of withStd ? [...forMean, ...forStd] : forMean) part(x);",
            f"  return [v{mean}[0], withStd ? {std} : NaN];",
            "};",
            "})()",
        ]
    )
