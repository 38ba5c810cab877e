"""Tracks cut by a grid over their area, and by the hour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.motion import with_motion

GRID = 5
PERIOD = 3600.0
FEWEST_POINTS = 3


class Segments(NamedTuple):
    tracks: Tracks
    """A track for each segment, named `id/1`, `id/2`..."""
    sources: np.ndarray
    """The index of the track that each was cut from."""
    cells: np.ndarray
    """Counted row by row from the south-west corner."""
    bounds: tuple[float, float, float, float]
    """West, south, east and north of the grid. Across the antimeridian, east is above 180."""


def cut_segments(tracks: Tracks) -> Segments:
    """Cut wherever a track enters another cell or hour. Pieces of fewer than three points are left out."""
    west, south, east, north = tracks.bounds
    east += 360.0 * (east < west)
    across = (tracks.x - west) % 360.0 if tracks.geographic else tracks.x - west
    cells = GRID * _band(tracks.y - south, north - south) + _band(across, east - west)
    owners, hours = tracks.owners, tracks.time // PERIOD
    firsts = np.flatnonzero(
        np.r_[True, (np.diff(owners) != 0) | (np.diff(cells) != 0) | (np.diff(hours) != 0)]
    )
    lengths = np.diff(firsts, append=tracks.n_points)
    kept = lengths >= FEWEST_POINTS
    sources = owners[firsts[kept]]
    numbers = np.arange(len(sources)) - np.searchsorted(sources, sources) + 1
    ids = np.array(
        [f"{name}/{number}" for name, number in zip(tracks.ids[sources], numbers, strict=True)], object
    )
    moving = with_motion(replace(tracks, extra=None))
    pieces = moving.take(np.flatnonzero(np.repeat(kept, lengths)), offsets_of(lengths[kept]), ids)
    return Segments(pieces, sources, cells[firsts[kept]], (west, south, east, north))


def _band(along: np.ndarray, span: float) -> np.ndarray:
    return np.minimum(GRID * along / (span or 1.0), GRID - 1).astype(np.int64)
