"""Distances, directions and angles, on a sphere and on a plane.

Every formula is plain arithmetic on NumPy functions, so the same one serves arrays when called from Python
and scalars when called from a kernel. Angles are degrees clockwise from north (from +y on a plane).
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

EARTH_RADIUS = 6_371_008.8
KNOT = 1852 / 3600
FOOT = 0.3048

#: A float or an array of floats.
Real = Any


@register_jitable
def angle_difference(a: Real, b: Real) -> Real:
    """The turn from `b` to `a`, in [-180, 180). With `b` 0 it wraps a longitude."""
    return (a - b + 180.0) % 360.0 - 180.0


@register_jitable
def course_of(east: Real, north: Real) -> Real:
    """The direction of a vector, in [0, 360)."""
    return (np.degrees(np.arctan2(east, north)) + 360.0) % 360.0


@register_jitable
def east_north(length: Real, course: Real) -> tuple[Real, Real]:
    """The vector of this length on this course."""
    return length * np.sin(np.radians(course)), length * np.cos(np.radians(course))


def mean_course(courses: np.ndarray) -> float:
    """The circular mean of the courses that are known."""
    east, north = east_north(1.0, courses)
    return float(course_of(np.nansum(east), np.nansum(north)))


@register_jitable
def earth_centred(lon: Real, lat: Real) -> tuple[Real, Real, Real]:
    """Metres from the Earth's centre: no seam at the antimeridian or the poles."""
    across = EARTH_RADIUS * np.cos(np.radians(lat))
    return (
        across * np.cos(np.radians(lon)),
        across * np.sin(np.radians(lon)),
        EARTH_RADIUS * np.sin(np.radians(lat)),
    )


@register_jitable
def lon_lat(x: Real, y: Real, z: Real) -> tuple[Real, Real]:
    """The place above or below an Earth-centred point."""
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


@register_jitable
def arc_of_chord(chord: Real) -> Real:
    """The great-circle distance between two places a straight `chord` apart."""
    return 2.0 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2.0 * EARTH_RADIUS), 1.0))


@register_jitable
def distance(x1: Real, y1: Real, x2: Real, y2: Real, geographic: bool) -> Real:
    """Great-circle metres between (lon, lat) points, or the straight distance between (x, y) points."""
    if not geographic:
        return np.hypot(x2 - x1, y2 - y1)
    north = np.sin(np.radians(y2 - y1) / 2.0)
    east = np.sin(np.radians(x2 - x1) / 2.0)
    squared = north * north + np.cos(np.radians(y1)) * np.cos(np.radians(y2)) * east * east
    return arc_of_chord(2.0 * EARTH_RADIUS * np.sqrt(squared))


@register_jitable
def bearing(x1: Real, y1: Real, x2: Real, y2: Real, geographic: bool) -> Real:
    """The course on which to leave the first point for the second."""
    if not geographic:
        return course_of(x2 - x1, y2 - y1)
    lat1, lat2, turn = np.radians(y1), np.radians(y2), np.radians(x2 - x1)
    north = np.cos(lat1) * np.sin(lat2) - np.sin(lat1) * np.cos(lat2) * np.cos(turn)
    return course_of(np.sin(turn) * np.cos(lat2), north)


@register_jitable
def earth_centred_vector(lon: Real, lat: Real, east: Real, north: Real) -> tuple[Real, Real, Real]:
    """A horizontal vector at a place, such as a velocity, on the Earth-centred axes."""
    sin_lon, cos_lon = np.sin(np.radians(lon)), np.cos(np.radians(lon))
    inward = north * np.sin(np.radians(lat))
    return (
        -east * sin_lon - inward * cos_lon,
        east * cos_lon - inward * sin_lon,
        north * np.cos(np.radians(lat)),
    )


def destination(lon: Real, lat: Real, east: Real, north: Real) -> tuple[Real, Real]:
    """The place reached along the great circle that starts with a step of (east, north) metres."""
    angle = np.hypot(east, north) / EARTH_RADIUS
    start, step = earth_centred(lon, lat), earth_centred_vector(lon, lat, east, north)
    x, y, z = (np.cos(angle) * s + np.sinc(angle / np.pi) * d for s, d in zip(start, step, strict=True))
    return lon_lat(x, y, z)


def to_space(x: np.ndarray, y: np.ndarray, geographic: bool) -> np.ndarray:
    """Positions as rows in a Euclidean space: Earth-centred (n, 3), or planar (n, 2)."""
    return np.column_stack(earth_centred(x, y) if geographic else (x, y))


def from_space(space: np.ndarray, geographic: bool) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `to_space`, along the last axis. Further columns are ignored."""
    if geographic:
        return lon_lat(space[..., 0], space[..., 1], space[..., 2])
    return np.ascontiguousarray(space[..., 0]), np.ascontiguousarray(space[..., 1])


def longitude_span(lon: np.ndarray) -> tuple[float, float]:
    """West and east edges of the narrowest band over these longitudes; west > east across 180 degrees."""
    west, east = float(lon.min()), float(lon.max())
    if east - west <= 180:
        return west, east
    ordered = np.unique(lon)
    widest = int(np.argmax(np.diff(ordered, append=west + 360)))
    return float(ordered[(widest + 1) % len(ordered)]), float(ordered[widest])
