"""Progress bars. Long work announces itself with `task`; nothing is drawn outside `shown`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

lazy from rich import progress
lazy from rich.console import Console

_display: ContextVar[Any] = ContextVar("display", default=None)


@contextmanager
def shown(enabled: bool = True) -> Iterator[None]:
    """Draw the tasks begun inside on standard error, if that is a terminal or a notebook."""

    console = Console(stderr=True)
    if not (enabled and (console.is_terminal or console.is_jupyter)):
        yield
        return
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
    ) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(description: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """A bar of `total` steps; call what this yields with the number of steps just finished."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
        return
    bar = display.add_task(description, total=total, completed=done)
    try:
        yield lambda steps: display.advance(bar, steps)
    finally:
        display.remove_task(bar)
