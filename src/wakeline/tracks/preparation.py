"""`prepare`: raw tracks in, clean voyages out."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.base.progress import stage
from wakeline.base.threads import run_blocks, track_blocks
from wakeline.tracks import records
from wakeline.tracks.collection import Tracks, check_tracks, offsets_of
from wakeline.tracks.lanes import follow
from wakeline.tracks.motion import fill_motion
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import ids_of
from wakeline.tracks.thresholds import derive_rules

#: From this many points on, each point's identity is kept as a category, in a quarter of the room.
COMPACT_POINTS = 1_000_000


def prepare(
    raw: Tracks, rules: Rules | None = None, *, threads: int | None = None, **overrides: float | None
) -> Tracks:
    """Clean raw tracks and cut them into voyages or flights.

    The thresholds come from the data, or from `rules` (such as a monitor's `rules_`), and each field of
    `Rules` can be overridden by name. The result records them, and counts every point that was dropped.
    """
    check_tracks(raw, "prepare")
    with stage("Cleaning and cutting into voyages"):
        rules = (rules or derive_rules(raw)).overridden(**overrides)
        raw = records.without_sentinels(raw)
        blocks = run_blocks(
            lambda block: _cut(raw, *block, rules), track_blocks(raw.offsets) or [(0, 0)], threads
        )
        rows, lengths, owners, numbers, spikes, lost = (
            np.concatenate(part) for part in zip(*blocks, strict=True)
        )
        del blocks
        again = raw.extra is not None and "identity" in raw.extra.columns
        ids = [records.voyage_id(raw.ids[o], n, again) for o, n in np.c_[owners, numbers].tolist()]
        voyages = raw.take(rows, offsets_of(lengths), np.array(ids, object))
        voyages.alt[spikes] = np.nan
        fill_motion(voyages, threads)
        names = ids_of(raw).cast(pl.Categorical if len(rows) >= COMPACT_POINTS else pl.String)
        extra = with_identity(voyages.extra, names.gather(np.repeat(owners.astype(np.uint32), lengths)))
    voyages = replace(voyages, extra=extra, rules=rules)
    return voyages.counting(records.count_fates(lost), {"altitude spike": int(spikes.sum())})


def with_identity(extra: pl.DataFrame | None, identities: pl.Series) -> pl.DataFrame:
    """The other columns with one more, `identity`, unless an earlier `prepare` left it there."""
    column = identities.alias("identity")
    if extra is None:
        return column.to_frame()
    return extra if "identity" in extra.columns else extra.with_columns(column)


def follow_tracks(raw: Tracks, first: int, end: int, rules: Rules) -> np.ndarray:
    """The records of the points of tracks `first` to `end`, with every fate settled."""
    points = records.point_records(raw, slice(raw.offsets[first], raw.offsets[end]))
    bounds = raw.offsets[first : end + 1] - raw.offsets[first]
    lanes, voyages = np.zeros(records.LANES, records.LANE), np.zeros(1, np.int32)
    follow(points, bounds, np.arange(records.LANES), lanes, voyages, records.rules_record(rules))
    return points


def _cut(raw: Tracks, first: int, end: int, rules: Rules) -> tuple[np.ndarray, ...]:
    """Kept rows by voyage; each voyage's length, track and number; spikes among the rows; the other fates."""
    points = follow_tracks(raw, first, end, rules)
    fates = points["fate"].copy()
    rows = np.flatnonzero(fates > 0)
    owners = np.repeat(np.arange(first, end), np.diff(raw.offsets[first : end + 1]))
    keys = owners[rows] << 32 | fates[rows]
    if (keys[1:] < keys[:-1]).any():
        order = np.argsort(keys, kind="stable")
        rows, keys = rows[order], keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return (
        rows + raw.offsets[first],
        np.diff(starts, append=len(rows)),
        keys[starts] >> 32,
        fates[rows[starts]],
        points["spike"][rows] != 0,
        fates[fates < 0].astype(np.int8),
    )
