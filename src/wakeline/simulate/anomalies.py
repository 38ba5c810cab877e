"""The three anomalies that Ding, Huang, Xu and Wang inject into real flights, for any tracks."""

from dataclasses import replace
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.motion import with_motion

ANOMALIES = ("speed", "course", "position")


def inject_anomaly(
    tracks: Tracks, kind: str, chosen: Any = None, *, factor: float = 1.5, shift: float | None = None
) -> Tracks:
    """The same tracks in the same order, with the `chosen` ones (indices or a mask; by default all) altered.

    - `speed`: the same path, `factor` times as fast.
    - `course`: the same path, travelled from its end to its start.
    - `position`: the path moved to its right by `shift` metres; by default a tenth of its length.

    Times, positions, speeds and courses stay consistent with each other, so the anomaly survives `prepare`.
    """
    check_tracks(tracks, "inject_anomaly")
    if kind not in ANOMALIES:
        raise WakelineError(f"The anomaly must be one of {', '.join(ANOMALIES)}, not {kind!r}.")
    if not factor > 0:
        raise WakelineError(f"factor must be above 0, not {factor!r}.")
    altered = np.zeros(len(tracks), bool)
    altered[slice(None) if chosen is None else chosen] = True
    tracks, points = with_motion(tracks), altered[tracks.owners]
    if kind == "speed":
        return _faster(tracks, points, factor)
    return _reversed(tracks, points) if kind == "course" else _shifted(tracks, points, shift)


def _faster(tracks: Tracks, points: np.ndarray, factor: float) -> Tracks:
    start = tracks.starts[tracks.owners]
    return replace(
        tracks,
        time=np.where(points, start + (tracks.time - start) / factor, tracks.time),
        speed=np.where(points, tracks.speed * factor, tracks.speed),
    )


def _reversed(tracks: Tracks, points: np.ndarray) -> Tracks:
    rows, owners = np.arange(tracks.n_points), tracks.owners
    mirrored = (tracks.offsets[:-1] + tracks.offsets[1:] - 1)[owners] - rows
    turned = tracks.take(np.where(points, mirrored, rows), tracks.offsets, tracks.ids)
    return replace(
        turned,
        time=np.where(points, tracks.starts[owners] + (tracks.ends[owners] - turned.time), turned.time),
        course=np.where(points, (turned.course + 180.0) % 360.0, turned.course),
    )


def _shifted(tracks: Tracks, points: np.ndarray, shift: float | None) -> Tracks:
    first, last, owners = tracks.offsets[:-1], tracks.offsets[1:] - 1, tracks.owners
    heading = geodesy.bearing(
        tracks.x[first], tracks.y[first], tracks.x[last], tracks.y[last], tracks.geographic
    )
    reach = np.bincount(owners, tracks.steps(), len(tracks)) / 10 if shift is None else shift
    east, north = (
        (reach * np.cos(np.radians(heading)))[owners],
        (-reach * np.sin(np.radians(heading)))[owners],
    )
    if tracks.geographic:
        x, y = geodesy.destination(tracks.x, tracks.y, east, north)
    else:
        x, y = tracks.x + east, tracks.y + north
    return replace(tracks, x=np.where(points, x, tracks.x), y=np.where(points, y, tracks.y))
