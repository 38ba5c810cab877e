"""Who is working together: groups of tracks, in one scene or over a long recording."""

import numpy as np
import polars as pl

from wakeline.activity.grouping import windows
from wakeline.activity.grouping.constraints import Exclusive, cliques_of, types_of
from wakeline.activity.grouping.merging import in_order
from wakeline.activity.grouping.motion import group_by_motion
from wakeline.activity.grouping.samples import sample
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import ids_of, times_of


def find_groups(
    tracks: Tracks, *, spacing: float | None = None, exclusive: Exclusive | None = None
) -> np.ndarray:
    """One integer a track; a track that moves alone has its own."""
    check_tracks(tracks, "find_groups")
    return in_order(group_by_motion(sample(tracks), cliques_of(types_of(tracks), exclusive), spacing))


def group_stays(
    tracks: Tracks,
    *,
    window: float | None = None,
    spacing: float | None = None,
    exclusive: Exclusive | None = None,
) -> windows.Stays:
    """The rows of `find_groups_over_time` as arrays."""
    window = window or 10.0
    samples = sample(tracks, window / 20)
    pieces = windows.cut(samples, max(round(window / 2 / samples.step), 2))
    cliques = cliques_of(types_of(tracks), exclusive)
    labels = group_by_motion(pieces.samples, cliques[pieces.track], spacing)
    return windows.stays_of(pieces, windows.chain(pieces, labels, cliques), tracks.starts, tracks.ends)


def find_groups_over_time(
    tracks: Tracks,
    *,
    window: float | None = None,
    spacing: float | None = None,
    exclusive: Exclusive | None = None,
) -> pl.DataFrame:
    """A row for each stay of a track in a group: group, track_id, start, end."""
    stays = group_stays(tracks, window=window, spacing=spacing, exclusive=exclusive)
    times = [times_of("start", stays.start, tracks.dated), times_of("end", stays.end, tracks.dated)]
    return pl.DataFrame([pl.Series("group", stays.group), ids_of(tracks).gather(stays.track), *times])
