"""Named features of windows and of whole tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks, track_blocks
from wakeline.identify import statistics
from wakeline.identify.augmentation import disturb
from wakeline.identify.cleaning import FASTEST, velocities
from wakeline.identify.manoeuvres import MANOEUVRE_NAMES, manoeuvre_features
from wakeline.identify.statistics import GLOBAL_NAMES, LOCAL_NAMES
from wakeline.identify.stored import check_array
from wakeline.identify.windows import Windows, cut, paths_of, whole
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, check_tracks, offsets_of
from wakeline.tracks.tables import ids_of

PLACE_NAMES = tuple(
    f"{point}_{axis}" for point in ("start", "middle", "end") for axis in ("x", "y", "z", "alt")
)
FAMILIES = {"local": LOCAL_NAMES, "global": GLOBAL_NAMES, "manoeuvre": MANOEUVRE_NAMES, "place": PLACE_NAMES}
WINDOW_STEPS = 60
BLOCK_POINTS = 30_000
#: The step and the limits are taken from at most so many tracks or windows.
SAMPLE = 1000


@dataclass(frozen=True)
class Extractor:
    """Turns windows into rows of features."""

    families: tuple[str, ...]
    step: float
    """The seconds between resampled points."""
    limits: np.ndarray
    """The speed, acceleration, climb and turn that divide low from high."""

    def __post_init__(self) -> None:
        check_families(self.families)
        check_array(self.limits, np.float64, 4)
        _check_step(self.step)

    @classmethod
    def fit(cls, tracks: Tracks, families: tuple[str, ...], step: float) -> "Extractor":
        """An extractor whose limits are the medians of these tracks."""
        windows = cut(tracks, WINDOW_STEPS * step)[0]
        paths = paths_of(tracks, windows[spread(len(windows))])
        velocity, offsets = velocities(paths, step, _fastest(tracks))
        counts = np.clip(np.diff(offsets) - 1, 0, WINDOW_STEPS)
        sizes = np.abs(statistics.measure(velocity, offsets[:-1], counts, step, WINDOW_STEPS))
        known = (sizes[:, which][np.isfinite(sizes[:, which])] for which in range(4))
        moving = (values[values > 0] for values in known)
        return cls(families, step, np.array([np.median(v) if len(v) else 0.0 for v in moving], np.float64))

    @property
    def names(self) -> list[str]:
        return [name for family in self.families for name in FAMILIES[family]]

    def of_windows(
        self, tracks: Tracks, windows: Windows, threads: int | None = None, seed: int | None = None
    ) -> np.ndarray:
        """A float32 row a window, NaN where a feature cannot be told. A `seed` disturbs the windows first."""
        out = np.empty((len(windows), len(self.names)), np.float32)

        def work(block: slice) -> None:
            rng = None if seed is None else np.random.default_rng([seed, block.start])
            out[block] = self._of_block(tracks, windows[block], rng)

        run_blocks(work, blocks_of(windows), threads)
        return out

    def _of_block(self, tracks: Tracks, windows: Windows, rng: np.random.Generator | None) -> np.ndarray:
        paths = paths_of(tracks, windows)
        if rng is not None:
            paths = disturb(paths, self.step, self.limits[0], rng)
        velocity, offsets = velocities(paths, self.step, _fastest(tracks))
        parts = self._paper_features(velocity, offsets) if {"local", "global"} & set(self.families) else {}
        if "manoeuvre" in self.families:
            parts["manoeuvre"] = manoeuvre_features(velocity, offsets, self.step)
        if "place" in self.families:
            parts["place"] = _places(tracks, windows)
        features = np.hstack([parts[family] for family in self.families])
        features[np.diff(offsets) < 2] = np.nan
        return features

    def _paper_features(self, velocity: np.ndarray, offsets: np.ndarray) -> dict[str, np.ndarray]:
        """Windows of like length share a padded array, which NumPy sorts with vector instructions."""
        counts = np.maximum(np.diff(offsets) - 1, 0)
        parts = {
            name: np.empty((len(counts), len(FAMILIES[name])), np.float32) for name in ("local", "global")
        }
        sizes = np.ceil(np.log2(counts + 1))
        for size in np.unique(sizes):
            chosen = np.flatnonzero(sizes == size)
            n = counts[chosen]
            series = statistics.measure(velocity, offsets[chosen], n, self.step, int(n.max()))
            parts["global"][chosen] = statistics.global_features(
                series, np.sort(series), n, self.step, self.limits[0]
            )
            if "local" in self.families:
                parts["local"][chosen] = statistics.local_features(series, n, self.step, self.limits)
        return parts


def track_features(
    tracks: Tracks,
    families: Sequence[str] = ("local", "global"),
    step: float | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """A row a track: `track_id` and the named features, null where one cannot be told.

    Tracks are resampled every `step` seconds, by default at their usual interval.
    """
    check_tracks(tracks, "track_features")
    check_families(families)
    extractor = Extractor.fit(tracks, tuple(families), usual_step(tracks, step))
    features = extractor.of_windows(tracks, whole(tracks), threads)
    table = pl.from_numpy(features, extractor.names, orient="row").fill_nan(None)
    return table.insert_column(0, ids_of(tracks))


def usual_step(tracks: Tracks, asked: float | None = None) -> float:
    """The step that was asked for, or else the median over tracks of their median interval."""
    if asked is not None:
        _check_step(asked)
        return float(asked)
    intervals = (
        np.diff(tracks.time[tracks.offsets[i] : tracks.offsets[i + 1]][:SAMPLE]) for i in spread(len(tracks))
    )
    medians = [np.sort(gaps[gaps > 0])[np.count_nonzero(gaps) // 2] for gaps in intervals if gaps.any()]
    return float(f"{np.median(medians):.4g}") if medians else 1.0


def _check_step(step: float) -> None:
    if not 0 < step < np.inf:
        raise WakelineError(f"step must be a number of seconds above 0, not {step!r}.")


def check_families(families: Sequence[str]) -> None:
    if not len(families) or not set(families) <= FAMILIES.keys() or len(set(families)) < len(families):
        raise WakelineError(f"features must list some of {', '.join(FAMILIES)}, each once; not {families!r}.")


def spread(count: int, most: int = SAMPLE) -> np.ndarray:
    """At most `most` indices, evenly spread below `count`."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def blocks_of(windows: Windows) -> list[slice]:
    """Runs of windows whose points fit the processor's cache."""
    return [slice(*block) for block in track_blocks(offsets_of(windows.lengths), BLOCK_POINTS)]


def _places(tracks: Tracks, windows: Windows) -> np.ndarray:
    """Where each window starts, is half way and ends: Earth-centred or planar position, and altitude."""
    rows = np.column_stack([windows.first, (windows.first + windows.end) // 2, windows.end - 1]).ravel()
    space = geodesy.to_space(tracks.x[rows], tracks.y[rows], tracks.geographic)
    places = np.full((len(rows), 4), np.nan, np.float32)
    places[:, : space.shape[1]], places[:, 3] = space, tracks.alt[rows]
    return places.reshape(len(windows), -1)


def _fastest(tracks: Tracks) -> float:
    """A plane's unit is not known, so no speed on it is impossible."""
    return FASTEST if tracks.geographic else np.inf
