"""Where and when targets stood still."""

import math

import numpy as np
import polars as pl

from wakeline.base.threads import run_blocks, track_blocks
from wakeline.tracks import geodesy, records
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.preparation import follow_tracks
from wakeline.tracks.tables import ids_of, position_names, times_of
from wakeline.tracks.thresholds import derive_rules


def find_stops(
    tracks: Tracks, duration: float | None = None, radius: float | None = None, *, threads: int | None = None
) -> pl.DataFrame:
    """Each time that a target stayed within `radius` metres of one point for at least `duration` seconds.

    Give it raw tracks, since `prepare` cuts the stops out. Both thresholds default to those of `prepare`, and
    a position jump does not end a stop. Columns: track_id, start, end, duration, lon, lat (or x, y), points.
    """
    check_tracks(tracks, "find_stops")
    rules = derive_rules(tracks).overridden(stop_duration=duration, stop_radius=radius, max_gap=math.inf)

    def stays(block: tuple[int, int]) -> pl.DataFrame:
        points = follow_tracks(tracks, *block, rules)
        points = points[~np.isin(points["fate"], (records.DUPLICATE, records.JUMP, records.NO_POSITION))]
        table = pl.DataFrame({name: points[name] for name in ("anchor", "time", "x", "y", "z")})
        return (
            table.group_by(pl.col("anchor").cast(pl.Int64) + int(tracks.offsets[block[0]]))
            .agg(pl.mean("x", "y", "z"), start=pl.min("time"), end=pl.max("time"), points=pl.len())
            .filter(pl.col("end") - pl.col("start") >= rules.stop_duration, pl.col("points") > 1)
        )

    stops = pl.concat(run_blocks(stays, track_blocks(tracks.offsets) or [(0, 0)], threads)).sort("anchor")
    start, end = stops["start"].to_numpy(), stops["end"].to_numpy()
    centres = geodesy.from_space(stops.select("x", "y", "z").to_numpy(), tracks.geographic)
    owners = np.searchsorted(tracks.offsets, stops["anchor"].to_numpy(), "right") - 1
    return pl.DataFrame(
        [
            ids_of(tracks).gather(owners),
            times_of("start", start, tracks.dated),
            times_of("end", end, tracks.dated),
            pl.Series("duration", end - start),
            *map(pl.Series, position_names(tracks.geographic), centres),
            stops["points"],
        ]
    )
