"""A tracker's output made fit for use: broken tracks joined, short ones dropped, noise removed."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.activity.columns import sorts_of
from wakeline.activity.grouping.samples import intervals_of
from wakeline.activity.video.joining import candidates, chains, ends_of, join, objects_of, usual_interval
from wakeline.activity.video.untangling import untangle
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks, check_tracks, offsets_of
from wakeline.tracks.resampling import interpolate

METHODS = ("auto", "paper", "none")
#: A track of fewer points is noise.
FEWEST_POINTS = 5
#: Gaps of up to so many seconds are filled, with at most so many points.
LONGEST_FILL, MOST_FILLED = 5.0, 1_000
#: Each point is averaged with so many on either side, as far as they are within so many seconds.
SMOOTHING, SMOOTHING_SECONDS = 2, 0.3
#: The paper keeps every third point, drops tracks that end within 10 pixels of their start, and joins ends
#: that are less than 7 apart.
THINNING, LEAST_MOVE, JOINING_DISTANCE = 3, 10.0, 7.0


def check_method(method: str) -> None:
    if method not in METHODS:
        raise WakelineError(f"There is no repair method {method!r}. Choose from: {', '.join(METHODS)}.")


def repair_tracks(tracks: Tracks, method: str = "auto") -> Tracks:
    """Join broken tracks, untangle swapped ones, drop short ones, fill gaps and smooth.

    `method="paper"` takes the steps of Guo, Qin, Du, Luo and Wang, with their thresholds in pixels.
    """
    check_tracks(tracks, "Repair", geographic=False)
    check_method(method)
    if method == "none" or not len(tracks):
        return tracks
    if method == "paper":
        return _as_published(tracks)
    joined = untangle(*_filled(join(tracks, objects_of(tracks))))
    kept = _keeping(joined, (joined.lengths >= FEWEST_POINTS)[joined.owners], "in a short track")
    return _smoothed(_filled(kept)[0]) if len(kept) else kept


def _keeping(tracks: Tracks, mask: np.ndarray, cause: str) -> Tracks:
    return tracks.keep_points(mask).counting({cause: int((~mask).sum())})


def _as_published(tracks: Tracks) -> Tracks:
    places = np.arange(tracks.n_points) - tracks.offsets[tracks.owners]
    interval = usual_interval(tracks)
    tracks = _keeping(tracks, places % THINNING == 0, "thinned out")
    moves = np.linalg.norm(
        tracks.space()[tracks.offsets[1:] - 1] - tracks.space()[tracks.offsets[:-1]], axis=1
    )
    tracks = _keeping(tracks, (moves > LEAST_MOVE)[tracks.owners], "in a short track")
    if len(tracks) < 2:
        return tracks
    tails, heads = ends_of(tracks, last=True, points=3), ends_of(tracks, last=False, points=3)
    pairs = candidates(tails, heads, sorts_of(tracks), JOINING_DISTANCE * THINNING * interval)
    tails, heads = tails.of(pairs[:, 0]), heads.of(pairs[:, 1])
    half = (heads.time - tails.time)[:, None] / 2
    misses = np.linalg.norm(tails.place + half * (tails.velocity + heads.velocity) - heads.place, axis=1)
    close = misses < JOINING_DISTANCE
    return join(tracks, chains(pairs[close], misses[close] / JOINING_DISTANCE, len(tracks)))


def _filled(tracks: Tracks) -> tuple[Tracks, np.ndarray]:
    """Points at a track's usual interval where it has none, with a null `score`; and which were there."""
    intervals, usual = intervals_of(tracks)
    steps = np.where(intervals <= LONGEST_FILL, intervals, 0.0) / usual[tracks.owners]
    counts = np.clip(np.nan_to_num(steps).round(), 1, MOST_FILLED).astype(np.int64)
    firsts = offsets_of(counts)
    rows = np.repeat(np.arange(tracks.n_points), counts)
    shares = (np.arange(len(rows)) - firsts[rows]) / counts[rows]
    filled = interpolate(tracks, rows, shares, firsts[tracks.offsets])
    if filled.extra is None:
        return filled, shares == 0
    measured = pl.when(pl.Series(shares == 0))
    numeric = filled.extra.select(pl.selectors.numeric()).columns
    changes = [measured.then(pl.col(name)).cast(pl.Float64).interpolate() for name in "wh" if name in numeric]
    changes += [measured.then(pl.col("score"))] if "score" in numeric else []
    changes += (
        [measured.then(pl.col("frame")).interpolate().round().cast(pl.Int64)] if "frame" in numeric else []
    )
    return replace(filled, extra=filled.extra.with_columns(changes)), shares == 0


def _smoothed(tracks: Tracks) -> Tracks:
    """Moving averages that narrow towards each end and each gap, so that steady motion is left as it is."""
    intervals, usual = intervals_of(tracks)
    lasts = np.flatnonzero(~(np.abs(intervals / usual[tracks.owners] - 1) < 0.25))
    rows = np.arange(tracks.n_points)
    run = np.searchsorted(lasts, rows)
    reach = np.minimum(np.minimum(rows - np.r_[0, lasts + 1][run], lasts[run] - rows), SMOOTHING)
    reach = np.fmin(reach, SMOOTHING_SECONDS // usual[tracks.owners])

    def averaged(values: np.ndarray) -> np.ndarray:
        shifts = range(-SMOOTHING, SMOOTHING + 1)
        return sum(np.where(abs(s) <= reach, np.roll(values, s), 0.0) for s in shifts) / (2 * reach + 1)

    extra = tracks.extra
    if extra is not None:
        sides = extra.select(pl.selectors.by_name("w", "h", require_all=False) & pl.selectors.numeric())
        extra = extra.with_columns(pl.Series(side.name, averaged(side.to_numpy())) for side in sides)
    return replace(tracks, x=averaged(tracks.x), y=averaged(tracks.y), extra=extra)
