"""The JSON of readsb and dump1090: aircraft.json, again and again, or a line for each aircraft."""

import json
import re
from collections.abc import Iterator
from math import nan
from typing import Any, ClassVar

import polars as pl

from wakeline.io.feeds.base import Decoder, remember
from wakeline.io.tables.clock import LAST_UNIX_TIME
from wakeline.io.tables.names import FOOT, KNOT

#: Bytes in one aircraft.json.
MAX_SNAPSHOT = 32 << 20
#: `now` and `seen_pos` are each rounded, so the time of one position wavers by up to this many seconds.
_WAVER = 0.25
_START = re.compile(r'\{\s*"now"')
_SPACE = re.compile(r"\s*")


class AircraftJsonDecoder(Decoder):
    """A point for each new position, dated `now - seen_pos`."""

    format = "aircraft.json"
    others: ClassVar = {"callsign": pl.String, "squawk": pl.String, "onground": pl.Boolean}

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._size = self._open = 0
        self._latest: dict[str, tuple[float, float, float]] = {}

    def feed(self, data: bytes, now: float | None = None) -> pl.DataFrame:
        text = data.decode("ascii", "replace")
        self._hold(text)
        may_be_whole = "}" in text and (self._open <= 0 or _START.search(text))
        if not may_be_whole and self._size <= MAX_SNAPSHOT:
            return self._frame([])
        return self._points(now, final=False)

    def flush(self, now: float | None = None) -> pl.DataFrame:
        return self._points(now, final=True)

    def _hold(self, text: str) -> None:
        self._pieces.append(text)
        self._size += len(text)
        self._open += text.count("{") - text.count("}")

    def _documents(self, final: bool) -> Iterator[Any]:
        """The whole documents held. A damaged one is skipped up to the start of the next."""
        text, at = "".join(self._pieces), 0
        self._pieces, self._size, self._open = [], 0, 0
        parser = json.JSONDecoder()
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            following = _START.search(text, at + 1)
            end = following.start() if following else len(text)
            try:
                document, length = parser.raw_decode(text[at:end])
            except (ValueError, RecursionError):
                if not (following or final) and end - at <= MAX_SNAPSHOT:
                    self._hold(text[at:])
                    return
                self.dropped["damaged message"] += 1
                at = end
            else:
                at += length
                yield document

    def _points(self, now: float | None, final: bool) -> pl.DataFrame:
        rows = []
        for document in self._documents(final):
            listed = (
                document.get("aircraft", document.get("ac", [document]))
                if isinstance(document, dict)
                else None
            )
            if not isinstance(listed, list):
                self.dropped["damaged message"] += 1
                continue
            time = _number(document.get("now", now), 0, LAST_UNIX_TIME * 1000)
            time = time / 1000 if time > 1e11 else time
            rows += [row for aircraft in listed if (row := self._point(aircraft, time))]
        return self._frame(list(zip(*rows, strict=True)))

    def _point(self, aircraft: Any, now: float) -> tuple[Any, ...] | None:
        get = aircraft.get if isinstance(aircraft, dict) else {}.get
        address = (_text(get("hex")) or "").lower()
        lon, lat = _number(get("lon"), -180, 180), _number(get("lat"), -90, 90)
        time = now - _number(get("seen_pos", 0), 0, now)
        before = self._latest.get(address, (nan, nan, nan))
        causes = {
            "no position": lon != lon or lat != lat,
            "no time": time != time,
            "no identity": not address.strip("0"),
            "repeated position": (lon, lat) == before[1:] and abs(time - before[0]) <= _WAVER,
        }
        if cause := next((cause for cause, holds in causes.items() if holds), None):
            self.dropped[cause] += 1
            return None
        remember(self._latest, address, (time, lon, lat))
        altitude = get("alt_baro", get("altitude", get("alt_geom")))
        alt = _number(altitude, -1e4, 1e6) * FOOT
        speed, course = _number(get("gs", get("speed")), 0, 1e4) * KNOT, _number(get("track"), 0, 360) % 360
        onground = None if altitude is None else altitude == "ground"
        return (
            address,
            time,
            lon,
            lat,
            alt,
            speed,
            course,
            _text(get("flight")),
            _text(get("squawk")),
            onground,
        )


def _number(value: Any, least: float, most: float) -> float:
    return float(value) if isinstance(value, int | float) and least <= value <= most else nan


def _text(value: Any) -> str | None:
    return value[:16].encode("ascii", "replace").decode().strip() or None if isinstance(value, str) else None
