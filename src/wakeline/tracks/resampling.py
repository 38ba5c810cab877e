"""Tracks at a fixed interval, or with a fixed number of points."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Literal

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.errors import WakelineError
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, check_tracks, offsets_of

MOST_POINTS = 200_000_000


def resample(
    tracks: Tracks,
    every: float | None = None,
    *,
    points: int | None = None,
    by: Literal["time", "distance"] = "time",
) -> Tracks:
    """Interpolate each track `every` so many seconds (or metres, `by` distance), or at so many `points`.

    Both start at the track's first point, and `points` ends at its last. Courses turn the short way round.
    The source's other columns hold their last value.
    """
    check_tracks(tracks, "resample")
    if by not in ("time", "distance"):
        raise WakelineError(f"by must be 'time' or 'distance', not {by!r}.")
    amount, kind = (every, Real) if points is None else (points, Integral)
    if None not in (every, points) or not isinstance(amount, kind) or not float(amount) > 0:  # type: ignore[arg-type]
        raise WakelineError("Give either every, as a number above 0, or points, as a whole number above 0.")
    along = tracks.time if by == "time" else np.cumsum(tracks.steps())
    spans = along[tracks.offsets[1:] - 1] - along[tracks.offsets[:-1]]
    if points is not None:
        counts, strides = np.full(len(tracks), float(points)), spans / max(points - 1, 1)
    else:
        strides = np.full(len(tracks), every, np.float64)
        counts = np.floor(spans / strides + 1e-9) + 1
    if counts.sum() > MOST_POINTS:
        raise WakelineError(
            f"That makes {counts.sum():,.0f} points; the limit is {MOST_POINTS:,}. Ask for fewer."
        )
    offsets = offsets_of(counts.astype(np.int64))
    return interpolate(tracks, *_locate(along, tracks.offsets, strides, offsets), offsets)


def interpolate(tracks: Tracks, rows: np.ndarray, shares: np.ndarray, offsets: np.ndarray) -> Tracks:
    """Points that lie a share of the way from each row to the next."""
    following = rows + (shares > 0)

    def blend(values: np.ndarray) -> np.ndarray:
        first = values[rows]
        return first + shares * (values[following] - first)

    if tracks.geographic:
        first, second = (geodesy.earth_centred(tracks.x[at], tracks.y[at]) for at in (rows, following))
        x, y = geodesy.lon_lat(*(a + shares * (b - a) for a, b in zip(first, second, strict=True)))
    else:
        x, y = blend(tracks.x), blend(tracks.y)
    course = tracks.course[rows]
    if not np.isnan(course).all():
        course = (course + shares * geodesy.angle_difference(tracks.course[following], course)) % 360.0
    return replace(
        tracks,
        offsets=offsets,
        time=blend(tracks.time),
        x=x,
        y=y,
        alt=blend(tracks.alt),
        speed=blend(tracks.speed),
        course=course,
        extra=None if tracks.extra is None else tracks.extra[rows],
    )


@kernel
def _locate(
    along: np.ndarray, offsets: np.ndarray, strides: np.ndarray, new_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.empty(new_offsets[-1], np.int64)
    shares = np.empty(new_offsets[-1], np.float64)
    for track in range(len(strides)):
        row, last = offsets[track], offsets[track + 1] - 1
        start = along[row]
        for out in range(new_offsets[track], new_offsets[track + 1]):
            wanted = start + (out - new_offsets[track]) * strides[track]
            while row < last and along[row + 1] <= wanted and wanted > start:
                row += 1
            width = along[row + 1] - along[row] if row < last else 0.0
            rows[out] = row
            shares[out] = (wanted - along[row]) / width if width > 0 else 0.0
    return rows, shares
