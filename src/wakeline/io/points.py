"""Batches of points with Wakeline's own names and units, and the rules for which rows are kept."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from wakeline.io.options import ReadOptions
from wakeline.tracks.tables import position_names


@dataclass
class Batch:
    """Some rows of a source. Over all batches, the counts add up to those of `read`."""

    points: pl.DataFrame
    """The columns of `Tracks.to_polars`, in the source's order."""
    format: str
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    lasting: tuple[str, ...] = ()
    """Columns, such as a ship's name, whose values hold for the identity's points in earlier batches too."""


def drop_rows(points: pl.DataFrame, causes: Mapping[str, pl.Expr], dropped: Counter[str]) -> pl.DataFrame:
    """Remove the rows for which any cause holds, and count each under the first."""
    if not causes:
        return points
    flags = points.select(condition.fill_null(False).alias(cause) for cause, condition in causes.items())
    gone = pl.zeros(points.height, pl.Boolean, eager=True)
    for flag in flags:
        if count := int((flag & ~gone).sum()):
            dropped[flag.name] += count
            gone |= flag
    return points.filter(~gone) if gone.any() else points


def unusable(points: pl.DataFrame) -> dict[str, pl.Expr]:
    """The causes for which a row is no point of a track."""
    geographic = points.columns[2] == "lon"
    x, y = map(pl.col, position_names(geographic))
    placed = (
        x.is_between(-180, 360) & (x != 181) & (y.abs() <= 90)
        if geographic
        else x.is_finite() & y.is_finite()
    )
    timed = pl.col("time").is_not_null() if points["time"].dtype.is_temporal() else pl.col("time").is_finite()
    return {
        "no position": ~placed.fill_null(False),
        "no time": ~timed.fill_null(False),
        "no identity": pl.col("track_id").is_null(),
    }


def unwanted(points: pl.DataFrame, options: ReadOptions) -> dict[str, pl.Expr]:
    """The causes for which the user's filters leave a row out."""
    causes = {}
    if options.ids is not None:
        wanted = [name.lower() for name in map(str, options.ids)]
        causes["other identity"] = ~pl.col("track_id").str.to_lowercase().is_in(wanted)
    if options.start is not None or options.end is not None:
        seconds = (
            pl.col("time").dt.epoch("us") / 1e6 if points["time"].dtype.is_temporal() else pl.col("time")
        )
        causes["outside the time span"] = ~seconds.is_between(*options.span)
    if options.box is not None:
        west, south, east, north = options.box
        x, y = pl.nth(2), pl.nth(3)
        across = x.is_between(west, east) if west <= east else (x >= west) | (x <= east)
        causes["outside the box"] = ~(across & y.is_between(south, north))
    return causes
