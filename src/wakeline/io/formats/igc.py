"""IGC, the flight logs of gliders."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.options import ReadOptions
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table

_FIX = (
    r"^B(?<hour>[0-2][0-9])(?<minute>[0-5][0-9])(?<second>[0-5][0-9])"
    r"(?<lat>[0-9]{2})(?<lat_minutes>[0-9]{5})(?<lat_side>[NS])"
    r"(?<lon>[0-9]{3})(?<lon_minutes>[0-9]{5})(?<lon_side>[EW])"
    r"(?<validity>[AV])(?<pressure>[-0-9][0-9]{4})(?<gnss>[-0-9][0-9]{4})"
)
_DAY = 86_400


def read_igc(source: Source, options: ReadOptions) -> Iterator[Table]:
    text = source.whole().decode("ascii", "replace")
    lines = pl.Series([line for line in text.splitlines() if line.startswith("B")], dtype=pl.String)
    fixes = lines.str.extract_groups(_FIX).struct.unnest().drop_nulls()
    fixes = fixes.with_columns(pl.exclude("lat_side", "lon_side", "validity").cast(pl.Int64))
    clock = pl.col("hour") * 3600 + pl.col("minute") * 60 + pl.col("second")
    midnights = (clock.diff() < -_DAY // 2).fill_null(False).cum_sum()
    unplaced = (pl.col("validity") == "V") & (_degrees("lon") == 0) & (_degrees("lat") == 0)
    gnss = pl.when(pl.col("validity") == "A").then("gnss")
    glider = re.search(r"(?m)^H.GID[^:\n]*:(.*)$", text)
    rows = fixes.with_columns(track_id=pl.lit(source.track_name(glider[1] if glider else None))).select(
        "track_id",
        time=_date(text) + clock + midnights.cast(pl.Int64) * _DAY,
        lon=pl.when(~unplaced).then(_degrees("lon")),
        lat=_degrees("lat"),
        alt=gnss if (fixes["gnss"] != 0).any() else "pressure",
        pressure_alt="pressure",
    )
    yield Table(rows, "IGC", +Counter({"damaged line": len(lines) - fixes.height}))


def _degrees(axis: str) -> pl.Expr:
    size = pl.col(axis) + pl.col(f"{axis}_minutes") / 60_000
    return pl.when(pl.col(f"{axis}_side").is_in(["S", "W"])).then(-size).otherwise(size)


def _date(text: str) -> float:
    found = re.search(r"(?m)^H.DTE(?:DATE)?:? ?([0-9]{6})", text)
    try:
        return datetime.strptime(found[1] if found else "", "%d%m%y").replace(tzinfo=UTC).timestamp()
    except ValueError as error:
        raise WakelineError("its times have no date. Add a line HFDTEddmmyy to its header.") from error
