"""Who is working together: groups of tracks, in one scene or over a long recording."""

import math
from collections.abc import Iterator
from numbers import Integral, Real

import numpy as np
import polars as pl

from wakeline.activity.columns import members_of, texts_of
from wakeline.activity.grouping import windows
from wakeline.activity.grouping.kinds import Exclusive, kinds_of
from wakeline.activity.grouping.merging import in_order, merge
from wakeline.activity.grouping.motion import score_pairs
from wakeline.activity.grouping.samples import sample
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import ids_of, times_of

#: The default, the paper's method, and the methods that the paper compares it with.
METHODS = ("motion", "ga-lcvqe", "ga-cvqe", "ga", "lcvqe", "cvqe", "kmeans")


def find_groups(
    tracks: Tracks,
    method: str = "motion",
    *,
    spacing: float | None = None,
    exclusive: Exclusive | None = None,
    count: int | None = None,
    seed: int = 0,
) -> np.ndarray:
    """One integer a track, from 0 in order of first appearance. A track that moves alone has its own.

    A group has at most one aircraft and one vehicle of each type, going by the column `type`; `exclusive`
    replaces that rule with the caller's sets of types. `spacing` is the usual distance between companions, in
    the tracks' unit, and by default comes from the data. With a column `scene`, each is grouped by itself.

    `method="ga-lcvqe"` is the genetic algorithm of Guo, Qin, Du, Luo and Wang, which draws from `seed`.
    "lcvqe", "cvqe" and "kmeans" must be told the `count` of groups.
    """
    check_tracks(tracks, "find_groups")
    check_positive(spacing=spacing)
    if method not in METHODS:
        raise WakelineError(f"There is no grouping method {method!r}. Choose from: {', '.join(METHODS)}.")
    if (count is None) == (method in ("lcvqe", "cvqe", "kmeans")):
        raise WakelineError(
            "The methods lcvqe, cvqe and kmeans need a count; the others find it and take none."
        )
    if spacing is not None and method != "motion":
        raise WakelineError(f"The method {method!r} takes no spacing; leave it out.")
    if not isinstance(seed, Integral) or seed < 0:
        raise WakelineError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    labels = np.empty(len(tracks), np.int64)
    for members, scene in _scenes(tracks):
        kinds = kinds_of(scene, exclusive)
        if method == "motion":
            own = merge(*score_pairs(sample(scene), kinds, spacing), kinds.clique)
        else:
            from wakeline.activity.grouping.paper import group_as_published

            own = group_as_published(scene, kinds.clique, method, count, seed)
        labels[members] = members[in_order(own)]
    return in_order(labels)


def find_groups_over_time(
    tracks: Tracks,
    *,
    window: float | None = None,
    spacing: float | None = None,
    exclusive: Exclusive | None = None,
) -> pl.DataFrame:
    """The groups of a long recording, a row a group, by scene and start: group, start, end, track_ids.

    A track may be in several groups in turn, and has one of its own while it is alone. Groups are found in
    overlapping windows of `window` seconds: by default 10, or 20 reports if those take longer.
    """
    stays = group_stays(tracks, window=window, spacing=spacing, exclusive=exclusive)
    times = [times_of("start", stays.start, tracks.dated), times_of("end", stays.end, tracks.dated)]
    return (
        pl.DataFrame([pl.Series("group", stays.group), ids_of(tracks).gather(stays.track), *times])
        .group_by("group", maintain_order=True)
        .agg(pl.min("start"), pl.max("end"), track_ids=pl.col("track_id").unique(maintain_order=True))
    )


def group_stays(
    tracks: Tracks,
    *,
    window: float | None = None,
    spacing: float | None = None,
    exclusive: Exclusive | None = None,
) -> windows.Stays:
    """When each member joins and leaves the groups of `find_groups_over_time`, as arrays."""
    check_tracks(tracks, "Grouping")
    check_positive(window=window, spacing=spacing)
    parts = [windows.Stays(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))]
    groups = 0
    for members, scene in _scenes(tracks):
        stays = _stays(scene, window, spacing, exclusive)
        parts.append(stays._replace(group=groups + stays.group, track=members[stays.track]))
        groups += stays.group.max() + 1
    return windows.Stays(*map(np.concatenate, zip(*parts, strict=True)))


def _scenes(tracks: Tracks) -> Iterator[tuple[np.ndarray, Tracks]]:
    """The indices of each scene's tracks, and those tracks."""
    for members in members_of(texts_of(tracks, "scene")):
        yield members, tracks if len(members) == len(tracks) else tracks[members]


def _stays(
    tracks: Tracks, window: float | None, spacing: float | None, exclusive: Exclusive | None
) -> windows.Stays:
    samples = sample(tracks, (window or windows.SECONDS) / windows.TICKS)
    ticks = window / samples.step if window else max(windows.SECONDS / samples.step, windows.TICKS)
    if ticks < windows.FEWEST_TICKS:
        least = windows.FEWEST_TICKS * samples.step
        raise WakelineError(f"A window of {window:g} s holds too few reports. Make it {least:g} s or more.")
    pieces = windows.cut(samples, round(min(ticks / 2, samples.ticks.max() + 2)))
    kinds = kinds_of(tracks, exclusive)
    pairs, scores = score_pairs(pieces.samples, kinds.of(pieces.track), spacing)
    labels = merge(pairs, windows.by_majority(pieces, pairs, scores), kinds.clique[pieces.track])
    return windows.stays_of(pieces, windows.chain(pieces, labels, kinds.clique), tracks.starts, tracks.ends)


def check_positive(**settings: float | None) -> None:
    """Refuse a setting that is given and is not a finite number above 0."""
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
            raise WakelineError(f"{name} must be a number above 0, not {value!r}.")
