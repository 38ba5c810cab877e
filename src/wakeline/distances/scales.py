"""The options that are taken from the data unless they are given. None depends on where the tracks lie."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wakeline.distances.features import Source, positions, staged, steady_motion, time_steps
from wakeline.distances.sequences import Sequences
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks

Options = Mapping[str, Any]

#: A scale is at least this share of its quantity's size, so that rounding noise is never magnified.
_FLOOR = 1e-3


def altitude(sources: Sequence[Tracks], options: Options) -> bool:
    """Planar tracks are 3-D if every point has a height; geographic ones only on request."""
    return not any(tracks.geographic or np.isnan(tracks.alt).any() for tracks in sources)


def speed(sources: Sequence[Tracks], options: Options) -> float:
    """The mean speed over all points."""
    return _mean(np.concatenate([steady_motion(tracks).speed for tracks in sources]))


def horizon(sources: Sequence[Tracks], options: Options) -> float:
    """The time it takes to cover a track's typical radius at the mean speed."""
    return _track_radius(sources, options) / (speed(sources, options) or 1.0)


def radius(sources: Sequence[Source], options: Options) -> float:
    """A quarter of a track's typical radius."""
    return _track_radius(sources, options) / 4 or 1.0


def centre(sources: Sequence[Source], options: Options) -> tuple[float, ...]:
    """The mean of all points, in the sources' own coordinates."""
    source, mean = sources[0], [_mean(column) for column in _joined(_positions(sources, options))]
    if isinstance(source, Tracks) and source.geographic:
        mean[:3] = geodesy.lon_lat(*mean[:3])
    elif isinstance(source, Sequences) and source.spherical:
        mean[:3] = geodesy.earth_centred(*geodesy.lon_lat(*mean[:3]))
    return tuple(map(float, mean))


def points(sources: Sequence[Tracks], options: Options) -> int:
    """The median number of points of a track, and at least 3."""
    lengths = np.concatenate([tracks.lengths for tracks in sources])
    return max(int(np.median(lengths)), 3) if len(lengths) else 3


def tmfd_scales(sources: Sequence[Tracks], options: Options) -> tuple[float, ...]:
    """How far position, velocity and course lie, on average, from all tracks' mean at the same stage."""
    stages = _joined([staged(tracks, options["points"], options["altitude"]) for tracks in sources])
    if not stages.size:
        return 1.0, 1.0, 1.0
    stages = stages.reshape(len(stages), -1, options["points"])
    place, flow, course = stages[:-3], stages[-3:-1], np.radians(stages[-1])
    usual = geodesy.course_of(np.sin(course).sum(axis=0), np.cos(course).sum(axis=0))
    sizes = (_scatter(place.reshape(len(place), -1)), _mean(np.hypot(*flow)), 180.0)
    found = (_scatter(place), _scatter(flow), _mean(np.abs(geodesy.angle_difference(stages[-1], usual))))
    return tuple(max(scale, _FLOOR * size) or 1.0 for scale, size in zip(found, sizes, strict=True))


def cosine_means(sources: Sequence[Tracks], options: Options) -> tuple[float, ...]:
    """The mean speed and time step."""
    return tuple(_mean(values) for values in _speeds_and_steps(sources))


def cosine_scales(sources: Sequence[Tracks], options: Options) -> tuple[float, ...]:
    """How far position, speed and time step lie from their means, on average."""
    paces = [max(_scatter(values[None]), _FLOOR * _mean(values)) for values in _speeds_and_steps(sources)]
    return tuple(scale or 1.0 for scale in (_scatter(_joined(_positions(sources, options))), *paces))


def _speeds_and_steps(sources: Sequence[Tracks]) -> np.ndarray:
    return np.hstack([(steady_motion(tracks).speed, time_steps(tracks)) for tracks in sources])


def _positions(sources: Sequence[Source], options: Options) -> list[Sequences]:
    return [positions(source, options.get("altitude", False)) for source in sources]


def _joined(parts: Sequence[Sequences]) -> np.ndarray:
    return np.hstack([part.columns for part in parts])


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else 0.0


def _scatter(vectors: np.ndarray) -> float:
    """The mean distance from the mean, with coordinates along axis 0 and the sample along axis 1."""
    if not vectors.size:
        return 0.0
    shifted = vectors - vectors[:, :1]
    return _mean(np.linalg.norm(shifted - shifted.mean(axis=1, keepdims=True), axis=0))


def _track_radius(sources: Sequence[Source], options: Options) -> float:
    """The mean distance of a point from the centre of its own track."""
    distances = [np.empty(0)]
    for part in filter(len, _positions(sources, options)):
        values, starts = np.array(part.columns), part.offsets[:-1]
        values -= np.repeat(values[:, starts], part.lengths, axis=1)
        values -= np.repeat(np.add.reduceat(values, starts, axis=1) / part.lengths, part.lengths, axis=1)
        distances.append(np.linalg.norm(values, axis=0))
    return _mean(np.concatenate(distances))
