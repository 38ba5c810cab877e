"""A track's shape: a fixed number of points at even distances along its path."""

from dataclasses import replace

import numpy as np

from wakeline.base.threads import run_blocks, track_blocks
from wakeline.tracks.collection import Tracks
from wakeline.tracks.resampling import resample


def shapes_of(tracks: Tracks, points: int, threads: int | None = None) -> np.ndarray:
    """An array (tracks, points, axes) on the axes of `Tracks.space`. There must be at least one track."""
    bare = replace(tracks, extra=None)

    def shapes_in(block: tuple[int, int]) -> np.ndarray:
        even = resample(bare[slice(*block)], points=points, by="distance")
        return even.space().reshape(len(even), points, -1)

    return np.concatenate(run_blocks(shapes_in, track_blocks(tracks.offsets), threads))


def spread_over(indices: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the indices, in order, and the same ones on every run."""
    if len(indices) <= most:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, most, replace=False))


def sizes_of(shapes: np.ndarray) -> np.ndarray:
    """The length of a straight shape; for any other, that of the straight one that is as spread out."""
    return np.sqrt(12 * (shapes - shapes[:, :1]).var(axis=1).sum(axis=1))
