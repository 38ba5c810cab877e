"""AIS payloads. pyais decodes names and types; positions are cut from many at once by its layouts."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from pyais import decode
from pyais.exceptions import AISBaseException
from pyais.messages import MSG_CLASS

from wakeline.io.tables.names import KNOT

#: For each type of position report: units in a degree of position, in a knot and in a degree of course, and
#: the speed that means not available (ITU-R M.1371).
_SCALES = {
    **dict.fromkeys((1, 2, 3, 18, 19), (600_000, 10, 10, 1023)),
    9: (600_000, 1, 10, 1023),
    27: (600, 1, 1, 63),
}
_NO_ALTITUDE = 4095
_CHARACTERS = 24
_ARMOUR = bytes([*range(48, 88), *range(96, 120)])
_SIX_BITS = bytes.maketrans(_ARMOUR, bytes(range(64)))
#: The least number of characters in a position report, by its first character.
POSITION_LENGTHS = {_ARMOUR[kind]: 16 if kind == 27 else _CHARACTERS for kind in _SCALES}
STATIC_KINDS = frozenset(_ARMOUR[kind] for kind in (5, 19, 24))
STATION_KINDS = frozenset(_ARMOUR[kind] for kind in (4, 11, 21))


@cache
def _layout(message: Any) -> dict[str, tuple[int, int, bool]]:
    """The first bit, the width and the signedness of each field of one of pyais's message classes."""
    layout, start = {}, 0
    for field in message.fields():
        layout[field.name] = start, field.metadata["width"], field.metadata["signed"]
        start += field.metadata["width"]
    return layout


def _field(characters: np.ndarray, start: int, width: int, signed: bool) -> np.ndarray:
    first, end = start // 6, -(-(start + width) // 6)
    joined = characters[:, first:end] @ (64 ** np.arange(end - first - 1, -1, -1))
    value = (joined >> (6 * end - start - width)) & ((1 << width) - 1)
    return value - ((value >> (width - 1)) << width) if signed else value


def decode_positions(payloads: Sequence[bytes]) -> np.ndarray:
    """Rows of MMSI, lon, lat, alt, speed, course and heading, a column a payload; NaN is not available."""
    packed = b"".join([payload[:_CHARACTERS].ljust(_CHARACTERS, b"0") for payload in payloads])
    characters = np.frombuffer(packed.translate(_SIX_BITS), np.uint8).reshape(-1, _CHARACTERS)
    kinds = np.maximum(characters[:, 0], 3)  # Types 1, 2 and 3 share a layout.
    values = np.full((7, len(payloads)), np.nan)
    for kind in np.unique(kinds).tolist():
        rows = kinds == kind
        chosen, layout = characters[rows].astype(np.int64), _layout(MSG_CLASS[kind])
        mmsi, lon, lat, alt, speed, course, heading = (
            _field(chosen, *layout[name]) if name in layout else np.full(len(chosen), np.nan)
            for name in ("mmsi", "lon", "lat", "alt", "speed", "course", "heading")
        )
        per_degree, per_knot, per_course, no_speed = _SCALES[kind]
        values[:, rows] = (
            mmsi,
            np.round(lon / per_degree, 6),
            np.round(lat / per_degree, 6),
            np.where(alt == _NO_ALTITUDE, np.nan, alt),
            np.where(speed == no_speed, np.nan, speed / per_knot * KNOT),
            np.where(course >= 360 * per_course, np.nan, course / per_course),
            np.where(heading > 359, np.nan, heading),
        )
    return values


@lru_cache(4096)
def decode_static(payload: bytes) -> tuple[int, str | None, int | None] | None:
    """The MMSI, and the name and the type code where the message has them; None if it is damaged."""
    try:
        message = decode(b"!AIVDM,1,1,,A," + payload + b",0*00")
    except (AISBaseException, ValueError):
        return None
    if message.mmsi is None:
        return None
    code = 0
    if getattr(message, "ship_type", None) is not None:  # pyais folds the codes that have no name into one.
        characters = np.frombuffer(payload.ljust(80, b"0").translate(_SIX_BITS), np.uint8)
        code = int(_field(characters[None], *_layout(type(message))["ship_type"])[0])
    return message.mmsi, getattr(message, "shipname", None) or None, code or None
