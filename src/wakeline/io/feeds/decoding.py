"""One decoder for any feed: the first messages tell which kind it is."""

import re
from collections import Counter
from typing import Any

import polars as pl

from wakeline.io.feeds.base import Decoder
from wakeline.io.feeds.readsb import AircraftJsonDecoder
from wakeline.io.feeds.sbs import SbsDecoder
from wakeline.io.options import ReadOptions
from wakeline.io.points import drop_rows, unwanted

#: Bytes of a stream in which its kind is looked for.
_WINDOW = 1 << 16
_NMEA = re.compile(rb"[!$]..VD[MO],\d,\d,|\$PGHP,|^\$G[A-Z]{4},", re.MULTILINE)
_SBS = re.compile(rb"(?:^|\r)\s?(?:MSG|MLAT),\d,[^,\n]*,[^,\n]*,~?[0-9A-Fa-f]{6},", re.MULTILINE)
_AIRCRAFT = re.compile(rb'"(?:aircraft|ac)"\s*:\s*\[\s*(?:\]|\{[^{}]{0,2000}?"hex")|"seen_pos"\s*:')


def decoder_for(head: bytes, time_zone: str | None = None, arrival_time: bool = False) -> Decoder | None:
    """The decoder for a stream that begins so, or None if that shows no message."""
    head = head[:_WINDOW]
    if _AIRCRAFT.search(head):
        return AircraftJsonDecoder()
    if _SBS.search(head):
        return SbsDecoder(time_zone, arrival_time)
    if _NMEA.search(head):
        from wakeline.io.feeds.nmea import NmeaDecoder  # pyais is slow to import.

        return NmeaDecoder(time_zone)
    return None


class FeedDecoder(Decoder):
    """NMEA, SBS or aircraft.json in pieces of any size; `options` are those of `read`.

    With `arrival_time`, SBS lines are dated by `now`, not by the receiver's clock, which may be local.
    """

    def __init__(self, arrival_time: bool = False, **options: Any) -> None:
        super().__init__()
        self._options, self._arrival_time = ReadOptions(**options), arrival_time
        self._decoder: Decoder | None = None
        self._head = b""

    def feed(self, data: bytes, now: float | None = None) -> pl.DataFrame:
        if self._decoder is None:
            data, self._head = self._head + data, b""
            while (decoder := decoder_for(data, self._options.time_zone, self._arrival_time)) is None:
                if len(data) <= _WINDOW:
                    self._head = data
                    return self._frame([])
                self._give_up(data[: _WINDOW // 2])
                data = data[_WINDOW // 2 :]
            self._adopt(decoder)
        assert self._decoder is not None
        return self._wanted(self._decoder.feed(data, now))

    def flush(self, now: float | None = None) -> pl.DataFrame:
        if self._decoder is not None:
            return self._wanted(self._decoder.flush(now))
        self._give_up(self._head)
        self._head = b""
        return self._frame([])

    def _adopt(self, decoder: Decoder) -> None:
        """From here on the two share their counts."""
        self._decoder, self.format = decoder, decoder.format
        decoder.dropped, decoder.repaired = self.dropped, self.repaired

    def _give_up(self, data: bytes) -> None:
        self.dropped += Counter({"unknown message": len(data.strip().splitlines())})

    def _wanted(self, points: pl.DataFrame) -> pl.DataFrame:
        return drop_rows(points, unwanted(points, self._options), self.dropped)
