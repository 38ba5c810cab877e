"""Speed, course and velocity, taken from the positions where a source gives none."""

from dataclasses import replace

import numpy as np

from wakeline.base.threads import run_blocks
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks

BLOCK = 50_000


def with_motion(tracks: Tracks, threads: int | None = None) -> Tracks:
    """Fill each missing speed and course from the step that led to the point.

    Only the past is used, so a live feed gets the same values; a track's first point takes the step that
    leaves it. A step that takes no time has no speed, and one that goes nowhere has no course.
    """
    if not (np.isnan(tracks.speed).any() or np.isnan(tracks.course).any()):
        return tracks
    filled = replace(tracks, speed=tracks.speed.copy(), course=tracks.course.copy())
    fill_motion(filled, threads)
    return filled


def fill_motion(tracks: Tracks, threads: int | None) -> None:
    """`with_motion` in place, for tracks whose arrays nothing else shares."""
    missing = np.isnan(tracks.speed) | np.isnan(tracks.course)
    starts = np.zeros(tracks.n_points + 1, bool)
    starts[tracks.offsets] = True

    def fill(first: int) -> None:
        rows = first + np.flatnonzero(missing[first : first + BLOCK])
        before, after = rows - ~starts[rows], rows + (starts[rows] & ~starts[rows + 1])
        ends = (tracks.x[before], tracks.y[before], tracks.x[after], tracks.y[after], tracks.geographic)
        length, duration = geodesy.distance(*ends), tracks.time[after] - tracks.time[before]
        speed = length / np.where(duration > 0, duration, np.nan)
        course = np.where(length > 0, geodesy.bearing(*ends), np.nan)
        for given, derived in ((tracks.speed, speed), (tracks.course, course)):
            given[rows] = np.where(np.isnan(given[rows]), derived, given[rows])

    run_blocks(fill, range(0, tracks.n_points, BLOCK), threads)


def velocity(tracks: Tracks) -> np.ndarray:
    """Horizontal velocities on the axes of `Tracks.space`; zero where none can be told."""
    moving = with_motion(tracks)
    return velocity_of(moving.x, moving.y, moving.speed, moving.course, moving.geographic)


def velocity_of(
    x: np.ndarray, y: np.ndarray, speed: np.ndarray, course: np.ndarray, geographic: bool
) -> np.ndarray:
    """`velocity` for loose points."""
    east, north = map(np.nan_to_num, geodesy.east_north(speed, course))
    return np.column_stack(geodesy.earth_centred_vector(x, y, east, north) if geographic else (east, north))
