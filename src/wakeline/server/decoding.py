"""From a source's bytes to points, whichever of the feed formats they are in."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import polars as pl

from wakeline.io.feeds.base import Decoder
from wakeline.io.feeds.decoding import FeedDecoder
from wakeline.io.options import ReadOptions
from wakeline.io.points import drop_rows, unwanted
from wakeline.server.beast import LONGEST_FRAME, BeastDecoder, is_beast
from wakeline.server.inbox import Delivery

#: Bytes that arrive within this many seconds are decoded together, and so share one arrival time.
TOGETHER_SECONDS = 0.1


class LiveDecoder:
    """NMEA, SBS, aircraft.json or Beast, told by the first messages. `reading` is as for `read`."""

    def __init__(self, reading: dict[str, Any]) -> None:
        self.decoder: Decoder = FeedDecoder(**reading)
        self._options = ReadOptions(**reading)
        self._head = b""
        self.is_recording = False
        """Whether the bytes are from the past, so that their arrival says nothing of their time."""

    def decode(self, deliveries: Sequence[Delivery]) -> Iterator[pl.DataFrame]:
        """Points from deliveries of bytes, in few calls of the decoder: a call costs more than a message."""
        parts: list[bytes] = []
        began = 0.0
        for delivery, following in zip_longest(deliveries, deliveries[1:]):
            assert isinstance(delivery.content, bytes)
            began = began if parts else delivery.arrival
            parts.append(self._recognised(delivery.content))
            if delivery.whole and not isinstance(self.decoder, BeastDecoder):
                parts.append(b"\n")
            now = None if self.is_recording else delivery.arrival
            broken_off = delivery.whole and self.decoder.format not in ("NMEA", "SBS")
            if following is None or broken_off or following.arrival - began > TOGETHER_SECONDS:
                yield self._wanted(self.decoder.feed(b"".join(parts), now))
                parts.clear()
            if broken_off:
                yield self._wanted(self.decoder.flush(now))

    def finish(self) -> pl.DataFrame:
        """The last points of a stream that has ended for good."""
        points = self._wanted(self.decoder.flush())
        self.decoder.finish()
        return points

    def _recognised(self, data: bytes) -> bytes:
        """Change to Beast if no text format has shown itself and these bytes are Beast."""
        if self.decoder.format == Decoder.format:
            head, self._head = self._head + data, (self._head + data)[-2 * LONGEST_FRAME :]
            if is_beast(head):
                self.decoder = BeastDecoder()
                return head
        return data

    def _wanted(self, points: pl.DataFrame) -> pl.DataFrame:
        if isinstance(self.decoder, FeedDecoder):
            return points
        return drop_rows(points, unwanted(points, self._options), self.decoder.dropped)
