"""The local and global features of "Trajectory Embedding Based on Bottleneck Neural Network", section 3.2."""

from itertools import product

import numpy as np

from wakeline.base.compiled import SAFE_FASTMATH, kernel

MEASURES = ("speed", "acceleration", "climb", "turn", "sinuosity")
STATISTICS = (
    *("mean", "deviation", "skewness", "kurtosis", "variation", "autocorrelation"),
    *("min", "max", "lower_quartile", "upper_quartile", "quartile_range", "mode"),
)
GLOBAL_NAMES = (
    *(f"{measure}_{statistic}" for measure in MEASURES for statistic in STATISTICS),
    *("heading_change_rate", "stop_rate", "speed_change_rate", "length"),
)
SEGMENT_TYPES = tuple(
    "_".join(words)
    for words in product(("slow", "fast"), ("steady", "surging"), ("level", "steep"), ("straight", "turning"))
)
LOCAL_NAMES = tuple(
    f"{segment}_{statistic}"
    for segment in SEGMENT_TYPES
    for statistic in ("length_mean", "length_deviation", "count", "share")
)
#: Degrees of turn in one step that count as a change of heading.
HEADING_CHANGE = 15.0
#: The share of the speed by which it must change in one step to count as a change.
SPEED_CHANGE = 0.25
#: The share of the usual speed below which a target is stopped.
STOPPED = 0.1
MODE_BINS = 10


@kernel(fastmath=SAFE_FASTMATH)
def measure(
    velocity: np.ndarray, firsts: np.ndarray, counts: np.ndarray, step: float, width: int
) -> np.ndarray:
    """Each window's five measures at each of its `counts` inner points, padded with infinity to `width`."""
    series = np.empty((len(firsts), len(MEASURES), width), np.float32)
    for window in range(len(firsts)):
        v, out = velocity[firsts[window] :], series[window]
        before = np.sqrt(v[0, 0] ** 2 + v[0, 1] ** 2) if counts[window] else 0.0
        for i in range(counts[window]):
            after = np.sqrt(v[i + 1, 0] ** 2 + v[i + 1, 1] ** 2)
            chord = np.sqrt((v[i, 0] + v[i + 1, 0]) ** 2 + (v[i, 1] + v[i + 1, 1]) ** 2)
            out[0, i], out[1, i], out[2, i] = after, (after - before) / step, v[i + 1, 2]
            out[3, i] = abs(turn(v[i, 0], v[i, 1], v[i + 1, 0], v[i + 1, 1])) / step
            out[4, i] = (before + after) / max(chord, 0.1 * (before + after)) if before + after > 0 else 1.0
            before = after
        for which in range(len(MEASURES)):
            for i in range(counts[window], width):
                out[which, i] = np.inf
    return series


@kernel(inline="always")
def turn(east: float, north: float, next_east: float, next_north: float) -> float:
    """The signed degrees from one velocity to the next; 0 if either is nil."""
    across, along = north * next_east - east * next_north, east * next_east + north * next_north
    return np.degrees(np.arctan2(across, along + 0.0)) if across != 0 or along != 0 else 0.0


@kernel
def global_features(
    series: np.ndarray, ordered: np.ndarray, counts: np.ndarray, step: float, usual_speed: float
) -> np.ndarray:
    """A row of `GLOBAL_NAMES` a window. `ordered` is `series` sorted along its last axis."""
    out = np.full((len(counts), len(GLOBAL_NAMES)), np.nan, np.float32)
    for window in range(len(counts)):
        n, row, values = counts[window], out[window], series[window]
        if n == 0:
            continue
        for which in range(len(MEASURES)):
            if not np.isnan(values[which, 0]):
                _moments(values[which, :n], row[which * len(STATISTICS) :])
                _ranks(ordered[window, which, :n], row[which * len(STATISTICS) + 6 :])
        turns, stops, surges = 0, 0, 0
        for i in range(n):
            turns += values[3, i] * step > HEADING_CHANGE
            stops += values[0, i] <= STOPPED * usual_speed
            surges += abs(values[1, i]) * step > SPEED_CHANGE * values[0, i]
        row[-4], row[-3], row[-2], row[-1] = turns / n, stops / n, surges / n, row[0] * n * step
    return out


@kernel(fastmath=SAFE_FASTMATH)
def _moments(values: np.ndarray, out: np.ndarray) -> None:
    n = len(values)
    mean = second = third = fourth = lagged = 0.0
    for i in range(n):
        mean += values[i]
    mean /= n
    for i in range(n):
        off = values[i] - mean
        second, third, fourth = second + off * off, third + off * off * off, fourth + (off * off) ** 2
    for i in range(n - 1):
        lagged += (values[i] - mean) * (values[i + 1] - mean)
    deviation = np.sqrt(second / n)
    out[0], out[1] = mean, deviation
    out[2] = out[3] = out[4] = out[5] = 0.0
    if deviation > 1e-6 * abs(mean) + 1e-30:
        out[2], out[3] = third / n / deviation**3, fourth / n / deviation**4 - 3.0
        out[4], out[5] = deviation / max(abs(mean), 0.01 * deviation), lagged / second


@kernel
def _ranks(ordered: np.ndarray, out: np.ndarray) -> None:
    low, high = ordered[0], ordered[-1]
    out[0], out[1], out[2], out[3] = low, high, quantile(ordered, 0.25), quantile(ordered, 0.75)
    out[4] = out[3] - out[2]
    width, start, most = (high - low) / MODE_BINS, 0, 0
    for slot in range(MODE_BINS):
        end, edge = start, low + (slot + 1) * width if slot < MODE_BINS - 1 else np.inf
        while end < len(ordered) and ordered[end] < edge:
            end += 1
        if end - start > most:
            most, out[5] = end - start, low + (slot + 0.5) * width
        start = end


@kernel(inline="always")
def quantile(ordered: np.ndarray, share: float) -> float:
    place = share * (len(ordered) - 1)
    below = int(place)
    return ordered[below] + (place - below) * (ordered[min(below + 1, len(ordered) - 1)] - ordered[below])


@kernel
def local_features(series: np.ndarray, counts: np.ndarray, step: float, limits: np.ndarray) -> np.ndarray:
    """A row of `LOCAL_NAMES` a window. A measure is high where its size exceeds its limit.

    Segment lengths are in seconds.
    """
    out = np.zeros((len(counts), len(LOCAL_NAMES)), np.float32)
    kinds, sums = np.empty(series.shape[2] + 1, np.int64), np.empty((len(SEGMENT_TYPES), 3))
    for window in range(len(counts)):
        n, values = counts[window], series[window]
        for i in range(n):
            fast, surging = values[0, i] > limits[0], abs(values[1, i]) > limits[1]
            kinds[i] = (
                8 * fast + 4 * surging + 2 * (abs(values[2, i]) > limits[2]) + (values[3, i] > limits[3])
            )
        kinds[n], run = -1, 0
        sums.fill(0.0)
        for i in range(n):
            run += 1
            ends = kinds[i + 1] != kinds[i]
            sums[kinds[i], 0] += ends
            sums[kinds[i], 1] += 1
            sums[kinds[i], 2] += ends * run * run
            run *= 1 - ends
        for kind in range(len(SEGMENT_TYPES)):
            segments, steps, squares = sums[kind, 0], sums[kind, 1], sums[kind, 2]
            if segments:
                row, mean = out[window, 4 * kind :], steps / segments
                row[0], row[1] = mean * step, np.sqrt(max(squares / segments - mean * mean, 0.0)) * step
                row[2], row[3] = segments, steps / n
    return out
