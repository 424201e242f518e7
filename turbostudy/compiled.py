"""numba compilation with a disk cache that cannot go stale."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core import event

from turbostudy.progress import task


class _Notice(event.Listener):
    """Says why a first use is slow. numba compiles in one thread at a time, and reports no load from its cache."""

    def __init__(self) -> None:
        self._depth, self._bar = 0, ExitStack()

    def on_start(self, event: Any) -> None:
        if not self._depth:
            self._bar.enter_context(task("Compiling, on first use only", 1))
        self._depth += 1

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._bar.close()


event.register("numba:compile", _Notice())


@cache
def _cache_folder(subpackage: str) -> str:
    """numba watches only a function's own file, so the folder is named for all that it might call."""
    digest = hashlib.sha256()
    for path in sorted((Path(__file__).parent / subpackage).rglob("*.py")):
        if b"@compiled" in (source := path.read_bytes()):
            digest.update(source)
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("turbostudy"))  # type: ignore[attr-defined]
    return str(root / f"{subpackage}-{digest.hexdigest()[:16]}")


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call. Division by zero gives inf or NaN, as in numpy, and the GIL is released.

    Constants that compiled code reads must live in a file that holds compiled code.
    """
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder(function.__module__.split(".")[1])
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # nowhere to write: each process compiles for itself
    finally:
        config.CACHE_DIR = usual
    return cast(Function, dispatcher)
