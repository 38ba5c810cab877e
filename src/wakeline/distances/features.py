"""What each metric sees of a track: its points as rows of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.errors import WakelineError
from wakeline.distances.sequences import Sequences
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks
from wakeline.tracks.motion import velocity, velocity_of, with_motion
from wakeline.tracks.resampling import resample

Source = Tracks | Sequences


def features(source: Source, metric: str, options: Mapping[str, Any]) -> Sequences:
    """The sequences that `metric` compares, given all of its options."""
    cosine = options.get("cost") == "cosine"
    if isinstance(source, Sequences):
        return _directions(source.columns, source.offsets) if cosine else source
    altitude = options["altitude"]
    if metric == "tmfd":
        return staged(source, options["points"], altitude)
    placed = positions(source, altitude)
    if cosine:
        return _directions(_scaled_motion(source, placed, options), source.offsets)
    if metric == "sthd":
        return _extended(placed, options["speed"] * (source.time - np.repeat(source.starts, source.lengths)))
    if metric == "velocity_hausdorff":
        return _extended(placed, *(options["horizon"] * velocity(source).T))
    return placed


def positions(source: Source, altitude: bool) -> Sequences:
    """Planar or Earth-centred positions, then the altitude if it is wanted."""
    if isinstance(source, Sequences):
        return source
    columns = tuple(_earth_centred(source.x, source.y)) if source.geographic else (source.x, source.y)
    heights = (_altitudes(source),) if altitude else ()
    return Sequences.of_columns(columns + heights, source.offsets, source.geographic)


@kernel
def _earth_centred(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Compiled, to give the same bits as `loops.few`: NumPy's sines differ on some processors."""
    columns = np.empty((3, len(lon)))
    for row in range(len(lon)):
        columns[0, row], columns[1, row], columns[2, row] = geodesy.earth_centred(lon[row], lat[row])
    return columns


def place(point: Sequence[float], source: Source, columns: int, name: str) -> tuple[float, ...]:
    """The option `name`, a point in the source's own coordinates, on the axes of `positions`."""
    geographic = isinstance(source, Tracks) and source.geographic
    if len(point) != columns - geographic:
        raise WakelineError(
            f"{name} needs {columns - geographic} coordinates for these tracks, not {len(point)}."
        )
    if geographic and abs(point[1]) > 90:
        raise WakelineError(
            f"{name} has the latitude {point[1]:g}. Give the longitude first, then the latitude."
        )
    return (*geodesy.earth_centred(point[0], point[1]), *point[2:]) if geographic else tuple(point)


def staged(tracks: Tracks, points: int, altitude: bool) -> Sequences:
    """Position, east and north velocity, and course, at so many evenly timed points of each track."""
    moving = replace(steady_motion(tracks), extra=None, alt=_altitudes(tracks) if altitude else tracks.alt)
    even = resample(moving, points=points)
    flow = velocity_of(even.x, even.y, even.speed, even.course, geographic=False)
    return _extended(positions(even, altitude), *flow.T, even.course % 360.0)


def steady_motion(tracks: Tracks) -> Tracks:
    """Tracks with a speed and course everywhere: where none can be told, the last one holds, or else 0."""
    moving = with_motion(tracks)
    speed, course = (np.nan_to_num(_held(values, tracks)) for values in (moving.speed, moving.course))
    return replace(moving, speed=speed, course=course)


def time_steps(tracks: Tracks) -> np.ndarray:
    """The seconds since the point before; a track's first point takes the step that leaves it."""
    steps = np.diff(tracks.time, prepend=np.nan)
    steps[tracks.offsets[:-1]] = np.nan
    return np.nan_to_num(_held(steps, tracks))


def _held(values: np.ndarray, tracks: Tracks) -> np.ndarray:
    """Replace each missing value by the last known one in its track, or else by the next."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    rows, owners = np.arange(len(values)), tracks.owners
    before = np.maximum.accumulate(np.where(missing, -1, rows))
    after = np.minimum.accumulate(np.where(missing, len(rows), rows)[::-1])[::-1]
    later = np.where(after < tracks.offsets[owners + 1], after, rows)
    return values[np.where(before >= tracks.offsets[owners], before, later)]


def _altitudes(tracks: Tracks) -> np.ndarray:
    if np.isfinite(tracks.alt).all():
        return tracks.alt
    heights = _held(np.where(np.isinf(tracks.alt), np.nan, tracks.alt), tracks)
    lacking = np.isnan(heights[tracks.offsets[:-1]])
    if lacking.any():
        raise WakelineError(
            f"Track {tracks.ids[lacking][0]!r} has no altitude. Leave it out, or pass altitude=False."
        )
    return heights


def _extended(placed: Sequences, *columns: np.ndarray) -> Sequences:
    added = tuple(np.ascontiguousarray(column) for column in columns)
    return Sequences.of_columns(placed.columns + added, placed.offsets, placed.spherical)


def _scaled_motion(tracks: Tracks, placed: Sequences, options: Mapping[str, Any]) -> list[np.ndarray]:
    """Position, speed, course and time step without units, as in Su and Lan's lower layer."""
    moving, (reach, speed_scale, step_scale) = steady_motion(tracks), options["scales"]
    origin = place(options["origin"], tracks, len(placed.columns), "origin")
    mean_speed, mean_step = options["means"]
    return [
        *((column - centre) / reach for column, centre in zip(placed.columns, origin, strict=True)),
        (moving.speed - mean_speed) / speed_scale,
        (time_steps(tracks) - mean_step) / step_scale,
        *geodesy.east_north(1.0, moving.course),
    ]


def _directions(columns: Sequence[np.ndarray], offsets: np.ndarray) -> Sequences:
    """Rows whose squared distances are the cosine distances of the given rows.

    Unlike 1 - cos, this stays accurate at small angles. Zero rows get an axis of their own: they are at
    distance 0 from one another and 1 from all else.
    """
    size = np.sqrt(2.0 * sum(column * column for column in columns))
    divisor = np.where(size > 0, size, 1.0)
    scaled = (*(column / divisor for column in columns), np.where(size > 0, 0.0, np.sqrt(0.5)))
    return Sequences.of_columns(scaled, offsets, False)
