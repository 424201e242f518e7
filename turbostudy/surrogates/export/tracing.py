"""An array that records what numpy does to it, as steps on flat, row-major arrays.

input                         one design
constant  values
view      shape, strides, offset   a rearrangement or broadcast of its source
join                          its sources, end to end
map       function            element by element; a source of one element is repeated
dot       m, k, n             (m, k) times (k, n)
reduce    function, outer, length, inner   along the middle of three axes
solve     rows, columns       forward substitution; the first source is a lower triangle, packed by rows
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partialmethod, reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from turbostudy.arrays import Ints

# Each function that `map` and `reduce` may use: numpy's name, and its spelling in C and JavaScript.
FUNCTIONS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "negative": "-{0}",
    "power": "pow({0}, {1})",
    "maximum": "({0} > {1} ? {0} : {1})",
    "minimum": "({0} < {1} ? {0} : {1})",
    "absolute": "({0} < 0 ? -{0} : {0})",
    "sign": "({0} > 0) - ({0} < 0)",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "where": "({0} != 0 ? {1} : {2})",
    **{name: name + "({0})" for name in ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "sinh", "cosh", "tanh")},
    "arcsinh": "asinh({0})",
}
_REARRANGING = {"reshape", "transpose", "ravel", "squeeze", "expand_dims", "swapaxes", "moveaxis", "repeat", "tile"}
_REARRANGING |= {"take", "broadcast_to", "atleast_2d", "copy"}
_JOINING = {"concatenate", "stack", "hstack", "vstack", "column_stack"}
_REDUCING = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}


@dataclass(frozen=True, eq=False)
class Step:
    kind: str
    size: int
    sources: tuple[Step, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)


def step_of(value: Any) -> Step:
    if isinstance(value, Traced):
        return value.step
    values = np.array(value, dtype=float, order="C").ravel()
    return Step("constant", values.size, options={"values": values})


def _picked(source: Step, index: Ints) -> Step:
    """The elements of `source` at `index`: one strided view if that serves, else a view for each stretch."""
    flat = index.ravel()
    if len(flat) == source.size and (flat == np.arange(len(flat))).all():
        return source
    index = index.squeeze()
    if index.size:
        strides = [int(np.diff(index.take([0, 1], axis), axis=axis).flat[0]) for axis in range(index.ndim)]
        if (flat[0] + np.tensordot(strides, np.indices(index.shape), 1) == index).all():
            return Step(
                "view", index.size, (source,), {"shape": index.shape, "strides": strides, "offset": int(flat[0])}
            )
    stretches = np.split(flat, np.flatnonzero(np.diff(flat) != 1) + 1) if index.size else []
    return Step("join", index.size, tuple(_picked(source, stretch) for stretch in stretches))


def _positions(shape: tuple[int, ...], start: int = 0) -> Ints:
    return np.arange(start, start + math.prod(shape)).reshape(shape)


def _mapped(function: str, *operands: Any) -> Traced:
    shape = np.broadcast_shapes(*map(np.shape, operands))
    sources = tuple(
        step_of(each)
        if np.size(each) == 1
        else _picked(step_of(each), np.broadcast_to(_positions(np.shape(each)), shape))
        for each in operands
    )
    return Traced(Step("map", math.prod(shape), sources, {"function": function}), shape)


def _product(a: Any, b: Any) -> Traced:
    left, right = np.shape(a), np.shape(b)
    if len(right) > 2:
        raise TypeError("a stacked matrix product cannot be traced")
    m, n = math.prod(left[:-1]), math.prod(right[1:])
    return Traced(Step("dot", m * n, (step_of(a), step_of(b)), {"m": m, "k": left[-1], "n": n}), left[:-1] + right[1:])


def _reduced(function: str, array: Traced, axis: Any = None, keepdims: bool = False) -> Traced:
    shape, step = list(array.shape), array.step
    axes = list(range(len(shape))) if axis is None else [each % len(shape) for each in np.atleast_1d(axis)]
    for each in axes:
        sizes = {"outer": math.prod(shape[:each]), "length": shape[each], "inner": math.prod(shape[each + 1 :])}
        shape[each] = 1
        if sizes["length"] != 1:
            step = Step("reduce", math.prod(shape), (step,), {"function": function} | sizes)
        if sizes["length"] == 0:
            step = step_of(np.full(shape, getattr(np, function).identity))
    return Traced(step, tuple(size for each, size in enumerate(shape) if keepdims or each not in axes))


def _clipped(array: Any, low: Any = None, high: Any = None) -> Any:
    array = array if low is None else np.maximum(array, low)
    return array if high is None else np.minimum(array, high)


def _mean(array: Traced, axis: Any = None, keepdims: bool = False) -> Any:
    total = _reduced("add", array, axis, keepdims)
    return total / (array.size // total.size)


_COMPOSED: dict[str, Callable[..., Any]] = {
    "matmul": _product,
    "dot": _product,
    "square": lambda array: array * array,
    "clip": _clipped,
    "mean": _mean,
    "shape": lambda array: array.shape,
    "size": lambda array: array.size,
    "ndim": lambda array: array.ndim,
    "zeros_like": lambda array: np.zeros(array.shape),
    "ones_like": lambda array: np.ones(array.shape),
    "full_like": lambda array, value: np.full(array.shape, value),
}


class Traced(NDArrayOperatorsMixin):
    def __init__(self, step: Step, shape: tuple[int, ...]) -> None:
        self.step, self.shape = step, shape
        self.size, self.ndim = step.size, len(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("a traced array has no values to convert")

    def __bool__(self) -> bool:
        raise TypeError("a traced array has no values to branch on")

    def _rearranged(self, rearrange: Callable[[Ints], Any]) -> Traced:
        """Whatever numpy would do to the elements' positions, it does to the elements."""
        index = np.asarray(rearrange(_positions(self.shape)))
        return Traced(_picked(self.step, index), index.shape)

    def __getitem__(self, key: Any) -> Traced:
        return self._rearranged(lambda positions: positions[key])

    @property
    def T(self) -> Traced:
        return self._rearranged(np.transpose)

    def reshape(self, *shape: Any) -> Traced:
        return self._rearranged(lambda positions: positions.reshape(*shape))

    def solved_by(self, lower: Any) -> Traced:
        options = {"rows": len(self), "columns": self.size // len(self)}
        packed = step_of(lower[np.tri(len(self), dtype=bool)])
        return Traced(Step("solve", self.size, (packed, self.step), options), self.shape)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, out: Any = (), **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        result = _call(ufunc.__name__, *operands)
        if out and isinstance(out[0], Traced):
            out[0].step = result.step
            return out[0]
        return result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return _call(function.__name__, *arguments, **options)

    def _method(self, name: str, *arguments: Any, **options: Any) -> Any:
        return _call(name, self, *arguments, **options)

    sum, prod, mean, max, min, clip, copy, ravel = map(
        partialmethod, [_method] * 8, ("sum", "prod", "mean", "max", "min", "clip", "copy", "ravel"), strict=True
    )


def _call(name: str, first: Any, *others: Any, **options: Any) -> Any:
    """numpy's function `name`, where some argument is traced."""
    if name == "power" and isinstance(others[0], int) and 1 <= others[0] <= 4:
        return reduce(np.multiply, [first] * others[0])
    if name in FUNCTIONS:
        return _mapped(name, first, *others)
    if name in _REDUCING:
        return _reduced(_REDUCING[name], first, *others, **options)
    if name in _COMPOSED:
        return _COMPOSED[name](first, *others, **options)
    if name in _REARRANGING:
        return first._rearranged(lambda positions: getattr(np, name)(positions, *others, **options))
    if name in _JOINING:
        steps = tuple(map(step_of, first))
        starts = np.cumsum([0, *(step.size for step in steps)]).tolist()
        positions = [_positions(np.shape(part), start) for part, start in zip(first, starts, strict=False)]
        index = getattr(np, name)(positions, *others, **options)
        return Traced(_picked(Step("join", starts[-1], steps), index), index.shape)
    raise TypeError(f"numpy.{name} cannot be traced")
