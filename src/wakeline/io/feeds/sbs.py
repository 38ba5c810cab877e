"""SBS, or BaseStation: the lines that ADS-B receivers serve on port 30003."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from math import inf, nan
from typing import Any, ClassVar

import polars as pl

from wakeline.io.feeds.base import LineDecoder, remember
from wakeline.io.tables.clock import Clock
from wakeline.io.tables.names import FOOT, KNOT

#: A velocity or an altitude goes with the positions of the next this many seconds.
FRESH_SECONDS = 30.0
_OTHER_KINDS = ("SEL", "ID", "AIR", "STA", "CLK")
_ADDRESS = re.compile(r"~?(?!0{6})[0-9a-f]{6}")


@dataclass(slots=True)
class _Aircraft:
    callsign: str | None = None
    squawk: str | None = None
    onground: bool | None = None
    alt: float = nan
    alt_time: float = -inf
    speed: float = nan
    course: float = nan
    velocity_time: float = -inf


class SbsDecoder(LineDecoder):
    """A point for each position, with the latest callsign, velocity and altitude of its address.

    Lines are dated by their own clock, which is in `time_zone` or else UTC; with `arrival_time`, by `now`.
    """

    format = "SBS"
    others: ClassVar = {"callsign": pl.String, "squawk": pl.String, "onground": pl.Boolean}

    def __init__(self, time_zone: str | None = None, arrival_time: bool = False) -> None:
        super().__init__()
        self._arrival_time = arrival_time
        self._clock = None if time_zone is None or arrival_time else Clock(zone=time_zone)
        self._aircraft: dict[str, _Aircraft] = {}

    def _decode(self, lines: bytes, now: float | None) -> pl.DataFrame:
        rows: list[tuple[Any, ...]] = []
        arrived: list[bool] = []
        for line in filter(None, lines.decode("ascii", "replace").split("\n")):
            fields = line.split(",")
            try:
                if len(fields) not in (22, 23) or fields[0].lstrip() not in ("MSG", "MLAT"):
                    if fields[0].strip() not in _OTHER_KINDS and line.strip():
                        self.dropped["damaged line"] += 1
                    continue
                own = None if self._arrival_time and now is not None else _time(fields)
                if row := self._merge(fields, now if own is None else own):
                    rows.append(row)
                    arrived.append(own is None)
            except ValueError:
                self.dropped["damaged line"] += 1
        points = self._frame(list(zip(*rows, strict=True)))
        return self._in_utc(points, arrived, self._clock) if self._clock and rows else points

    def _merge(self, fields: list[str], time: float | None) -> tuple[Any, ...] | None:
        """Note what a message says of its aircraft, and return a point if it has a position."""
        address = fields[4].strip().lower()
        aircraft = self._aircraft.get(address)
        if time is None or (aircraft is None and not _ADDRESS.fullmatch(address)):
            self.dropped["no time" if time is None else "no identity"] += 1
            return None
        aircraft = aircraft or _Aircraft()
        remember(self._aircraft, address, aircraft)
        callsign, alt, speed, course, lat, lon, _, squawk, _, _, _, ground = fields[10:22]
        if callsign:
            aircraft.callsign = callsign[:16].strip("@ ") or None
        if squawk:
            aircraft.squawk = squawk[:4].zfill(4)
        if ground:
            aircraft.onground = ground.strip() != "0"
        if alt:
            aircraft.alt, aircraft.alt_time = _within(alt.rstrip("H"), -1e4, 1e6) * FOOT, time
        if speed or course:
            aircraft.speed, aircraft.course = _within(speed, 0, 1e4) * KNOT, _within(course, 0, 360) % 360
            aircraft.velocity_time = time
        if not (lat or lon):
            return None
        if not (abs(x := float(lon)) <= 180 and abs(y := float(lat)) <= 90):
            self.dropped["no position"] += 1
            return None
        height = aircraft.alt if abs(time - aircraft.alt_time) <= FRESH_SECONDS else nan
        fresh = abs(time - aircraft.velocity_time) <= FRESH_SECONDS
        velocity = (aircraft.speed, aircraft.course) if fresh else (nan, nan)
        return address, time, x, y, height, *velocity, aircraft.callsign, aircraft.squawk, aircraft.onground

    def _in_utc(self, points: pl.DataFrame, arrived: list[bool], clock: Clock) -> pl.DataFrame:
        time = points["time"].zip_with(
            pl.Series(arrived), clock.read(points["time"].dt.replace_time_zone(None))
        )
        if time.has_nulls():
            self.dropped["no time"] += time.null_count()
        return points.with_columns(time=time).drop_nulls("time")


def _within(text: str, least: float, most: float) -> float:
    return number if text and least <= (number := float(text)) <= most else nan


def _time(fields: list[str]) -> float | None:
    """When the message was generated, or else logged, as if its clock were UTC."""
    date, clock = fields[6:8] if fields[6] else fields[8:10]
    if not date:
        return None
    minute, _, seconds = clock.rpartition(":")
    if not 0 <= (second := float(seconds)) < 61:
        raise ValueError(clock)
    return _minute(date, minute) + second


@lru_cache(64)
def _minute(date: str, minute: str) -> float:
    return (
        datetime.strptime(f"{date.replace('-', '/')} {minute}", "%Y/%m/%d %H:%M")
        .replace(tzinfo=UTC)
        .timestamp()
    )
