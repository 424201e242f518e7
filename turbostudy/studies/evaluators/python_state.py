"""What a function given in code shares with its caller, and so whether another process can stand in."""

import dis
import re
import sys
import sysconfig
import types
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
lazy import cloudpickle

_VALUES = (bool, int, float, complex, str, bytes, type(None), np.number, np.ufunc, PurePath)
_STORES = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR")
# Names by which code reaches its caller's terminal, generators or hidden state.
_SHARING = re.compile(r"print|input|breakpoint|std(in|out|err)|random|stats|environ|globals|eval|exec|[gs]etattr")
_LIBRARIES = re.compile(
    r"_?(builtins|c?math|numpy|scipy|statistics|json|time|os|posix|io|pathlib|subprocess|sys|signal|ctypes)(\.|$)"
)


def stands_alone(thing: Any, seen: frozenset[int] = frozenset()) -> bool:
    """Whether it surely reads only constants, files and common libraries, and changes nothing of its caller's."""
    if isinstance(thing, _VALUES) or id(thing) in seen:
        return True
    seen |= {id(thing)}
    if isinstance(thing, tuple | frozenset):
        return all(stands_alone(item, seen) for item in thing)
    if isinstance(thing, partial):
        return stands_alone((thing.func, *thing.args, *thing.keywords.values()), seen)
    if isinstance(thing, types.ModuleType):
        return _is_library(thing.__name__)
    if not isinstance(thing, types.FunctionType):
        module = getattr(thing, "__module__", None) or ""
        bound = not isinstance(getattr(thing, "__self__", sys), types.ModuleType)
        return callable(thing) and not bound and (_is_library(module) or module == "turbostudy.errors")
    if _is_library(thing.__module__ or ""):
        return True
    steps = list(instructions(thing.__code__))
    if vars(thing) or any(_shares(step, thing.__code__) for step in steps):
        return False
    read = [thing.__globals__.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"]
    try:
        read += [cell.cell_contents for cell in thing.__closure__ or ()]
    except ValueError:  # a name that the caller has yet to set
        return False
    return stands_alone((*read, *(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()), seen)


def _is_library(module: str) -> bool:
    return bool(_LIBRARIES.match(module)) and "random" not in module and "stats" not in module


def _shares(step: dis.Instruction, code: types.CodeType) -> bool:
    if step.opname == "STORE_DEREF":
        return step.argval in code.co_freevars
    if step.opname == "IMPORT_NAME":
        return not _is_library(step.argval)
    return step.opname in _STORES or (step.opcode in dis.hasname and bool(_SHARING.fullmatch(step.argval)))


def instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from instructions(constant)


@contextmanager
def own_code_by_value(function: Any) -> Iterator[None]:
    """Pickle the user's own modules as they stand, since importing them afresh would lose what was set at run time."""

    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    homes = {getattr(getattr(function, "func", function), "__module__", None)}
    homes |= {
        getattr(each, "__module__", None)
        for each in getattr(function, "__globals__", {}).values()
        if isinstance(each, types.FunctionType)
    }
    own = [
        module
        for name in homes - cloudpickle.list_registry_pickle_by_value()
        if (module := sys.modules.get(name or "")) is not None
        and module.__name__ == name
        and name.partition(".")[0] != "turbostudy"
        and not (getattr(module, "__file__", None) or installed[0]).startswith(installed)
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
