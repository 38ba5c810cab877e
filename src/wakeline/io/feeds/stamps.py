"""The ways in which an NMEA line carries its time, which the AIS message itself lacks."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

_TAG = re.compile(rb"[\\,]([csg]):([^,*\\]*)")
_UNIX = re.compile(rb"(?:^|[,;\s\[])([1-4]\d{9})(\.\d+|\d{3})?[,;:\s\]]*$")
_UNIX_FIELD = re.compile(rb"(?:^|[,;])(1\d{9})(\.\d+|\d{3})?[,;]")
_ISO = re.compile(
    rb"(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d|\b20\d{6}T?\d{6}(?!\d))(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?"
)


@lru_cache(256)
def tag_block(prefix: bytes) -> tuple[float | None, bytes, bytes]:
    """The time, source and group in the tag block before a sentence."""
    tags = dict(_TAG.findall(prefix))
    return stamp(tags.get(b"c", b"")), tags.get(b"s", b""), tags.get(b"g", b"").rpartition(b"-")[2]


@lru_cache(256)
def stamp(text: bytes, zone: str | None = None, fold: int = 0) -> float | None:
    """The Unix time, in seconds or milliseconds, or the date and time among a logger's fields.

    A time that names no zone is in `zone`, and with `fold` in the second pass of autumn's repeated hour.
    """
    found = _UNIX.search(text)
    if not found and (written := _ISO.search(text)):
        iso = re.sub(r"^(\d{8})(?=\d)", r"\1T", written[0].decode().replace("/", "-"))
        try:
            time = datetime.fromisoformat(iso)
            return time.replace(
                tzinfo=time.tzinfo or (ZoneInfo(zone) if zone else UTC), fold=fold
            ).timestamp()
        except (ValueError, OverflowError):
            return None
    found = found or _UNIX_FIELD.search(text)
    return float(found[1] + b"." + (found[2] or b"").lstrip(b".")) if found else None


def gatehouse_time(sentence: bytes) -> float | None:
    """The time that a `$PGHP,1` sentence gives to the message after it."""
    try:
        year, month, day, hour, minute, second, millisecond = map(int, sentence.split(b",")[2:9])
        return datetime(year, month, day, hour, minute, second, millisecond * 1000, UTC).timestamp()
    except (ValueError, OverflowError):
        return None
