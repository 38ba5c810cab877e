"""Between `Tracks` and tables with Wakeline's own column names."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks, offsets_of

MEASURES = ("alt", "speed", "course")
#: Numeric times from here on (March 1973) are taken for Unix times.
FIRST_UNIX_TIME = 1e8


def position_names(geographic: bool) -> tuple[str, str]:
    return ("lon", "lat") if geographic else ("x", "y")


def seconds_of(times: pl.Series) -> np.ndarray:
    """Numbers as they are, and dates as Unix seconds; a date without a zone is UTC."""
    if times.dtype.is_temporal():
        return times.dt.epoch("us").to_numpy() / 1e6
    return floats_of(times)


def are_dates(times: pl.Series, seconds: np.ndarray) -> bool:
    """Whether `times`, which are these `seconds`, are dates. Numbers are if most of them are Unix times."""
    if times.dtype.is_temporal():
        return True
    return bool(np.count_nonzero(seconds >= FIRST_UNIX_TIME) > np.count_nonzero(seconds < FIRST_UNIX_TIME))


def floats_of(values: pl.Series) -> np.ndarray:
    """A writable float64 array, NaN where a value is null. Kernels compile once for that one type."""
    return values.cast(pl.Float64).to_numpy(writable=True)


def times_of(name: str, seconds: np.ndarray, dated: bool) -> pl.Series:
    """The inverse of `seconds_of`: UTC dates if `dated`, else the seconds themselves. NaN becomes null."""
    series = pl.Series(name, seconds, pl.Float64, nan_to_null=True)
    return (series * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC")) if dated else series


def ids_of(tracks: Tracks) -> pl.Series:
    """The `track_id` column of a table with a row a track."""
    return pl.Series("track_id", tracks.ids.tolist(), pl.String)


def points_table(tracks: Tracks) -> pl.DataFrame:
    """See `Tracks.to_polars`."""
    x, y = position_names(tracks.geographic)
    columns = [
        ids_of(tracks).gather(tracks.owners),
        times_of("time", tracks.time, tracks.dated),
        pl.Series(x, tracks.x),
        pl.Series(y, tracks.y),
        *(pl.Series(name, getattr(tracks, name), nan_to_null=True) for name in MEASURES),
    ]
    return pl.DataFrame(columns + ([] if tracks.extra is None else tracks.extra.get_columns()))


def check_points(table: Any) -> None:
    """Refuse what `from_table` cannot take."""
    schema = table.schema if isinstance(table, pl.DataFrame) else {}
    positions = position_names("lon" in schema or "lat" in schema or "x" not in schema)
    for name in ("track_id", "time", *positions):
        kind = schema.get(name)
        if kind is None or not (name == "track_id" or kind.is_numeric() or kind.is_temporal()):
            raise WakelineError(
                f"Points must be a polars frame as from Tracks.to_polars, but {name} is {kind or 'missing'}. "
                "wakeline.read(points).to_polars() converts other tables."
            )


def from_table(table: pl.DataFrame) -> Tracks:
    """The inverse of `points_table`, for rows in any order that all have an id, a time and a position.

    Tracks come in order of first appearance. Points with equal times keep the table's order.
    """
    geographic = "lon" in table.columns and "lat" in table.columns
    x, y = position_names(geographic)
    names = table["track_id"].unique(maintain_order=True).cast(pl.String)
    owners = table["track_id"].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()
    time = seconds_of(table["time"])
    order = _order(owners, time)

    def column(name: str) -> np.ndarray:
        if name not in table.columns:
            return np.full(len(time), np.nan)
        return floats_of(table[name]) if order is None else table[name].cast(pl.Float64).to_numpy()[order]

    extra = table.drop("track_id", "time", x, y, *MEASURES, strict=False)
    return Tracks(
        np.array(names.to_list(), object),
        offsets_of(np.bincount(owners, minlength=len(names))),
        time if order is None else time[order],
        x=column(x),
        y=column(y),
        alt=column("alt"),
        speed=column("speed"),
        course=column("course"),
        geographic=geographic,
        dated=are_dates(table["time"], time),
        extra=None if not extra.width else extra if order is None else extra[order],
    )


def _order(owners: np.ndarray, time: np.ndarray) -> np.ndarray | None:
    """The stable order by track and time, or None if the rows are in it already."""
    onward = time[1:] >= time[:-1]
    if ((owners[1:] > owners[:-1]) | ((owners[1:] == owners[:-1]) & onward)).all():
        return None
    keys = pl.DataFrame({"owner": owners} if onward.all() else {"owner": owners, "time": time})
    return keys.select(pl.arg_sort_by(keys.columns, maintain_order=True)).to_series().to_numpy()


def attribute(tracks: Tracks, column: str) -> pl.Series:
    """See `Tracks.attribute`. The name matches in any letter case; in a tie the first value wins."""
    known = [] if tracks.extra is None else tracks.extra.columns
    matches = [column] if column in known else [name for name in known if name.lower() == column.lower()]
    if tracks.extra is None or not matches:
        raise WakelineError(
            f"There is no column {column!r}. The other columns are: {', '.join(known) or 'none'}."
        )
    commonest = (
        pl.DataFrame({"owner": tracks.owners, "value": tracks.extra[matches[0]]})
        .drop_nulls()
        .group_by("owner", "value", maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
        .unique("owner", keep="first")
    )
    owners = pl.DataFrame({"owner": np.arange(len(tracks))})
    return owners.join(commonest, on="owner", how="left", maintain_order="left")["value"].alias(matches[0])
