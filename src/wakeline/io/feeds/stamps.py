"""The ways in which an NMEA line carries its time, which the AIS message itself lacks."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_TAG = re.compile(rb"[\\,]([csg]):([^,*\\]*)")
_UNIX = re.compile(rb"(?:^|[,;\s\[])([1-4]\d{9})(\.\d+|\d{3})?[,;:\s\]]*$")
_ISO = re.compile(rb"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?")


@lru_cache(256)
def tag_block(prefix: bytes) -> tuple[float | None, bytes, bytes]:
    """The time, source and group in the tag block before a sentence; or the time in a logger's prefix."""
    tags = dict(_TAG.findall(prefix))
    if not tags:
        return stamp(prefix), b"", b""
    return stamp(tags.get(b"c", b"")), tags.get(b"s", b""), tags.get(b"g", b"").rpartition(b"-")[2]


@lru_cache(256)
def stamp(text: bytes) -> float | None:
    """The Unix time, in seconds or milliseconds, with which the text ends; or else the ISO time in it."""
    if found := _UNIX.search(text):
        return float(found[1] + b"." + (found[2] or b"").lstrip(b"."))
    try:
        time = datetime.fromisoformat(found[0].decode()) if (found := _ISO.search(text)) else None
    except ValueError:
        return None
    return None if time is None else time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def gatehouse_time(sentence: bytes) -> float | None:
    """The time that a `$PGHP,1` sentence gives to the message after it."""
    try:
        year, month, day, hour, minute, second, millisecond = map(int, sentence.split(b",")[2:9])
        return datetime(year, month, day, hour, minute, second, millisecond * 1000, UTC).timestamp()
    except (ValueError, OverflowError):
        return None
