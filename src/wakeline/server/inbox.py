"""The bounded queue between the sources' threads and the thread that judges."""

from __future__ import annotations

import threading
import time
from collections import Counter, deque
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

if TYPE_CHECKING:
    from wakeline.server.sources import Source

#: In bytes: how much may wait, how much is judged at once, and what a point or a delivery counts for.
CAPACITY, BATCH, ROW = 8 * 2**20, 2**20, 64


class Delivery(NamedTuple):
    source: Source
    content: bytes | pl.DataFrame | None
    """Undecoded bytes, points, or None where the source has ended."""
    whole: bool
    """Whether the bytes end with a whole message, as a datagram or a connection does."""
    arrival: float
    size: int


class Inbox:
    def __init__(self) -> None:
        self.size = 0
        self.closed = threading.Event()
        self.overload: Counter[str] = Counter()
        """Everything that was lost or held up anywhere in the server because something was too slow."""
        self._waiting: deque[Delivery] = deque()
        self._changed = threading.Condition()

    @property
    def is_full(self) -> bool:
        return self.size >= CAPACITY

    def put(self, source: Source, content: bytes | pl.DataFrame | None, whole: bool = False) -> None:
        """Add a delivery, as soon as there is room."""
        size = ROW + (ROW * len(content) if isinstance(content, pl.DataFrame) else len(content or b""))
        delivery = Delivery(source, content, whole, time.time(), size)
        with self._changed:
            self._changed.wait_for(lambda: not self.is_full or self.closed.is_set())
            self._waiting.append(delivery)
            self.size += size
            self._changed.notify_all()

    def offer(self, source: Source, content: bytes | pl.DataFrame, what: str) -> bool:
        """Add a whole message if there is room now, or else count it as one of `what`."""
        with self._changed:
            if self.is_full:
                self.overload[f"{what} dropped for lack of time"] += 1
                return False
            self.put(source, content, whole=True)
            return True

    def take(self, timeout: float) -> list[Delivery]:
        """The oldest deliveries, about a `BATCH` at most; none if nothing comes in time."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.closed.is_set(), timeout)
            taken, enough = [], self.size - BATCH
            while self._waiting and self.size > enough:
                taken.append(self._waiting.popleft())
                self.size -= taken[-1].size
            self._changed.notify_all()
            return taken

    def close(self) -> None:
        with self._changed:
            self.closed.set()
            self._changed.notify_all()
