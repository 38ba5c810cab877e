"""Repeated, impossible and wild points go, and the rest become velocities at an even step.

The first two are the cleaning of "Trajectory Embedding Based on Bottleneck Neural Network", section 3.1.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.identify.windows import Paths

#: Metres a second that nothing tracked on Earth exceeds.
FASTEST = 1000.0
#: A longer silence counts as this many steps, at its mean velocity.
LONGEST_GAP = 8
#: A wild point is looked for among so many neighbours on each side.
REACH = 3


def velocities(paths: Paths, step: float, fastest: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of east, north and upward velocity, one every `step` seconds, and each window's offset.

    Upward velocity is NaN throughout a window that has fewer than two altitudes.
    """
    return _velocities(paths.points, paths.offsets, step, fastest)


@kernel
def _velocities(
    points: np.ndarray, offsets: np.ndarray, step: float, fastest: float
) -> tuple[np.ndarray, np.ndarray]:
    longest, room = 0, len(offsets)
    for window in range(len(offsets) - 1):
        count = offsets[window + 1] - offsets[window]
        longest = max(longest, count)
        seconds = points[offsets[window + 1] - 1, 0] - points[offsets[window], 0]
        room += int(min(count * LONGEST_GAP, max(seconds, 0.0) / step + 2))
    out, new_offsets = np.empty((room, 3)), np.zeros(len(offsets), np.int64)
    kept, wild, scratch = np.empty((longest, 4)), np.empty(longest, np.bool_), np.empty((2, longest))
    for window in range(len(offsets) - 1):
        n = _drop_repeats(points[offsets[window] : offsets[window + 1]], kept)
        _mark_wild(kept[:n], 1, 3, wild, scratch)
        n = _drop_marked(kept[:n], wild, fastest)
        _fill_altitude(kept[:n])
        _mark_wild(kept[:n], 3, 4, wild, scratch)
        for i in range(n):
            if wild[i]:
                kept[i, 3] = np.nan
        _fill_altitude(kept[:n])
        new_offsets[window + 1] = new_offsets[window] + _even_out(kept[:n], step, out[new_offsets[window] :])
    return out[: new_offsets[-1]], new_offsets


@kernel(inline="always")
def _apart(points: np.ndarray, a: int, b: int, low: int, high: int) -> float:
    """The distance between two points in columns `low:high`, of which there are one or two."""
    second = points[b, low + 1] - points[a, low + 1] if high - low == 2 else 0.0
    return np.sqrt((points[b, low] - points[a, low]) ** 2 + second**2)


@kernel
def _drop_repeats(points: np.ndarray, kept: np.ndarray) -> int:
    """Keep the first point of each time and of each place, and the last point of a true halt.

    A stale position differs from a halt in that the step after it has to catch up.
    """
    n, last = 0, len(points) - 1
    for i in range(last + 1):
        if n and points[i, 0] <= kept[n - 1, 0]:
            continue
        if n and points[i, 1] == kept[n - 1, 1] and points[i, 2] == kept[n - 1, 2]:
            onward = i
            while onward < min(i + 2 * LONGEST_GAP, last) and _apart(points, i, onward, 1, 3) == 0:
                onward += 1
            if onward < last and _catches_up(points, onward):
                continue
        for column in range(4):
            kept[n, column] = points[i, column]
        n += 1
    return n


@kernel(inline="always")
def _catches_up(points: np.ndarray, i: int) -> bool:
    """Whether the step to point `i` is much faster than the one that follows."""
    arriving = _apart(points, i - 1, i, 1, 3) * (points[i + 1, 0] - points[i, 0])
    return arriving > 1.5 * _apart(points, i, i + 1, 1, 3) * (points[i, 0] - points[i - 1, 0])


