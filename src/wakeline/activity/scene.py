"""Objects on one grid of time steps, smoothed, in the theory's unit of length."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline.activity.recording import Recording, ranges
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks, offsets_of

MOST_SAMPLES = 50_000_000
#: Empty steps between the scenes of a recording, so that nothing is followed from one into the next.
SCENE_GAP = 1000


@dataclass(frozen=True)
class Scene:
    """Object `i` is in view from step `first[i]` to `last[i]`, at rows `step + base[i]` of the samples.

    Vectors are complex numbers, `x + yj`, and so is a box, `width + height j`.
    """

    recording: Recording
    interval: float
    origin: np.ndarray
    """For each object, the time of step 0."""
    first: np.ndarray
    last: np.ndarray
    base: np.ndarray
    place: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    box: np.ndarray
    growth: np.ndarray
    """How fast the box's width and height grow, as shares of themselves a second."""

    def steps(self, seconds: float) -> int:
        return round(seconds / self.interval)

    def time(self, objects: np.ndarray | int, steps: np.ndarray | int) -> np.ndarray:
        return self.origin[objects] + np.asarray(steps) * self.interval

    def scaled(self, scales: np.ndarray, sizes: np.ndarray) -> "Scene":
        """Lengths divided by each object's scale, with `sizes` where an object has no box."""
        lengths = self.last - self.first + 1
        scale = np.repeat(scales, lengths)
        box = np.where(np.isnan(self.box), np.repeat(sizes, lengths) * (1 + 1j), self.box / scale)
        vectors = {name: getattr(self, name) / scale for name in ("place", "velocity", "acceleration")}
        return replace(self, box=box, **vectors)

    def to_tracks(self) -> Tracks:
        """A track an object. Its times are its steps in seconds, so that scenes follow one another."""
        objects, steps = ranges(self.first, self.last)
        unknown = np.full(len(steps), np.nan)
        kinds = pl.Series("type", self.recording.types.tolist(), pl.String).gather(objects)
        return Tracks(
            np.arange(len(self.first)).astype(str).astype(object),
            offsets_of(self.last - self.first + 1),
            steps * self.interval,
            self.place.real.copy(),
            self.place.imag.copy(),
            alt=unknown,
            speed=unknown,
            course=unknown,
            extra=pl.DataFrame({"type": kinds, "w": self.box.real, "h": self.box.imag}),
        )


def sample_scene(recording: Recording, interval: float, smoothing: float) -> Scene:
    """Sample every `interval` seconds. Rates compare means over `smoothing` seconds before and after."""
    tracks = recording.tracks
    origin = _origins(recording, interval)
    spans = np.array([tracks.starts, tracks.ends]) - origin
    if (count := np.diff(spans, axis=0).sum() / interval) > MOST_SAMPLES:
        raise WakelineError(
            f"These tracks make {count:,.0f} samples, {interval:g} s apart; the limit is {MOST_SAMPLES:,}. "
            "Give a shorter stretch, or a longer interval."
        )
    first, last = np.rint(spans / interval).astype(np.int64)
    objects, steps = ranges(first, last)
    windows = _Windows(tracks, objects, origin[objects] + steps * interval, max(smoothing, recording.period))
    place, velocity, acceleration = windows.motion(tracks.x + 1j * tracks.y)
    box, growth = np.full(len(steps), complex(np.nan, np.nan)), np.zeros(len(steps), complex)
    if recording.boxes is not None:
        known = ~np.isnan(recording.boxes)
        logs = np.where(known, np.log(recording.boxes.real) + 1j * np.log(recording.boxes.imag), 0)
        logs, growth, _ = windows.motion(logs)
        box = np.where(known[tracks.offsets[objects]], np.exp(logs.real) + 1j * np.exp(logs.imag), box)
    base = offsets_of(last - first + 1)[:-1] - first
    return Scene(recording, interval, origin, first, last, base, place, velocity, acceleration, box, growth)


def _origins(recording: Recording, interval: float) -> np.ndarray:
    """The time of step 0 for each object: each scene starts on a step, after the one before has ended."""
    tracks, origin, step = recording.tracks, np.empty(len(recording.tracks)), 0
    for members in recording.by_scene():
        start, end = tracks.starts[members].min(), tracks.ends[members].max()
        origin[members] = start - step * interval
        step += SCENE_GAP * (2 + int((end - start) / interval / SCENE_GAP))
    return origin


class _Windows:
    """Exact means of a track's straight-line interpolation around each sample, cut to the track's life."""

    def __init__(self, tracks: Tracks, objects: np.ndarray, times: np.ndarray, half: float) -> None:
        # One increasing clock runs through all tracks, so that one search serves them all.
        lives = tracks.ends - tracks.starts
        zero = np.cumsum(lives + 1) - lives - 1
        self._clock = tracks.time - np.repeat(tracks.starts, tracks.lengths) + np.repeat(zero, tracks.lengths)
        self._heads = np.repeat(tracks.offsets[:-1], tracks.lengths)
        self._sample_heads = tracks.offsets[objects]
        start, end = zero[objects], (zero + lives)[objects]
        now = np.clip(times - tracks.starts[objects] + start, start, end)
        near = np.minimum(half / 2, np.minimum(now - start, end - now))
        low = np.clip(now - half, start, np.maximum(end - 2 * half, start))
        width = np.minimum(low + 2 * half, end) - low
        self._now, self._near, self._width = now, near, width
        cuts = [now - near, now + near, *(low + width * share for share in (0, 0.25, 0.5, 0.75, 1))]
        rows = [np.searchsorted(self._clock, cut, "right") - 1 for cut in cuts]
        self._cuts = list(zip(cuts, rows, strict=True))

    def motion(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The smoothed value at each sample, its rate of change, and the rate of that."""
        clock, own = self._clock, values - values[self._heads]
        areas = np.r_[0, np.cumsum(np.diff(clock) * (own[1:] + own[:-1]) / 2)]
        before, after, start, early, middle, late, end = (
            areas[rows] + (cut - clock[rows]) * (own[rows] + np.interp(cut, clock, own)) / 2
            for cut, rows in self._cuts
        )
        mean = (after - before) / (2 * np.maximum(self._near, 1e-3))
        value = np.where(self._near < 1e-3, np.interp(self._now, clock, own), mean)
        width = np.where(self._width < 1e-3, np.inf, self._width)
        rate = (end - 2 * middle + start) * (4 / width**2)
        bend = (end - start - 2 * (late - early)) * (32 / width**3)
        return value + values[self._sample_heads], rate, bend
