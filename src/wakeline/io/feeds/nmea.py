"""NMEA 0183 sentences that carry AIS."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from wakeline.io.feeds import ais
from wakeline.io.feeds.base import LineDecoder, remember
from wakeline.io.feeds.stamps import gatehouse_time, stamp, tag_block

#: The fragments of a message must all come within this many lines.
FRAGMENT_LINES = 500
#: In a log that dates only some lines, the others take the time of the stamp before them, if the stamp after
#: them is at most this many seconds from it...
STAMP_SECONDS = 10.0
#: ...and at most this many positions further on.
STAMP_POSITIONS = 2000

_LINE = re.compile(
    rb"(?=[^\n])([^!$\n]{0,400})"  # A tag block or a logger's prefix.
    rb"(?:[!$](..VD[MO],([1-9]),([1-9]),([^,*\n]{0,3},[^,*\n]{0,3}),([0-W`-w]{0,200}),[0-5]?|[^*\n]{0,400})"
    rb"(?:\*([0-9A-Fa-f]{2}))?)?"
    rb"([^\n]{0,400})[^\n]*"  # What a logger appended.
)
_CHECKSUMS = {spelling % value: value for value in range(256) for spelling in (b"%02X", b"%02x")}


@dataclass(slots=True)
class _Fragments:
    line: int
    time: float | None
    count: bytes
    payloads: list[bytes]


class NmeaDecoder(LineDecoder):
    """A point for each position report, with the latest name and type heard of its MMSI."""

    format = "NMEA"
    others: ClassVar = {"heading": pl.Int16, "name": pl.String, "vessel_type": pl.Int16}
    lasting = ("name", "vessel_type")

    def __init__(self, time_zone: str | None = None) -> None:
        super().__init__()
        self._zone = time_zone
        self._line = 0
        self._fragments: dict[tuple[bytes, ...], _Fragments] = {}
        self._groups: dict[bytes, tuple[float | None, bytes]] = {}
        self._names: dict[int, str] = {}
        self._types: dict[int, int] = {}
        self._announced: float | None = None
        self._last_stamp: float | None = None
        self._undated: list[bytes] = []
        self._payloads: list[bytes] = []
        self._times: list[float] = []

    def finish(self) -> None:
        self._expire(self._line + 1)
        self._give_up_undated()

    def _decode(self, lines: bytes, now: float | None) -> pl.DataFrame:
        found = _LINE.findall(lines)
        for line, actual in zip(found, _checksums([line[1] for line in found]), strict=True):
            prefix, body, count, number, sequence, payload, checksum, tail = line
            self._line += 1
            time, source = self._tags(prefix) if prefix else (None, b"")
            if _CHECKSUMS.get(checksum) != actual or not count:
                self._other_line(prefix, body, checksum, actual)
                continue
            if time is None and tail:
                time = self._stamp(tail)
            if time is not None:
                if self._undated:
                    self._date_undated(time)
                self._last_stamp = time
            time, self._announced = time or self._announced, None
            if count == b"1":
                self._message(payload, now if time is None else time)
            else:
                self._fragment((source, body[:5], sequence), count, int(number), payload, time, now)
        self._expire(self._line - FRAGMENT_LINES)
        return self._points()

    def _tags(self, prefix: bytes) -> tuple[float | None, bytes]:
        """A line's time and source. The later lines of a group have those of its first."""
        time, source, group = tag_block(prefix)
        if time is None and not (source or group):
            return self._stamp(prefix), b""
        if group and (time is not None or source):
            remember(self._groups, group, (time, source), FRAGMENT_LINES)
        return self._groups.get(group, (time, source))

    def _stamp(self, text: bytes) -> float | None:
        """A logger's time. A local clock that has gone back is in the hour that autumn repeats."""
        time = stamp(text, self._zone)
        if self._zone and time and self._last_stamp and time < self._last_stamp - 1200:
            return stamp(text, self._zone, 1)
        return time

    def _other_line(self, prefix: bytes, body: bytes, checksum: bytes, actual: int) -> None:
        if not body:
            if prefix.strip() and not prefix.rstrip().endswith(b"\\"):
                self.dropped["not NMEA"] += 1
            return
        self._announced = None
        if not checksum:
            self.dropped["cut line"] += 1
        elif int(checksum, 16) != actual:
            self.dropped["bad checksum"] += 1
        elif body.startswith(b"PGHP,1,"):
            self._announced = gatehouse_time(body)
        else:
            self.dropped["damaged message" if body[2:5] in (b"VDM", b"VDO") else "other sentence"] += 1

    def _fragment(
        self,
        key: tuple[bytes, ...],
        count: bytes,
        number: int,
        payload: bytes,
        time: float | None,
        now: float | None,
    ) -> None:
        held = self._fragments.pop(key, None)
        fits = held and (held.count, len(held.payloads) + 1) == (count, number)
        if held and not (fits and self._line - held.line <= FRAGMENT_LINES):
            self.dropped["orphaned fragment"] += len(held.payloads)
            held = None
        if held is None and number != 1:
            self.dropped["orphaned fragment"] += 1
            return
        held = held or _Fragments(self._line, time, count, [])
        held.payloads.append(payload)
        if number < int(count):
            self._fragments[key] = held
        else:
            self._message(b"".join(held.payloads), held.time or time or now)

    def _expire(self, before: int) -> None:
        for key in [key for key, held in self._fragments.items() if held.line < before]:
            self.dropped["orphaned fragment"] += len(self._fragments.pop(key).payloads)

    def _message(self, payload: bytes, time: float | None) -> None:
        kind = payload[0] if payload else None
        if kind in ais.STATIC_KINDS:
            self._note_vessel(payload)
        if kind not in ais.POSITION_LENGTHS:
            if kind in ais.STATION_KINDS:
                self.dropped["base station or aid to navigation"] += 1
            elif kind not in ais.STATIC_KINDS:
                self.dropped["other AIS message" if payload else "damaged message"] += 1
        elif len(payload) < ais.POSITION_LENGTHS[kind]:
            self.dropped["damaged message"] += 1
        elif time is not None:
            self._payloads.append(payload)
            self._times.append(time)
        else:
            self._undated.append(payload)
            if len(self._undated) > STAMP_POSITIONS:
                self._give_up_undated()

    def _note_vessel(self, payload: bytes) -> None:
        if (vessel := ais.decode_static(payload[:71])) is None:
            self.dropped["damaged message"] += payload[0] not in ais.POSITION_LENGTHS
            return
        mmsi, name, code = vessel
        if name is not None:
            remember(self._names, mmsi, name)
        if code is not None:
            remember(self._types, mmsi, code)

    def _date_undated(self, next_stamp: float) -> None:
        if self._last_stamp is not None and abs(next_stamp - self._last_stamp) <= STAMP_SECONDS:
            self.repaired["time taken from the lines around"] += len(self._undated)
            self._payloads += self._undated
            self._times += [self._last_stamp] * len(self._undated)
            self._undated = []
        self._give_up_undated()

    def _give_up_undated(self) -> None:
        if self._undated:
            self.dropped["no time"] += len(self._undated)
        self._undated, self._last_stamp = [], None

    def _points(self) -> pl.DataFrame:
        values = np.vstack([self._times, ais.decode_positions(self._payloads)])
        self._payloads, self._times = [], []
        placed = (np.abs(values[2]) <= 180) & (np.abs(values[3]) <= 90)
        known = placed & (values[1] != 0)
        time, mmsi, lon, lat, alt, speed, course, heading = values[:, known]
        self.dropped += _counts({"no position": ~placed, "no identity": placed & ~known})
        self.repaired += _counts(
            {"speed not available": np.isnan(speed), "course not available": np.isnan(course)}
        )
        numbers = mmsi.astype(np.int64).tolist()
        bow = pl.Series(heading, nan_to_null=True).cast(pl.Int16)
        names, types = list(map(self._names.get, numbers)), list(map(self._types.get, numbers))
        return self._frame([list(map(str, numbers)), time, lon, lat, alt, speed, course, bow, names, types])


def _counts(flags: dict[str, np.ndarray]) -> Counter[str]:
    return Counter({cause: int(np.count_nonzero(holds)) for cause, holds in flags.items()})


def _checksums(bodies: list[bytes]) -> list[int]:
    """The exclusive or of the bytes of each."""
    running = np.bitwise_xor.accumulate(np.frombuffer(b"\0" + b"".join(bodies), np.uint8))
    at_ends = running[np.cumsum([0, *map(len, bodies)])]
    return (at_ends[1:] ^ at_ends[:-1]).tolist()