@kernel
def _mark_wild(points: np.ndarray, low: int, high: int, wild: np.ndarray, scratch: np.ndarray) -> None:
    """Mark the points that leave their neighbours' line by much more than the window's usual step."""
    n = len(points)
    for i in range(n):
        wild[i] = False
    if n < 5 or np.isnan(points[0, low]):
        return
    steps, sample = scratch[0], scratch[1]
    for i in range(n - 1):
        steps[i] = _apart(points, i, i + 1, low, high)
    usual = _rough_median(steps[: n - 1], sample)
    for i in range(n):
        if min(steps[max(i - 1, 0)], steps[min(i, n - 2)]) > 2.0 * usual:
            wild[i] = _strays(points, i, low, high, 2.0 * usual)


@kernel(inline="always")
def _rough_median(values: np.ndarray, sample: np.ndarray) -> float:
    """The median of at most 15 evenly spread values."""
    count = min(len(values), 15)
    for i in range(count):
        sample[i] = values[i * len(values) // count]
    for i in range(count):
        below, equal = 0, 0
        for j in range(count):
            below += sample[j] < sample[i]
            equal += sample[j] == sample[i]
        if below <= count // 2 < below + equal:
            return sample[i]
    return 0.0


@kernel
def _strays(points: np.ndarray, i: int, low: int, high: int, allowance: float) -> bool:
    """Whether point `i` is far from the line through the calmest pair of its neighbours."""
    first = min(max(i - REACH, 0), max(len(points) - 2 * REACH - 1, 0))
    end = min(first + 2 * REACH + 1, len(points))
    calmest, a, b = np.inf, first, first + 1
    for j in range(first, end):
        for k in range(j + 1, end):
            if j != i and k != i:
                effort = _apart(points, j, k, low, high) + 0.5 * allowance * (abs(i - j) + abs(i - k))
                if effort < calmest and (j < i < k or i < REACH - 1 or i > len(points) - REACH):
                    calmest, a, b = effort, j, k
    share = (points[i, 0] - points[a, 0]) / (points[b, 0] - points[a, 0])
    squared = 0.0
    for column in range(low, high):
        squared += (
            points[a, column] + share * (points[b, column] - points[a, column]) - points[i, column]
        ) ** 2
    reach = max(abs(share), abs(1.0 - share))
    return np.sqrt(squared) > allowance + reach * _apart(points, a, b, low, high)


@kernel
def _drop_marked(points: np.ndarray, wild: np.ndarray, fastest: float) -> int:
    """Close up the points that are not wild and can be reached."""
    n = 0
    for i in range(len(points)):
        if wild[i] or (n and _apart(points, n - 1, i, 1, 3) > fastest * (points[i, 0] - points[n - 1, 0])):
            continue
        for column in range(4):
            points[n, column] = points[i, column]
        n += 1
    return n


@kernel
def _fill_altitude(points: np.ndarray) -> None:
    """Interpolate missing altitudes and hold the ends; with fewer than two known, all are missing."""
    known, count = -1, 0
    for i in range(len(points)):
        if not np.isfinite(points[i, 3]):
            continue
        for j in range(known + 1, i):
            points[j, 3] = points[i, 3]
            if known >= 0:
                share = (points[i, 0] - points[j, 0]) / (points[i, 0] - points[known, 0])
                points[j, 3] += share * (points[known, 3] - points[i, 3])
        known, count = i, count + 1
    for j in range(known + 1 if count > 1 else 0, len(points)):
        points[j, 3] = points[known, 3] if count > 1 else np.nan


@kernel
def _even_out(points: np.ndarray, step: float, out: np.ndarray) -> int:
    """Write the mean velocity of each whole step, and return their number."""
    n, filled = 0, 0.0
    east = north = up = 0.0
    for i in range(1, len(points)):
        seconds = points[i, 0] - points[i - 1, 0]
        left = min(seconds / step, LONGEST_GAP)
        while left > 1e-6:
            part = min(left, 1.0 - filled)
            weight = part / seconds
            east += weight * (points[i, 1] - points[i - 1, 1])
            north += weight * (points[i, 2] - points[i - 1, 2])
            up += weight * (points[i, 3] - points[i - 1, 3])
            left, filled = left - part, filled + part
            if filled > 1.0 - 1e-6 and n < len(out):
                out[n, 0], out[n, 1], out[n, 2] = east, north, up
                n, filled = n + 1, 0.0
                east = north = up = 0.0
    return n
