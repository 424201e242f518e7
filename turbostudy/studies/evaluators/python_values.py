"""The values outside a function given in code on which its results depend, such as a notebook's RPM = 3000."""

import ast
import dataclasses
import hashlib
import inspect
import os
import types
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from turbostudy.studies.evaluators.python_source import digest, function_tree
from turbostudy.studies.evaluators.python_state import instructions

_IDLE = {"print", "sleep", "exit", "_exit", "kill"}  # calls that cannot alter a result
_CLOCKS = {"time", "perf_counter", "monotonic"}
_READERS = {"get", "items", "keys", "values", "copy", "sum", "mean", "dot", "max", "min"}  # methods that change nothing


def values_read(function: Any) -> dict[str, str]:
    """A fingerprint of each plain value and each helper of its own module that it reads, by the name it uses.

    What the function may itself change, such as a counter, is left out.
    """
    found: dict[str, str] = {}
    for name, value in (getattr(function, "keywords", {}) | dict(enumerate(getattr(function, "args", ())))).items():
        found |= _fingerprints(str(name), value)
    first = getattr(function, "func", function)
    waiting, changed = [first if inspect.isroutine(first) else getattr(first, "__call__", None)], set[str]()  # noqa: B004
    while waiting:
        owner: Any = waiting.pop()
        if not isinstance(code := getattr(owner, "__func__", owner), types.FunctionType):
            continue
        scope = _scope(code)
        if (tree := function_tree(code)) is None:
            found |= {name: repr(value) for name, value in scope.items() if isinstance(value, float)}
            continue
        if inspect.ismethod(owner):
            scope[code.__code__.co_varnames[0]] = owner.__self__
        for each in inspect.signature(code).parameters.values():
            found |= _fingerprints(f"{code.__name__}'s {each.name}", each.default)
        changed |= set(_changed(tree, scope, code.__code__.co_varnames))
        for node in _reads(tree):
            with suppress(LookupError, AttributeError):
                name, value = ast.unparse(node), _value(node, scope)
                value = inspect.getattr_static(value, "__wrapped__", value)
                if not isinstance(value, types.FunctionType) or value.__globals__ is not code.__globals__:
                    found |= _fingerprints(name, value)
                elif name not in found and (helper := function_tree(value)):
                    found[name] = digest(helper)
                    waiting.append(value)
    parts = tuple(f"{name}{mark}" for name in changed for mark in ".[")
    return {name: mark for name, mark in found.items() if name not in changed and not name.startswith(parts)}


def _scope(function: types.FunctionType) -> dict[str, Any]:
    loaded = {step.argval for step in instructions(function.__code__) if step.opname == "LOAD_GLOBAL"}
    scope = {name: function.__globals__.get(name) for name in loaded}
    with suppress(ValueError):  # a name that the caller has yet to set
        scope |= inspect.getclosurevars(function).nonlocals
    return scope


def _changed(tree: ast.AST, scope: Mapping[str, Any], own: Container[str]) -> Iterator[str]:
    """What is assigned to, filled through `out=`, or has a method called that could change it."""
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(value=target, ctx=ast.Store() | ast.Del()) | ast.keyword(arg="out", value=target):
                yield ast.unparse(target)
            case ast.Name(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                if ast.unparse(node) not in own:
                    yield ast.unparse(node)
            case ast.Call(func=ast.Attribute(value=target, attr=method)) if method not in _READERS:
                with suppress(LookupError, AttributeError):
                    if not isinstance(_value(target, scope), types.ModuleType | str):
                        yield ast.unparse(target)


def _reads(node: ast.AST) -> Iterator[ast.expr]:
    """Names, attributes and items, apart from those that only tell the time, or decide whether to print or stop."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        yield node
    if not _is_idle(node):
        for child in ast.iter_child_nodes(node):
            yield from _reads(child)


def _is_idle(node: ast.AST) -> bool:
    match node:
        case ast.If(body=[*_, last], orelse=[]):
            return isinstance(last, ast.Raise) or all(map(_is_idle, node.body))
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _IDLE
        case ast.BinOp(left=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _CLOCKS
    return False


def _value(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    """Looked up without running any of the user's code."""
    match node:
        case ast.Name(id=name):
            return scope[name]
        case ast.Attribute(value=owner, attr=name):
            return inspect.getattr_static(_value(owner, scope), name)
        case ast.Subscript(value=owner, slice=ast.Constant(value=key)) if type(held := _value(owner, scope)) is dict:
            return held[key]
    raise LookupError


def _fingerprints(name: str, value: Any) -> dict[str, str]:
    """Of the value, or of each entry of a dict or dataclass of settings."""
    entries = {name: value}
    if type(value) is dict and len(value) <= 100:
        entries = {f"{name}[{key!r}]": each for key, each in value.items() if isinstance(key, str)}
    elif dataclasses.is_dataclass(value):
        entries = {f"{name}.{each.name}": getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return {key: mark for key, each in entries.items() if (mark := _fingerprint(each))}


def _fingerprint(value: Any) -> str:
    """Empty for what is not a plain value. Text may be a password, and a full path may be a scratch folder's."""
    if isinstance(value, int | float | np.number):
        return repr(float(value) if isinstance(value, int) and abs(value) < 2**53 else value)
    if isinstance(value, str | os.PathLike) and (os.path.isfile(value) or not os.path.isabs(value)):  # noqa: PTH113, PTH117
        content = str(value).encode(errors="replace")
    elif isinstance(value, tuple):
        content = ",".join(map(_fingerprint, value)).encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        content = value.tobytes()
    else:
        return ""
    return hashlib.sha256(content).hexdigest()[:16]
