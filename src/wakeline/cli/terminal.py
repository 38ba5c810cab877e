"""Summaries and progress bars, on standard error."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from wakeline.base.progress import Advance, shown_by

if TYPE_CHECKING:
    from rich.progress import Progress

#: Where standard error is no terminal, work that took longer than this many seconds gets a line.
NOTABLE_SECONDS = 5.0


def printable(text: str) -> str:
    """Text in which names from a file cannot act as terminal control codes."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_counts(heading: str, counts: Mapping[str, int]) -> None:
    """One line such as `Dropped 12 rows: duplicate 10, position jump 2.`; `heading` holds a `{}`."""
    if counts:
        causes = ", ".join(f"{cause} {n:,}" for cause, n in sorted(counts.items(), key=lambda c: -c[1]))
        say(f"{heading.format(f'{sum(counts.values()):,}')}: {causes}.")


def progress_bars() -> AbstractContextManager[None]:
    """Show the library's progress while the block runs."""
    return shown_by(_Bars().show if sys.stderr.isatty() else _log)


@contextmanager
def _log(description: str, total: int | None) -> Iterator[Advance]:
    start = time.monotonic()
    yield lambda steps: None
    if (seconds := time.monotonic() - start) > NOTABLE_SECONDS:
        say(f"{description}: {seconds:.0f} s")


class _Bars:
    """One bar for each open stage. The display is up only while a stage is."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    @contextmanager
    def show(self, description: str, total: int | None) -> Iterator[Advance]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        if self._progress is None:
            columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
            self._progress = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
        progress = self._progress
        task = progress.add_task(printable(description), total=total)
        progress.start()
        try:
            yield lambda steps: progress.advance(task, steps)
        finally:
            progress.remove_task(task)
            if not progress.tasks:
                progress.stop()
