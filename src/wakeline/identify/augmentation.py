"""Training windows as other sensors would have seen them, so that the logger is not what is learned."""

import numpy as np

from wakeline.identify.windows import FEWEST_POINTS, Paths

#: The share of windows that stay as they were recorded.
UNTOUCHED = 0.45
HORIZONTAL, VERTICAL = (1, 2), (3,)


def disturb(paths: Paths, step: float, usual_speed: float, rng: np.random.Generator) -> Paths:
    """Vary the motion a little and the sensor a lot. Errors scale with the distance usual in one step."""
    draws = _Draws(paths.offsets, rng)
    points = paths.points.copy()
    _vary_motion(points, draws, usual_speed)
    _smooth(points, draws)
    _add_errors(points, draws, usual_speed * step)
    points[:, 0] += draws.chance(0.3) * draws.size(0.02, 0.4) * step * rng.uniform(-1, 1, len(points))
    return _lose_points(points, draws)


class _Draws:
    """Random values that are drawn once a window and repeated for its points; nil in untouched windows."""

    def __init__(self, offsets: np.ndarray, rng: np.random.Generator) -> None:
        self.offsets, self.lengths, self.rng = offsets, np.diff(offsets), rng
        self.firsts, self.lasts = offsets[:-1], offsets[1:] - 1
        self._touched = rng.random(len(self.lengths)) >= UNTOUCHED

    def each(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, self.lengths)

    def chance(self, share: float) -> np.ndarray:
        return self.each(self._touched & (self.rng.random(len(self.lengths)) < share))

    def normal(self, deviation: float) -> np.ndarray:
        return self.each(self._touched * self.rng.normal(0, deviation, len(self.lengths)))

    def size(self, low: float, high: float) -> np.ndarray:
        """Evenly spread on a logarithmic scale."""
        return self.each(self._touched * low * (high / low) ** self.rng.random(len(self.lengths)))


def _vary_motion(points: np.ndarray, draws: _Draws, usual_speed: float) -> None:
    """A somewhat larger or quicker object, in another wind."""
    steps = np.hypot(*np.diff(points[:, 1:3], axis=0, prepend=0).T)
    steps[draws.firsts] = 0
    speed = np.add.reduceat(steps, draws.firsts) / np.maximum(points[draws.lasts, 0], 1e-9)
    travel = draws.each(np.minimum(speed, usual_speed)) * points[:, 0]
    size = np.exp(draws.normal(0.18))
    for axis in HORIZONTAL:
        points[:, axis] = size * points[:, axis] + draws.normal(0.1) * travel
    points[:, 3] *= size * np.exp(draws.normal(0.1))
    points[:, 0] *= np.exp(draws.normal(0.12))


def _smooth(points: np.ndarray, draws: _Draws) -> None:
    """A receiver's own filter, which draws each point toward the line between its neighbours."""
    inner = np.ones(len(points), bool)
    inner[draws.firsts] = inner[draws.lasts] = False
    time = points[:, 0]
    for axes in (HORIZONTAL, VERTICAL) * 2:
        rows = np.flatnonzero(inner & draws.chance(0.15))
        share = (time[rows] - time[rows - 1]) / np.maximum(time[rows + 1] - time[rows - 1], 1e-9)
        for axis in axes:
            values = points[:, axis]
            line = values[rows - 1] + share * (values[rows + 1] - values[rows - 1])
            values[rows] = 0.5 * (values[rows] + line)


def _add_errors(points: np.ndarray, draws: _Draws, stride: float) -> None:
    """Noise, slow drift, rounding, wild points and the loss of altitude."""
    rng, count = draws.rng, len(points)
    wild = np.flatnonzero(draws.chance(0.2) & (rng.random(count) < 0.05))
    memory = 0.5 * 0.85 ** np.arange(16)
    for axes in (HORIZONTAL, VERTICAL):
        noise, drift = stride * draws.size(0.005, 0.08), stride * draws.size(0.005, 0.15)
        grain = stride * draws.size(0.02, 0.3) * draws.chance(0.3)
        rounded = np.flatnonzero(grain)
        for axis in axes:
            white, walk = rng.standard_normal((2, count), np.float32)
            points[:, axis] += noise * white + drift * np.convolve(walk, memory)[:count]
            points[rounded, axis] = np.round(points[rounded, axis] / grain[rounded]) * grain[rounded]
            points[wild, axis] += stride * rng.standard_normal(len(wild)) * 100 ** rng.random(len(wild))
    points[draws.chance(0.1), 3] = np.nan


def _lose_points(points: np.ndarray, draws: _Draws) -> Paths:
    """A slower sensor, and one that misses reports. A window keeps its ends and enough points between."""
    slowest = draws.each(np.maximum(draws.lengths // (FEWEST_POINTS + 1), 1))
    every = np.clip(draws.chance(0.2) * draws.size(2, 10), 1, slowest).astype(np.int64)
    missed = draws.chance(0.3) & (draws.rng.random(len(points)) < 0.15) & (slowest > every)
    kept = ((np.arange(len(points)) - draws.each(draws.firsts)) % every == 0) & ~missed
    kept[draws.firsts] = kept[draws.lasts] = True
    rows = np.flatnonzero(kept)
    return Paths(points[rows], np.searchsorted(rows, draws.offsets))
