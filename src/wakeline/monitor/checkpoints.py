"""Checkpoints: the places along a track at which it is compared with history.

They lie a fixed distance apart, so a verdict hardly depends on how often a target reports. Speed and course
are taken between checkpoints, from positions alone. A point that dead reckoning did not expect is held
until the next one shows whether it was wild.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.claims import compare_claims, reported_velocity
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks

#: The columns of a checkpoint. Position and direction take three each, and the speed is a logarithm.
POSITION, ALTITUDE, SPEED, DIRECTION = 0, 3, 4, 5
#: How far its altitude, its step as a whole, its course and a low speed can be trusted, from 0 to 1.
ALTITUDE_TRUST, STEP_TRUST, COURSE_TRUST, SLOW_TRUST = 8, 9, 10, 11
#: The way travelled since the last one, in typical track lengths. With 0 it only helps to name the route.
WEIGHT = 12
#: The same for the stretch that ends here, or 0. The flow of traffic is counted once a stretch.
STRETCH = 13
#: By the target's own reports: its speed, as for `SPEED`, and the angle from its direction. NaN is unknown.
CLAIMED_SPEED, CLAIMED_TURN = 14, 15
COLUMNS = 16
LEAST_STRETCH = 0.05
#: No real position or altitude is this large, and the squares of larger ones would overflow.
LARGEST = 1e12

#: A fix is time, three coordinates, altitude and the three parts of the reported velocity.
_FIX = (np.float64, (8,))
WALK = np.dtype(
    [
        *((name, *_FIX) for name in ("new", "held", "last", "anchor", "velocity")),
        ("chord_speed", np.float64),
        ("heading", np.float64, (3,)),
        ("claims", np.float64, (6,)),  # Since the anchor. See `claims`.
        ("stretch", np.float64),
        ("accepted", np.int64),
        ("holding", np.bool_),
        ("doubted", np.bool_),  # Whether a held point has been settled before.
        ("restarted", np.bool_),
        ("placed", np.bool_),
    ],
    align=True,
)


class Gait(NamedTuple):
    """How the traffic of a history moves, in metres and seconds."""

    geographic: bool
    origin: tuple[float, float, float]
    """Subtracted from positions, so that single precision is enough."""
    length: float
    """Of a typical track."""
    speed: float
    step: float
    """From one checkpoint to the next."""
    reach: float
    """A longer step is a gap, across which course and slowness say little."""
    jitter: float
    """A point this far from where it was expected may be wild."""
    altitude_jitter: float

    @property
    def crawl(self) -> float:
        """Added to speeds before taking logarithms."""
        return 0.1 * self.speed


class Points(NamedTuple):
    """New points of several tracks: those of `slots[i]` are `offsets[i]:offsets[i + 1]`, in time order."""

    slots: np.ndarray
    offsets: np.ndarray
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    alt: np.ndarray
    speed: np.ndarray
    course: np.ndarray

    @classmethod
    def of(cls, tracks: Tracks) -> Points:
        return cls(np.arange(len(tracks)), *(getattr(tracks, name) for name in cls._fields[1:]))

    def part(self, first: int, end: int) -> Points:
        """Those of the tracks `first:end`."""
        rows = slice(self.offsets[first], self.offsets[end])
        offsets = self.offsets[first : end + 1] - rows.start
        return Points(self.slots[first:end], offsets, *(column[rows] for column in self[2:]))


class Checkpoints(NamedTuple):
    """The checkpoints of several tracks, divided at `offsets`."""

    values: np.ndarray
    offsets: np.ndarray
    times: np.ndarray
    rows: np.ndarray
    """The point on whose arrival each was placed."""


def place_checkpoints(points: Points, gait: Gait, walks: np.ndarray) -> Checkpoints:
    """Take in new points. `walks` has a `WALK` record a slot, all zeros for a new track."""
    room = 2 * len(points.time)
    offsets = np.zeros(len(points.offsets), np.int64)
    out = Checkpoints(
        np.empty((room, COLUMNS), np.float32), offsets, np.empty(room), np.empty(room, np.int64)
    )
    _walk(points, gait, gait.crawl, walks, out)
    count = offsets[-1]
    return Checkpoints(out.values[:count], offsets, out.times[:count], out.rows[:count])


@kernel(_nrt=False)
def _walk(points: Points, gait: Gait, crawl: float, walks: np.ndarray, out: Checkpoints) -> None:
    count = 0
    for track in range(len(points.slots)):
        walk = walks[points.slots[track]]
        new, held, last, anchor, velocity = walk.new, walk.held, walk.last, walk.anchor, walk.velocity
        for row in range(points.offsets[track], points.offsets[track + 1]):
            x, y, z = points.x[row], points.y[row], 0.0
            speed, course = points.speed[row], points.course[row]
            new[5], new[6], new[7] = reported_velocity(x, y, speed, course, gait.geographic)
            if gait.geographic:
                x, y, z = geodesy.earth_centred(x, y)
            new[0], new[4] = points.time[row], points.alt[row]
            new[1], new[2], new[3] = x - gait.origin[0], y - gait.origin[1], z - gait.origin[2]
            if walk.holding:
                _settle(walk, gait)
            for turn in range(0 if walk.holding else 1, 2):
                fix = new if turn else held
                walk.holding = turn == 1 and (
                    walk.accepted == 1 or (walk.accepted > 1 and _is_surprising(new, last, velocity, gait))
                )
                first = walk.accepted == 0
                if walk.holding:
                    _copy(new, held)
                else:
                    _set_velocity(velocity, last, fix)
                    for axis in range(3):
                        walk.claims[axis] += last[5 + axis] * (fix[0] - last[0])
                        walk.claims[3 + axis] += fix[5 + axis] * (fix[0] - last[0])
                    _copy(fix, last)
                    walk.accepted += 1
                moved = _apart(fix, anchor)
                waited = (fix[0] - anchor[0]) * gait.speed > 4 * gait.step and not walk.holding
                if first or waited or moved >= gait.step:
                    _describe(walk, fix, moved, first or walk.holding, gait, crawl, out.values[count])
                    out.times[count], out.rows[count] = fix[0], row
                    count += 1
                    if not walk.holding:
                        _copy(fix, anchor)
                        walk.claims[:] = 0.0
        out.offsets[track + 1] = count


@kernel(_nrt=False)
def _settle(walk: np.record, gait: Gait) -> None:
    """With the next point in, drop the held one if it was wild, or else the track's first if that was."""
    new, held, last, velocity = walk.new, walk.held, walk.last, walk.velocity
    steady = walk.doubted if walk.accepted == 1 else not _is_surprising(new, last, velocity, gait)
    walk.holding, walk.doubted = not _is_wild(held, last, new, steady, gait), True
    if not walk.holding:
        walk.claims[:] = np.nan  # The next velocity may have been derived from the wild point.
    if walk.holding and walk.accepted == 1 and not walk.restarted:
        _set_velocity(velocity, held, new)
        if _is_surprising(last, held, velocity, gait):
            _copy(held, last)
            _copy(held, walk.anchor)
            walk.holding, walk.restarted = False, True


