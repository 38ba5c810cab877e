"""Stretches of tracks, and their points in local metres."""

from dataclasses import dataclass

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of

FEWEST_POINTS = 5
MOST_POINTS = 4096


@dataclass(frozen=True)
class Windows:
    """Window `i` is rows `first[i]:end[i]` of track `owner[i]`."""

    owner: np.ndarray
    first: np.ndarray
    end: np.ndarray

    def __len__(self) -> int:
        return len(self.owner)

    def __getitem__(self, key: np.ndarray | slice) -> "Windows":
        return Windows(self.owner[key], self.first[key], self.end[key])

    @property
    def lengths(self) -> np.ndarray:
        return self.end - self.first


@dataclass(frozen=True)
class Paths:
    """The points of windows as rows of time, east, north and up, each window about an origin of its own."""

    points: np.ndarray
    offsets: np.ndarray


def whole(tracks: Tracks) -> Windows:
    """One window a track."""
    return Windows(np.arange(len(tracks)), tracks.offsets[:-1], tracks.offsets[1:])


def long_enough(tracks: Tracks) -> np.ndarray:
    """Which tracks have a window."""
    return (tracks.lengths >= FEWEST_POINTS) & (tracks.ends > tracks.starts)


def cut(tracks: Tracks, seconds: float) -> tuple[Windows, np.ndarray, np.ndarray]:
    """Windows that cover every track, the share of a full window that each adds, and which are closed.

    Each starts at the point where the one before it ended, and closes once it spans `seconds` and holds
    enough points. What is left at a track's end makes an open window, which reaches back to a full length.
    """
    owner, first, end, share, closed = _cut(tracks.time, tracks.offsets, seconds)
    return Windows(owner, first, end), share, closed


@kernel
def _cut(time: np.ndarray, offsets: np.ndarray, seconds: float) -> tuple[np.ndarray, ...]:
    most = len(time) // (FEWEST_POINTS - 1) + len(offsets)
    owner, first, end = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    share, closed = np.empty(most), np.empty(most, np.bool_)
    n = 0
    for track in range(len(offsets) - 1):
        start, last = offsets[track], offsets[track + 1] - 1
        for row in range(start + 1, last + 1):
            if _is_full(time, start, row, seconds):
                owner[n], first[n], end[n], share[n], closed[n] = track, start, row + 1, 1.0, True
                start, n = row, n + 1
        back = start
        while back > offsets[track] and not _is_full(time, back, last, seconds):
            back -= 1
        if time[last] > time[start] and last - back + 1 >= FEWEST_POINTS:
            owner[n], first[n], end[n], closed[n] = track, back, last + 1, False
            share[n] = (time[last] - time[start]) / max(seconds, time[last] - time[back])
            n += 1
    return owner[:n], first[:n], end[:n], share[:n], closed[:n]


@kernel(inline="always")
def _is_full(time: np.ndarray, first: int, last: int, seconds: float) -> bool:
    count = last - first + 1
    return count >= MOST_POINTS or (count >= FEWEST_POINTS and time[last] - time[first] >= seconds)


def draw(tracks: Tracks, owners: np.ndarray, seconds: np.ndarray, rng: np.random.Generator) -> Windows:
    """One window of so many `seconds` at a random place in each of these tracks, which are long enough."""
    first, end = _draw(tracks.time, tracks.offsets, owners, seconds, rng.random(len(owners)))
    return Windows(owners, first, end)


@kernel
def _draw(
    time: np.ndarray, offsets: np.ndarray, owners: np.ndarray, seconds: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts, ends = np.empty(len(owners), np.int64), np.empty(len(owners), np.int64)
    for i in range(len(owners)):
        low, high = offsets[owners[i]], offsets[owners[i] + 1] - 1
        latest = high
        while latest > low and not _is_full(time, latest, high, seconds[i]):
            latest -= 1
        first = last = low + int(places[i] * (latest - low + 1))
        while last < high and not _is_full(time, first, last, seconds[i]):
            last += 1
        firsts[i], ends[i] = first, last + 1
    return firsts, ends


def paths_of(tracks: Tracks, windows: Windows) -> Paths:
    """The windows' points. Geographic ones are projected stereographically, which keeps angles true."""
    offsets = offsets_of(windows.lengths)
    columns = tracks.time, tracks.x, tracks.y, tracks.alt
    return Paths(_localise(*columns, tracks.geographic, windows.first, offsets), offsets)


@kernel
def _localise(
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    alt: np.ndarray,
    geographic: bool,
    firsts: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    points = np.empty((offsets[-1], 4))
    radius = geodesy.EARTH_RADIUS
    for window in range(len(firsts)):
        first, count = firsts[window], offsets[window + 1] - offsets[window]
        origin = _origin(x, y, geographic, first, count)
        sin_lat, cos_lat = np.sin(np.radians(y[origin])), np.cos(np.radians(y[origin]))
        for i in range(count):
            row, out = first + i, offsets[window] + i
            east, north = x[row] - x[origin], y[row] - y[origin]
            if geographic:
                outward, east, polar = geodesy.earth_centred(east, y[row])
                stretch = 2.0 * radius / max(radius + outward * cos_lat + polar * sin_lat, 1.0)
                east, north = stretch * east, stretch * (polar * cos_lat - outward * sin_lat)
            points[out, 0], points[out, 1] = time[row] - time[first], east
            points[out, 2], points[out, 3] = north, alt[row]
    return points


@kernel(inline="always")
def _origin(x: np.ndarray, y: np.ndarray, geographic: bool, first: int, count: int) -> int:
    """The middle point, unless it lies so far from two others that it may be wild."""
    early, middle, late = first + count // 4, first + count // 2, first + 3 * count // 4
    detour = geodesy.distance(x[early], y[early], x[middle], y[middle], geographic)
    return (
        early if detour > 2 * geodesy.distance(x[early], y[early], x[late], y[late], geographic) else middle
    )
