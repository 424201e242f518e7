"""How many threads linear algebra gets."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

_ROWS_WORTH_THREADS = 1000


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def blas_threads_for(rows: int) -> AbstractContextManager[Any]:
    """One thread for small matrices, where numpy's and scipy's pools only get in each other's way."""
    return _controller().limit(limits=1, user_api="blas") if rows < _ROWS_WORTH_THREADS else nullcontext()
