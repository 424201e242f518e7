"""The values outside a function given in code on which its results depend, such as a notebook's RPM = 3000."""

import ast
import hashlib
import inspect
import os
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from turbostudy.studies.evaluators.python_source import digest, function_tree
from turbostudy.studies.evaluators.python_state import instructions

_IDLE = {"print", "sleep", "exit", "_exit", "kill"}  # calls that cannot alter a result


def values_read(function: Any) -> dict[str, str]:
    """A fingerprint of each plain value and each helper of its own module that it reads, by the name it uses."""
    given = dict(getattr(function, "keywords", {})) | dict(enumerate(getattr(function, "args", ())))
    found = {str(name): _fingerprint(value) for name, value in given.items()}
    waiting, changed = [getattr(function, "func", function)], set[str]()
    while waiting:
        owner = waiting.pop()
        if not isinstance(code := getattr(owner, "__func__", owner), types.FunctionType):
            continue
        try:
            closure = inspect.getclosurevars(code).nonlocals
        except ValueError:  # a name that the caller has yet to set
            closure = {}
        if (tree := function_tree(code)) is None:
            found |= {name: repr(value) for name, value in closure.items() if isinstance(value, float)}
            continue
        loaded = {step.argval for step in instructions(code.__code__) if step.opname == "LOAD_GLOBAL"}
        scope = {name: code.__globals__.get(name) for name in loaded} | dict(closure)
        if inspect.ismethod(owner):
            scope[code.__code__.co_varnames[0]] = owner.__self__
        defaults = (each for each in inspect.signature(code).parameters.values() if each.default is not each.empty)
        found |= {f"{code.__name__}'s {each.name}": _fingerprint(each.default) for each in defaults}
        stores = (node for node in ast.walk(tree) if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del))
        changed |= set(map(ast.unparse, stores)) - set(code.__code__.co_varnames)
        for node in _reads(tree):
            with suppress(LookupError, AttributeError):
                name, value = ast.unparse(node), _value(node, scope)
                if getattr(value, "__globals__", None) is not code.__globals__:
                    found[name] = _fingerprint(value)
                elif name not in found and (helper := function_tree(value)):
                    found[name] = digest(helper)
                    waiting.append(value)
    return {name: mark for name, mark in found.items() if mark and not any(_within(each, name) for each in changed)}


def _within(part: str, whole: str) -> bool:
    return part == whole or part.startswith(f"{whole}[")


def _reads(node: ast.AST) -> Iterator[ast.expr]:
    """Names, attributes and items, apart from those that only decide what is printed or whether to give up."""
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


def _fingerprint(value: Any) -> str:
    """Empty for what is not a plain value. Text may be a password, and a full path may be a scratch folder's."""
    if isinstance(value, int | float | np.number):
        return repr(value)
    if isinstance(value, str) and not os.path.isabs(value):  # noqa: PTH117
        content = value.encode(errors="replace")
    elif isinstance(value, tuple):
        content = ",".join(map(_fingerprint, value)).encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        content = value.tobytes()
    else:
        return ""
    return hashlib.sha256(content).hexdigest()[:16]
