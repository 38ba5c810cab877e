"""ADS-B positions from the Beast binary format, decoded by pyModeS."""

import re
import time
from math import nan
from typing import Any, ClassVar

import polars as pl

from wakeline.io.feeds.base import Decoder, remember
from wakeline.io.feeds.sbs import FRESH_SECONDS
from wakeline.tracks.geodesy import FOOT, KNOT

#: A frame is 0x1a, a kind, then 6 bytes of clock, 1 of signal and the message, with each 0x1a doubled.
_BYTE = rb"(?:[^\x1a]|\x1a\x1a)"
FRAME = re.compile(rb"\x1a(?:1%b{9}|2%b{14}|3(%b{21}))" % (_BYTE, _BYTE, _BYTE))
LONGEST_FRAME = 2 + 2 * 21
EXTENDED_SQUITTERS = (17, 18)
MEASURES = ("altitude", "groundspeed", "track")


def is_beast(head: bytes) -> bool:
    """Whether these bytes hold a frame with another right behind it, or nothing but one frame."""
    return FRAME.fullmatch(head) is not None or any(FRAME.match(head, f.end()) for f in FRAME.finditer(head))


class BeastDecoder(Decoder):
    """A Beast clock has no date and differs between receivers, so positions are timed on arrival."""

    format = "Beast"
    others: ClassVar = {"callsign": pl.String}

    def __init__(self) -> None:
        from pyModeS import PipeDecoder

        super().__init__()
        self._decoder = PipeDecoder()
        self._rest = b""
        self._callsigns: dict[str, str] = {}
        self._velocities: dict[str, tuple[float, float, float]] = {}

    def feed(self, data: bytes, now: float | None = None) -> pl.DataFrame:
        data, end, rows = self._rest + data, 0, []
        now = time.time() if now is None else now
        for frame in FRAME.finditer(data):
            if frame.start() > end:
                self.dropped["damaged frame"] += 1
            end = frame.end()
            message = frame[1] and frame[1].replace(b"\x1a\x1a", b"\x1a")[7:]
            if message and message[0] >> 3 in EXTENDED_SQUITTERS and (row := self._point(message, now)):
                rows.append(row)
        if len(data) - end > LONGEST_FRAME:
            self.dropped["damaged frame"] += 1
        self._rest = data[end:][-LONGEST_FRAME:]
        return self._frame(list(zip(*rows, strict=True)))

    def flush(self, now: float | None = None) -> pl.DataFrame:
        if self._rest:
            self.dropped["damaged frame"] += 1
        self._rest = b""
        return self._frame([])

    def _point(self, message: bytes, now: float) -> tuple[Any, ...] | None:
        """Note what a message says of its aircraft, and return a point if it has a position."""
        decoded = self._decoder.decode(message.hex(), timestamp=now)
        if not decoded.get("crc_valid"):
            self.dropped["bad checksum"] += 1
            return None
        address = decoded["icao"].lower()
        alt, speed, course = (nan if decoded.get(n) is None else decoded[n] for n in MEASURES)
        if decoded.get("callsign"):
            remember(self._callsigns, address, decoded["callsign"].strip())
        if speed >= 0:
            remember(self._velocities, address, (now, speed * KNOT, course))
        if decoded.get("latitude") is None:
            if "cpr_lat" in decoded:
                self.dropped["position on the ground or not yet confirmed"] += 1
            return None
        heard, *known = self._velocities.get(address, (now, nan, nan))
        velocity = known if abs(now - heard) <= FRESH_SECONDS else (nan, nan)
        position = decoded["longitude"], decoded["latitude"], alt * FOOT
        return address, now, *position, *velocity, self._callsigns.get(address)
