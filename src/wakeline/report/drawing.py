"""Tracks as a report draws them: sampled and simplified, so that the page stays small whatever the input."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from wakeline.report.maps import bulk_of, name_column, packed
from wakeline.report.page import Html, note, shown
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks
from wakeline.tracks.simplification import simplify

MOST_TRACKS = 4000
MOST_POINTS = 120_000
#: The finest detail of a drawn track, as a share of the diagonal of the area shown.
DETAIL = 1 / 6000


def sample(indices: np.ndarray) -> np.ndarray:
    """At most `MOST_TRACKS` of these indices, in order, and the same ones on every run."""
    if len(indices) <= MOST_TRACKS:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, MOST_TRACKS, replace=False))


def positions(tracks: Tracks, most: int = 200_000) -> np.ndarray:
    """Evenly spaced points of the tracks, as (n, 2)."""
    stride = tracks.n_points // most + 1
    return np.column_stack([tracks.x[::stride], tracks.y[::stride]])


def track_data(tracks: Tracks, step: float) -> list[dict[str, Any]]:
    """The id, name, times and simplified line of each track."""
    if not len(tracks):
        return []
    lines = _simplified(replace(tracks, extra=None, alt=np.full(tracks.n_points, np.nan)))
    points = np.split(np.column_stack([lines.x, lines.y]), lines.offsets[1:-1])
    column = None if tracks.extra is None else name_column(tracks.extra.columns)
    names = [None] * len(tracks) if column is None else tracks.attribute(column).cast(str).to_list()
    return [
        {"id": track_id, "name": name, "start": start, "end": end, "line": packed(line, step)}
        for track_id, name, start, end, line in zip(
            tracks.ids, names, tracks.starts, tracks.ends, points, strict=True
        )
    ]


def period(tracks: Tracks) -> str:
    """The time that the tracks cover, if they have dates."""
    if not (len(tracks) and tracks.dated):
        return ""
    start, end = (datetime.fromtimestamp(time, UTC) for time in (tracks.starts.min(), tracks.ends.max()))
    return f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"


def size_facts(tracks: Tracks, totals: Mapping[str, int]) -> dict[str, int]:
    """The numbers of tracks and points: those in `totals` where `tracks` is only a sample."""
    return {"tracks": totals.get("tracks", len(tracks)), "points": totals.get("points", tracks.n_points)}


def sample_note(drawn: int, total: int) -> Html | None:
    return note(f"The map shows {shown(drawn)} of the {shown(total)} tracks.") if drawn < total else None


def _simplified(tracks: Tracks) -> Tracks:
    west, south, east, north = bulk_of(positions(tracks), tracks.geographic)
    diagonal = np.hypot(east - west, north - south)
    tolerance = DETAIL * (np.radians(diagonal) * geodesy.EARTH_RADIUS if tracks.geographic else diagonal)
    lines = simplify(tracks, tolerance)
    while lines.n_points > MOST_POINTS:
        tolerance *= 2
        lines = simplify(lines, tolerance)
    return lines