@kernel(_nrt=False)
def _describe(
    walk: np.record, fix: np.ndarray, moved: float, blank: bool, gait: Gait, crawl: float, out: np.ndarray
) -> None:
    """Write the checkpoint at `fix`. A `blank` one has only a position."""
    for column in range(COLUMNS):
        out[column] = fix[1 + column] if column < 3 else 0.0
    out[SPEED], out[CLAIMED_SPEED], out[CLAIMED_TURN] = np.log(crawl), np.nan, np.nan
    if blank:
        return
    if abs(fix[4]) < LARGEST:
        out[ALTITUDE], out[ALTITUDE_TRUST] = fix[4], 1.0
    speed, turn = moved / (fix[0] - walk.anchor[0]), 0.0
    out[SPEED] = np.log(speed + crawl)
    for axis in range(3):
        out[DIRECTION + axis] = (fix[1 + axis] - walk.anchor[1 + axis]) / max(moved, 1e-300)
        turn += (out[DIRECTION + axis] - walk.heading[axis]) ** 2 if walk.placed else 0.0
        walk.heading[axis] = out[DIRECTION + axis]
    if np.isfinite(walk.claims[0] + walk.claims[3]):
        way, out[CLAIMED_TURN] = compare_claims(walk.claims, walk.heading, moved)
        out[CLAIMED_SPEED] = np.log(way / (fix[0] - walk.anchor[0]) + crawl)
    out[STEP_TRUST] = min(1.0, moved / gait.step, gait.reach / max(moved, 1e-300)) ** 2
    # In a sharp turn the course depends on where the checkpoints happen to fall.
    out[COURSE_TRUST] = out[STEP_TRUST] / (1 + 2 * turn)
    # A wait shows as a sudden loss of speed, and spoils the step after it too.
    waiting = speed < 0.7 * walk.chord_speed or speed < crawl
    if not waiting and walk.chord_speed > 0:
        out[SLOW_TRUST] = out[COURSE_TRUST]
    walk.chord_speed = 0.0 if waiting else speed
    out[WEIGHT] = min(max(moved, 0.0 if walk.placed else gait.step), gait.reach) / gait.length
    walk.placed, walk.stretch = True, walk.stretch + out[WEIGHT]
    if walk.stretch >= LEAST_STRETCH:
        out[STRETCH], walk.stretch = walk.stretch, 0.0


@kernel(_nrt=False)
def _is_surprising(fix: np.ndarray, known: np.ndarray, velocity: np.ndarray, gait: Gait) -> bool:
    """Whether `fix` is far from where dead reckoning from `known` puts it."""
    miss, run = 0.0, 0.0
    for axis in range(1, 4):
        ahead = velocity[axis] * (fix[0] - known[0])
        miss += (fix[axis] - known[axis] - ahead) ** 2
        run += ahead * ahead
    rise = fix[4] - known[4]
    steady = abs(rise - velocity[4] * (fix[0] - known[0])) <= gait.altitude_jitter
    return miss > max(gait.jitter**2, 0.25 * run) or (abs(rise) > gait.altitude_jitter and not steady)


@kernel(_nrt=False)
def _is_wild(fix: np.ndarray, before: np.ndarray, after: np.ndarray, steady: bool, gait: Gait) -> bool:
    """Whether `fix` is far from the line between its neighbours, or if `steady` from its place on it."""
    back, on, across = _apart(fix, before) ** 2, _apart(fix, after) ** 2, _apart(before, after) ** 2
    dot = (back + across - on) / 2
    share = min(max(dot / max(across, 1e-300), 0.0), 1.0)
    if steady:
        share = (fix[0] - before[0]) / (after[0] - before[0])
    aside = back - 2 * share * dot + share**2 * across
    rise, fall = fix[4] - before[4], fix[4] - after[4]
    spike = rise * fall > 0 and min(abs(rise), abs(fall)) > gait.altitude_jitter
    return spike or aside > max(gait.jitter**2, across / 16)


@kernel(_nrt=False)
def _apart(a: np.ndarray, b: np.ndarray) -> float:
    return np.sqrt((a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 + (a[3] - b[3]) ** 2)


@kernel(_nrt=False)
def _set_velocity(velocity: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
    for axis in range(1, 5):
        velocity[axis] = (end[axis] - start[axis]) / (end[0] - start[0])


@kernel(_nrt=False)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(8):
        target[index] = source[index]
