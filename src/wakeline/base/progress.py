"""Long work reports its progress here. Nothing is shown unless a display is installed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the progress of all work inside the block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def stage(description: str, total: int | None = None) -> Iterator[Advance]:
    """Name a stretch of work, and yield a function to call with each number of steps done."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
    else:
        with display(description, total) as advance:
            yield advance
