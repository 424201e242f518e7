"""Users' formulas and limits, evaluated on whole columns by simpleeval."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint

Columns = Mapping[str, Any]  # name to array or constant; a DataFrame serves


def _across(combine: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda first, *others: reduce(combine, others, first)


def _of_one(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: function(value)  # a ufunc would write into a second argument


_PLAIN = ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "tanh", "radians", "degrees")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _of_one(getattr(np, name)) for name in (*_PLAIN, "asin", "acos", "atan", "floor", "ceil")},
    "min": _across(np.minimum),
    "max": _across(np.maximum),
    "mean": lambda first, *others: sum(others, first) / (1 + len(others)),
}
_LOGIC = {"and": _across(np.logical_and), "or": _across(np.logical_or), "if": np.where}
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_QUOTED_NAME = re.compile(r"`([^`]+)`")
_PRINTED_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "²": "**2", "³": "**3", "\u00a0": " "})
_TOLERANCE = re.compile(r"(?P<value>.+?)==(?P<target>.+?)(?:\+/?-|±)(?P<width>[^%]+)(?P<percent>%?)\s*")


BASELINE = "baseline."
PREDICTED = "predicted "


@dataclass(frozen=True)
class Statistic:
    """The "mean", "std" or a "quantile" of a response, as the variables stray within their tolerances."""

    kind: str
    of: str
    level: float | None = None

    @property
    def name(self) -> str:
        """Its column in a table of runs."""
        return f"{PREDICTED}{self.kind}({self.of}{'' if self.level is None else f', {self.level:g}'})"

    def __call__(self, samples: Floats) -> Floats:
        """One value for each row of samples."""
        if self.level is not None:
            return np.quantile(samples, self.level, axis=1)
        return samples.mean(axis=1) if self.kind == "mean" else samples.std(axis=1)


class _ForColumns(ast.NodeTransformer):
    """Checks a formula, and rewrites what Python would decide row by row into array functions."""

    def __init__(self, tree: ast.expr, quoted: list[str]) -> None:
        words = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {*FUNCTIONS, "std", "quantile"}
        scaled = any(isinstance(node, ast.Mult | ast.Div) for node in ast.walk(tree))
        self.takes_pi = "pi" in words and (scaled or len(words) > 1)  # in pi >= 1.5 it can only be a pressure ratio
        self.quoted = {f"_quoted_{index}": name for index, name in enumerate(quoted)}
        self.names: dict[str, None] = {}
        self.statistics: dict[str, Statistic] = {}

    def _call(self, function: str, arguments: Iterable[ast.expr]) -> ast.expr:
        return ast.Call(ast.Name(function), list(arguments), [])

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        name = ast.unparse(node)
        if name == "pi" and self.takes_pi:
            return ast.Constant(np.pi)
        name = self.quoted.get(name, name)
        self.names[name] = None
        return ast.Name(name)

    visit_Attribute = visit_Name

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, str):
            return node
        if not isinstance(node.value, int | float) or abs(node.value) > sys.float_info.max:
            raise InputError(f"{node.value!r:.20} is not a finite, real number")
        return ast.Constant(float(node.value))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        if name in ("std", "quantile") or (name == "mean" and len(node.args) == 1):
            return self._statistic(name, node)
        if name not in FUNCTIONS or node.keywords:
            raise InputError(f"'{name}(...)' is not a known function; {hint(name, [*FUNCTIONS, 'std', 'quantile'])}")
        return self._call(name, map(self.visit, node.args))

    def _statistic(self, kind: str, node: ast.Call) -> ast.expr:
        """A statistic becomes a name, whose column the study fills in."""
        example = "quantile(efficiency, 0.05)" if kind == "quantile" else f"{kind}(efficiency)"
        arity = 2 if kind == "quantile" else 1
        if node.keywords or len(node.args) != arity or not isinstance(node.args[0], ast.Name | ast.Attribute):
            raise InputError(f"{kind} takes a response's name, as in {example}; name a formula under [responses] first")
        level = getattr(node.args[1], "value", None) if arity == 2 else None
        if arity == 2 and not (isinstance(level, float) and 0.001 <= level <= 0.999):
            raise InputError(f"a quantile's level must be a number from 0.001 to 0.999, as in {example}")
        of = self.quoted.get(written := ast.unparse(node.args[0]), written)
        statistic = Statistic(kind, of.removeprefix(BASELINE), level)
        self.statistics[statistic.name] = statistic
        name = BASELINE * of.startswith(BASELINE) + statistic.name
        self.names[name] = None
        return ast.Name(name)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return self._call("and" if isinstance(node.op, ast.And) else "or", map(self.visit, node.values))

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        return self._call("if", map(self.visit, (node.test, node.body, node.orelse)))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        links = zip(sides, map(self.visit, node.ops), sides[1:], strict=False)
        return self._call("and", (ast.Compare(left, [sign], [right]) for left, sign, right in links))

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.BitXor):
            raise InputError("^ is not a power; write **")
        if not isinstance(node, (ast.BinOp, ast.UnaryOp, *_OPERATORS)):
            raise InputError(
                "only numbers, names, + - * / ** %, comparisons, and, or, not, if-else and functions "
                "are allowed; decimals need a point"
            )
        return super().generic_visit(node)


def _parse(text: str) -> tuple[ast.expr, list[str]]:
    """The syntax tree, with each `quoted name` replaced by a placeholder, and those names."""
    quoted = _QUOTED_NAME.findall(text)
    plain = _QUOTED_NAME.sub(lambda match: f"_quoted_{quoted.index(match[1])}", text).translate(_PRINTED_SIGNS)
    try:
        tree = ast.parse(plain.strip(), mode="eval").body
        ast.unparse(tree)  # whatever nests too deeply for this would fail later
        return tree, quoted
    except SyntaxError, RecursionError, ValueError:
        raise InputError(
            f"'{text}' is not a formula; compare with ==, <= or >=, write numbers without a unit or %, and put "
            "`backticks` round a name that holds spaces or signs"
        ) from None


class Expression:
    """A formula such as `0.7 * cruise.efficiency + 0.3 * climb.efficiency`."""

    def __init__(self, text: str, parsed: tuple[ast.expr, list[str]] | None = None) -> None:
        tree, quoted = parsed or _parse(text)
        rewrite = _ForColumns(tree, quoted)
        try:
            self._tree = rewrite.visit(tree)
        except InputError as error:
            raise InputError(f"'{text}': {error}") from None
        self.text = text
        self.names = tuple(rewrite.names)
        self.statistics = rewrite.statistics
        self._takes_pi = rewrite.takes_pi

    def check_pi(self, columns: Iterable[str]) -> None:
        if self._takes_pi and "pi" in columns:
            raise InputError(f"'{self.text}': pi is also a column; write `pi` in backticks for that, or else 3.14159")

    def check_names(self, known: Iterable[str]) -> None:
        known = list(known)
        for name in self.names:
            if name not in known:
                raise InputError(f"'{self.text}': unknown name '{name}'; {hint(name, known)}")

    def __call__(self, columns: Columns) -> Any:
        """One value a row. Arithmetic with no answer, such as sqrt(-1), gives NaN."""
        names = {name: np.asarray(columns[name]) for name in self.names}
        try:
            with np.errstate(all="ignore"):
                return SimpleEval(_OPERATORS, FUNCTIONS | _LOGIC, names).eval(self.text, self._tree)
        except TypeError:
            raise InputError(
                f"'{self.text}' mixes text with numbers, or gives a function the wrong number of values"
            ) from None


@dataclass(frozen=True)
class Limit:
    """low <= quantity <= high, where the quantity is the left side less the right."""

    text: str
    quantity: Expression
    low: float = -np.inf
    high: float = np.inf
    smooth: bool = True  # False for a yes-or-no condition, whose quantity is 1 or 0
    exact: bool = False  # True for `a == b`, unless b is text or a flag's 0 or 1

    def excess(self, quantity: Any) -> Floats:
        """How far each value is outside the limit: negative inside, NaN where there is no value."""
        values = np.asarray(quantity, dtype=float)
        return np.maximum(self.low - values, values - self.high)

    def shortfall(self, quantity: Any) -> Floats:
        """The excess, or 0 inside the limit."""
        return np.maximum(self.excess(quantity), 0.0)


_ROUNDING = 1e-12  # 0.1 + 0.2 <= 0.3 holds


def parse_limits(text: str) -> list[Limit]:
    """The limits in `a >= 1`, `1 <= a <= 2`, `a == b +- 0.5`, `a == b +- 2%` or any other condition."""
    if held := _TOLERANCE.fullmatch(text):
        value, target = held["value"], held["target"]
        try:
            width = abs(float(held["width"]))
        except ValueError:
            raise InputError(f"'{text}': the tolerance must be a number, as in +- 0.5 or +- 2%") from None
        gap = f"({value}) - ({target})"
        formula = f"100 * ({gap}) / abs({target})" if held["percent"] else gap
        return [Limit(text, Expression(text, _parse(formula)), -width - _ROUNDING, width + _ROUNDING)]
    tree, quoted = _parse(text)
    if not (isinstance(tree, ast.Compare | ast.BoolOp) or isinstance(getattr(tree, "op", None), ast.Not)):
        raise InputError(f"'{text}' is not one comparison; write a limit such as 'mass <= 2.5', with a decimal point")
    return _split(text, tree, quoted)


def _is_exact(tree: ast.expr) -> bool:
    if not (isinstance(tree, ast.Compare) and isinstance(tree.ops[0], ast.Eq)):
        return False
    values = [side.value for side in (tree.left, *tree.comparators) if isinstance(side, ast.Constant)]
    return not any(isinstance(value, str) or value in (0, 1) for value in values)


def _split(text: str, tree: ast.expr, quoted: list[str]) -> list[Limit]:
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        return [limit for part in tree.values for limit in _split(text, part, quoted)]
    ordering = ast.Lt | ast.LtE | ast.Gt | ast.GtE
    if not (isinstance(tree, ast.Compare) and all(isinstance(sign, ordering) for sign in tree.ops)):
        return [Limit(text, Expression(text, (tree, quoted)), low=1.0, smooth=False, exact=_is_exact(tree))]
    sides = [ast.unparse(side) for side in (tree.left, *tree.comparators)]
    limits = []
    for left, sign, right in zip(sides, tree.ops, sides[1:], strict=False):
        gap = Expression(text, (ast.parse(f"({left}) - ({right})", mode="eval").body, quoted))
        slack = _ROUNDING if isinstance(sign, ast.LtE | ast.GtE) else -np.finfo(float).tiny
        above = isinstance(sign, ast.Gt | ast.GtE)
        limits.append(Limit(text, gap, low=-slack) if above else Limit(text, gap, high=slack))
    return limits
