"""How many threads linear algebra gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_ROWS_WORTH_THREADS = 1000
_callers_threads = ContextVar("callers_threads", default=0)  # known only inside a limit of ours


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def blas_threads_for(rows: int) -> Iterator[None]:
    """One thread for small matrices, where numpy's and scipy's pools only get in each other's way."""
    most = _callers_threads.get() or min((each.num_threads for each in _pools().lib_controllers), default=1)
    token = _callers_threads.set(most)
    try:
        with _pools().limit(limits=1 if rows < _ROWS_WORTH_THREADS else most):
            yield
    finally:
        _callers_threads.reset(token)
