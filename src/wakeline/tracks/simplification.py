"""Fewer points for the same shape.

Douglas and Peucker, "Algorithms for the reduction of the number of points required to represent a digitized
line or its caricature"; the time-aware form is the top-down time-ratio method of Meratnia and de By,
"Spatiotemporal compression techniques for moving point objects".
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.errors import check_size
from wakeline.base.threads import run_blocks, track_blocks
from wakeline.tracks.collection import Tracks, check_tracks


def simplify(
    tracks: Tracks, tolerance: float, *, time_aware: bool = False, threads: int | None = None
) -> Tracks:
    """Drop the points that lie within `tolerance` metres of the line through those that stay.

    If `time_aware`, a point must lie that close to where the target would be at its time, so changes of speed
    survive. Altitude counts wherever the point and both ends of the line have one.
    """
    check_tracks(tracks, "simplify")
    check_size("tolerance", tolerance)
    space = np.column_stack((tracks.space(), tracks.alt))
    kept = np.zeros(tracks.n_points, bool)

    def mark(block: tuple[int, int]) -> None:
        offsets = tracks.offsets[block[0] : block[1] + 1]
        _mark(space, tracks.time, offsets, float(tolerance) ** 2, bool(time_aware), kept)

    run_blocks(mark, track_blocks(tracks.offsets), threads)
    return tracks.keep_points(kept)


@kernel
def _mark(
    space: np.ndarray, time: np.ndarray, offsets: np.ndarray, limit: float, time_aware: bool, kept: np.ndarray
) -> None:
    """Set `kept` for the points that stay. The marks ahead of `first` serve as the stack of line ends."""
    for track in range(len(offsets) - 1):
        first, final = offsets[track], offsets[track + 1] - 1
        kept[first] = kept[final] = True
        while first < final:
            last = first + 1
            while not kept[last]:
                last += 1
            farthest, most = -1, limit
            for row in range(first + 1, last):
                error = _squared_error(space, time, first, row, last, time_aware)
                if error > most:
                    farthest, most = row, error
            if farthest < 0:
                first = last
            else:
                kept[farthest] = True


@kernel(inline="always")
def _squared_error(
    space: np.ndarray, time: np.ndarray, first: int, row: int, last: int, time_aware: bool
) -> float:
    axes = space.shape[1] - np.isnan(space[first, -1] + space[row, -1] + space[last, -1])
    along, whole = time[row] - time[first], time[last] - time[first]
    if not time_aware:
        along = whole = 0.0
        for axis in range(axes):
            line = space[last, axis] - space[first, axis]
            along += (space[row, axis] - space[first, axis]) * line
            whole += line * line
    share = min(max(along / whole, 0.0), 1.0) if whole > 0 else 0.0
    error = 0.0
    for axis in range(axes):
        error += (
            space[row, axis] - space[first, axis] - share * (space[last, axis] - space[first, axis])
        ) ** 2
    return error
