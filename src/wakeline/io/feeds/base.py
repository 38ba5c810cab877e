"""What the decoders share: the shape of their output, bounded memory, and cutting a stream into lines."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from wakeline.io import limits
from wakeline.io.tables.clock import UTC_TIME

#: A decoder remembers this many ships or aircraft; those not heard of for longest go first.
MAX_TARGETS = 200_000


class Decoder(ABC):
    """Takes a stream in pieces of any size. A bad message is counted, and never raises."""

    format = "unknown"
    others: ClassVar[Mapping[str, type[pl.DataType]]] = {}
    """The columns that follow Wakeline's own."""
    lasting: ClassVar[tuple[str, ...]] = ()
    """Those of them that hold for an identity's earlier points too."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self.repaired: Counter[str] = Counter()

    @abstractmethod
    def feed(self, data: bytes, now: float | None = None) -> pl.DataFrame:
        """The points that these bytes complete. `now`, in Unix seconds, dates messages that have no time."""

    @abstractmethod
    def flush(self, now: float | None = None) -> pl.DataFrame:
        """The points still held, at the end of a file, a connection or a datagram."""

    def finish(self) -> None:  # noqa: B027
        """Count the parts of messages that are still held when the stream has ended for good."""

    def _frame(self, columns: Sequence[Any]) -> pl.DataFrame:
        """Points from identities, Unix seconds, lon, lat, alt, speed, course and the other columns."""
        ids, seconds, *rest = columns or [()] * (7 + len(self.others))
        time = np.rint(np.asarray(seconds, np.float64) * 1e6).astype(np.int64)
        numbers = zip(("lon", "lat", "alt", "speed", "course"), rest, strict=False)
        others = zip(self.others.items(), rest[5:], strict=True)
        return pl.DataFrame(
            [
                pl.Series("track_id", ids, pl.String),
                pl.Series("time", time).cast(UTC_TIME),
                *(
                    pl.Series(name, np.asarray(values, np.float64), nan_to_null=True)
                    for name, values in numbers
                ),
                *(pl.Series(name, values, kind) for (name, kind), values in others),
            ]
        )


class LineDecoder(Decoder):
    """A decoder of a message a line."""

    def __init__(self) -> None:
        super().__init__()
        self._open_line = bytearray()
        self._skipping = False

    def feed(self, data: bytes, now: float | None = None) -> pl.DataFrame:
        data = data.replace(b"\r", b"\n")
        if self._skipping:
            _, found, data = data.partition(b"\n")
            self._skipping = not found
        lines, found, rest = data.rpartition(b"\n")
        if found:
            lines, self._open_line = bytes(self._open_line) + lines, bytearray()
        self._open_line += rest
        if len(self._open_line) > limits.MAX_LINE:
            self.dropped["line too long"] += 1
            self._open_line, self._skipping = bytearray(), True
        return self._decode(lines, now)

    def flush(self, now: float | None = None) -> pl.DataFrame:
        return self.feed(b"\n", now)

    @abstractmethod
    def _decode(self, lines: bytes, now: float | None) -> pl.DataFrame: ...


def remember(memory: dict[Any, Any], key: Any, value: Any, limit: int = MAX_TARGETS) -> None:
    """Store a value as the newest. A full memory forgets its older half."""
    memory.pop(key, None)
    if len(memory) >= limit:
        for old in list(memory)[: limit // 2]:
            del memory[old]
    memory[key] = value
