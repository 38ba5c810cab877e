"""Tracks on one clock, so that any two can be compared tick by tick."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.tracks.collection import Tracks, offsets_of

#: A tick is at least this share of a typical track's life; finer detail is mostly noise.
FINEST_TICK = 1 / 40
#: A silence of more than this many of a track's usual intervals, or ticks, is an absence.
LONGEST_SILENCE = 10
#: Velocities are taken over this many ticks.
STRIDE = 3


@dataclass(frozen=True)
class Samples:
    """Track `i` is rows `offsets[i]:offsets[i + 1]`, maybe none. Tick `k` is at `origin + k * step`."""

    offsets: np.ndarray
    ticks: np.ndarray
    places: np.ndarray
    """Three Euclidean coordinates and the altitude, which may be NaN; each the mean over its tick."""
    origin: float
    step: float

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def velocities(self) -> np.ndarray:
        """The horizontal move in a tick, at each row."""
        first, last = self.offsets[self.owners], self.offsets[self.owners + 1] - 1
        before = np.maximum(np.minimum(np.arange(len(first)) - STRIDE // 2, last - STRIDE), first)
        after = np.minimum(before + STRIDE, last)
        elapsed = np.maximum(self.ticks[after] - self.ticks[before], 1)
        return (self.places[after, :3] - self.places[before, :3]) / elapsed[:, None]


def sample(tracks: Tracks, longest_tick: float = np.inf) -> Samples:
    """Put tracks on a clock that is as fine as their reports, and ticks at least every `longest_tick`."""
    owners, origin = tracks.owners, float(tracks.time.min())
    intervals, usual = intervals_of(tracks)
    step = _tick_length(intervals, usual, owners, longest_tick)
    bridged = intervals <= LONGEST_SILENCE * np.fmax(usual, step)[owners]
    firsts, lasts = np.flatnonzero(np.r_[True, ~bridged[:-1]]), np.flatnonzero(~bridged)

    clock = (tracks.time - origin) / step
    begin, end = np.ceil(clock[firsts] - 1e-3), np.floor(clock[lasts] + 1e-3)
    runs = offsets_of((end - begin + 1).astype(np.int64))
    ticks = np.repeat(begin.astype(np.int64) - runs[:-1], np.diff(runs)) + np.arange(runs[-1])
    points = np.zeros((tracks.n_points, 4))
    space = tracks.space()
    points[:, : space.shape[1]], points[:, 3] = space, tracks.alt
    places = np.empty((len(ticks), 4))
    _average(clock, points, firsts, lasts, runs, ticks, places)
    return Samples(runs[np.searchsorted(firsts, tracks.offsets)], ticks, places, origin, step)


def medians(values: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The lower median of the finite values of each of `count` owners; NaN for one that has none."""
    values, owners = values[np.isfinite(values)], owners[np.isfinite(values)]
    ordered = np.append(values[np.lexsort((values, owners))], np.nan)
    counts = np.bincount(owners, minlength=count)
    return ordered[np.where(counts > 0, offsets_of(counts)[:-1] + (counts - 1) // 2, -1)]


def intervals_of(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The time from each point to the next of its track (infinite at the last), and each track's median."""
    intervals = np.diff(tracks.time, append=np.inf)
    intervals[tracks.offsets[1:] - 1] = np.inf
    return intervals, medians(intervals[intervals > 0], tracks.owners[intervals > 0], len(tracks))


def _tick_length(intervals: np.ndarray, usual: np.ndarray, owners: np.ndarray, longest: float) -> float:
    known = np.isfinite(usual)
    if not known.any():
        return 1.0
    heard = np.where(intervals <= LONGEST_SILENCE * usual[owners], intervals, 0.0)
    lives = np.bincount(owners, heard)[known]
    interval = np.median(usual[known])
    wanted = max(min(np.median(lives) * FINEST_TICK, longest), lives.sum() / (20 * len(owners)))
    return float(interval * max(round(wanted / interval), 1))


@kernel
def _average(
    clock: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    runs: np.ndarray,
    ticks: np.ndarray,
    places: np.ndarray,
) -> None:
    """Each unbroken run's place at its ticks, from the points on both sides and within half a tick."""
    for run in range(len(firsts)):
        row, last = firsts[run], lasts[run]
        for out in range(runs[run], runs[run + 1]):
            tick = ticks[out]
            while row < last and clock[row + 1] <= tick:
                row += 1
            low, high = row, min(row + 1, last)
            while low > firsts[run] and clock[low - 1] >= tick - 0.5:
                low -= 1
            while high < last and clock[high + 1] <= tick + 0.5:
                high += 1
            for axis in range(4):
                places[out, axis] = _line_at(clock, points, axis, low, high, tick)


@kernel
def _line_at(clock: np.ndarray, points: np.ndarray, axis: int, low: int, high: int, tick: int) -> float:
    """The least-squares line through rows `low` to `high`, at a tick."""
    count = high - low + 1
    times = squares = values = products = 0.0
    for row in range(low, high + 1):
        time, value = clock[row] - tick, points[row, axis] - points[low, axis]
        times += time
        squares += time * time
        values += value
        products += time * value
    spread = count * squares - times * times
    slope = (count * products - times * values) / spread if spread > 1e-12 else 0.0
    return points[low, axis] + (values - slope * times) / count
