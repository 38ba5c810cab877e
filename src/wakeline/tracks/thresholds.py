"""The rules of `prepare`, worked out from the data.

Everything follows from four measures of the moving targets: their reporting interval, their cruising speed,
the extent of their travels, and the time that it takes to cross that extent.
"""

import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.rules import Rules

SAMPLE_POINTS = 400_000
#: A step is measured to each of this many following points, since targets that share an identity interleave.
LOOKAHEAD = 3

#: On the Earth these hold however far the traffic ranges: a ferry's call is a stop in an ocean's data too.
MOST_STOP_RADIUS = 200.0
MOST_NOISE = 60.0
MOST_STOP_DURATION = 300.0
MOST_GAP = 3600.0
MOST_MIN_LENGTH = 600.0

_NOTHING_MOVES = Rules(
    jump_speed=np.inf,
    max_climb=np.inf,
    max_gap=np.inf,
    stop_radius=1,
    stop_duration=60,
    min_points=2,
    min_length=2,
)


def identity_hashes(ids: Iterable[str]) -> np.ndarray:
    """A 32-bit number for each identity that is the same in every process and version."""
    return np.array([zlib.crc32(name.encode(errors="replace")) for name in ids], np.int64)


def sample_of(tracks: Tracks) -> Tracks:
    """The identities with the lowest hashes, up to `SAMPLE_POINTS`. Partitions by hash give the same ones."""
    order = np.lexsort((tracks.ids.astype(str), identity_hashes(tracks.ids)))
    lengths = np.minimum(tracks.lengths[order], SAMPLE_POINTS // 20)
    count = np.searchsorted(np.cumsum(lengths), SAMPLE_POINTS) + 1
    order, lengths = order[:count], lengths[:count]
    offsets = offsets_of(lengths)
    rows = np.repeat(tracks.offsets[order] - offsets[:-1], lengths) + np.arange(offsets[-1])
    return replace(tracks, extra=None).take(rows, offsets, tracks.ids[order])


def derive_rules(tracks: Tracks) -> Rules:
    """The thresholds that suit these raw tracks."""
    sample = sample_of(tracks)
    if len(sample):
        changed = np.r_[True, (np.diff(sample.x) != 0) | (np.diff(sample.y) != 0)]
        sample = sample.keep_points(changed)
    space, owners = sample.space(), sample.owners
    speeds = [_speeds(space, sample.time, owners, ahead) for ahead in range(1, LOOKAHEAD + 1)]
    slowest = np.fmin.reduce(speeds)
    rows = np.flatnonzero(slowest > 0)
    if not len(rows):
        return _NOTHING_MOVES
    speed = _median_filter(slowest[rows])
    cruise = weighted_median(speed, np.minimum(speed, np.quantile(speed, 0.98)))
    moving = speed >= cruise / 4
    elapsed = sample.time[rows + 1] - sample.time[rows]
    intervals = elapsed[moving & (elapsed > 0)]
    interval, slow_interval = np.quantile(intervals, [0.5, 0.9], method="lower") if len(intervals) else (1, 1)
    travel = speed * np.minimum(elapsed, 4 * slow_interval)
    steps = np.bincount(owners[rows[moving]], minlength=len(sample))
    paths = np.bincount(owners[rows[moving]], travel[moving], len(sample))
    extent = weighted_median(np.minimum(_diagonals(space, sample.offsets), paths), np.sqrt(steps))
    crossing = extent / cruise

    def capped(value: float, most: float) -> float:
        return float(min(value, most) if tracks.geographic else value)

    plausible = _median_filter(speeds[0][speeds[0] < 10 * cruise])
    jump_speed = max(4 * cruise, 2.5 * _high(plausible))
    usual = scatter(space, sample.time, owners, most=20_000)
    noise = min(4 * usual, MOST_NOISE if tracks.geographic else extent / 20)
    stop_radius = capped(max(extent / 100, noise), MOST_STOP_RADIUS)
    climbs = _speeds(sample.alt[:, None], sample.time, owners, 1)
    return Rules(
        jump_speed=float(jump_speed),
        max_climb=float(max(jump_speed / 10, 4 * _high(_median_filter(climbs[climbs < jump_speed])))),
        max_gap=float(max(capped(crossing / 2, MOST_GAP), 10 * interval, 4 * slow_interval)),
        stop_radius=stop_radius,
        stop_duration=float(
            max(capped(crossing / 2, MOST_STOP_DURATION), 3 * interval, 8 * stop_radius / cruise)
        ),
        min_points=int(np.clip(np.median(steps[steps > 0]) // 4, 2, 5)),
        min_length=max(capped(extent / 33, MOST_MIN_LENGTH), 2 * stop_radius),
    )


def _speeds(space: np.ndarray, time: np.ndarray, owners: np.ndarray, ahead: int) -> np.ndarray:
    """The speed from each point to the one `ahead` rows on; NaN unless that is later in the same track."""
    speeds = np.full(len(time), np.nan)
    elapsed = time[ahead:] - time[:-ahead]
    steps = space[ahead:] - space[:-ahead]
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
    np.divide(
        lengths, elapsed, out=speeds[:-ahead], where=(elapsed > 0) & (owners[ahead:] == owners[:-ahead])
    )
    return speeds


def scatter(values: np.ndarray, time: np.ndarray, owners: np.ndarray, most: float = np.inf) -> float:
    """How far a point usually is from the line between its neighbours, by at `most` so many of them."""
    rows = np.flatnonzero((owners[:-2] == owners[2:]) & (time[2:] > time[:-2]))
    rows = rows[:: int(len(rows) // most) + 1]
    share = (time[rows + 1] - time[rows]) / (time[rows + 2] - time[rows])
    expected = values[rows] + share[:, None] * (values[rows + 2] - values[rows])
    misses = np.linalg.norm(values[rows + 1] - expected, axis=1)
    misses = misses[np.isfinite(misses)]
    return float(np.median(misses)) if len(misses) else 0.0


def _median_filter(values: np.ndarray) -> np.ndarray:
    """Medians of five neighbours, which the two steps of a jump do not reach."""
    if len(values) < 5:
        return np.full(len(values), np.quantile(values, 0.5, method="lower")) if len(values) else values
    return np.pad(np.sort(sliding_window_view(values, 5), axis=1)[:, 2], 2, mode="edge")


def _high(values: np.ndarray) -> float:
    return float(np.quantile(values, 0.99)) if len(values) else 0.0


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """The value at which half the weight is reached."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative, cumulative[-1] / 2)]])


def _diagonals(space: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sides = np.maximum.reduceat(space, offsets[:-1]) - np.minimum.reduceat(space, offsets[:-1])
    return np.linalg.norm(sides, axis=1)
