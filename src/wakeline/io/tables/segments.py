"""Eurocontrol's SO6 tables have a row for each segment of a flight, in minutes of arc and flight levels."""

import polars as pl

from wakeline.io.tables.values import as_text, numbers

SO6_HEADER = [
    *("segment_identifier", "origin", "destination", "aircraft", "time_begin", "time_end"),
    *("altitude_begin", "altitude_end", "status", "callsign", "date_begin", "date_end"),
    *("lat_begin", "lon_begin", "lat_end", "lon_end", "flight_id", "sequence", "length", "parity"),
]
SEGMENT_COLUMNS = {name for name in SO6_HEADER if name.endswith(("_begin", "_end"))} | {"flight_id"}
_FLIGHT_COLUMNS = ("callsign", "origin", "destination", "aircraft")


def segment_ends(segments: pl.DataFrame) -> pl.DataFrame:
    """A row for each segment's beginning, and for each end at which the next row does not begin."""
    begins, ends = _points(segments, "begin"), _points(segments, "end")
    following = begins.shift(-1)
    same = pl.all_horizontal(
        ends[name].eq_missing(following[name]) for name in ("track_id", "time", "lon", "lat")
    )
    both = [begins.with_row_index("row"), ends.with_row_index("row").filter(~same)]
    return pl.concat(both).sort("row", maintain_order=True).drop("row")


def _points(segments: pl.DataFrame, end: str) -> pl.DataFrame:
    date, time = (as_text(segments[f"{part}_{end}"]).str.zfill(6) for part in ("date", "time"))
    return segments.select(
        track_id=as_text(segments["flight_id"]),
        time=(date + time).str.to_datetime("%y%m%d%H%M%S", time_zone="UTC", strict=False),
        lon=numbers(segments[f"lon_{end}"]) / 60,
        lat=numbers(segments[f"lat_{end}"]) / 60,
        alt_fl=numbers(segments[f"altitude_{end}"]),
        **{name: name for name in _FLIGHT_COLUMNS if name in segments.columns},
    )
