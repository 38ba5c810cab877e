"""Kernels that cut one lane's points into voyages, at stops and at its end.

Each looks only at points that have arrived, so a file and a live feed come out the same.
"""

from typing import Any

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.tracks.records import JUMP, NONE, SHORT, STALE, STOPPED

#: One element of an array of `records.POINT`, `LANE` or `RULES`.
Record = Any

#: This many altitudes in a row that agree with each other are a new level, and no longer a spike.
LEVEL_RUN = 20
#: A target that circles makes a voyage once it has travelled this many times the least length.
WINDING = 2.5

inner = kernel(no_cpython_wrapper=True)


@inner
def apart(a: Record, b: Record) -> float:
    return np.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)


@inner
def is_established(lane: Record, rules: Record) -> bool:
    return lane.points >= max(rules.min_points, 2)


@inner
def advance(
    points: np.ndarray, row: int | np.int64, lane: Record, voyages: np.ndarray, rules: Record
) -> None:
    """Add a point to a lane, and settle the points whose fate it decides."""
    point = points[row]
    point.next = NONE
    if lane.points == 0:
        lane.fix = lane.anchor = row
        lane.pending = lane.released = lane.level = lane.odd = NONE
        lane.waiting = lane.voyage = lane.stopped = lane.pace = lane.interval = lane.travel = 0
    else:
        lane.interval = point.time - points[lane.last].time
    fix = points[lane.fix]
    step = apart(fix, point)
    if step > 0:
        lane.fix, lane.pace = row, step / (point.time - fix.time)

    anchor = points[lane.anchor]
    away = apart(anchor, point)
    if away > rules.stop_radius:
        lane.anchor, lane.stopped, lane.travel = row, 0, lane.travel + away
    elif lane.stopped or point.time - anchor.time >= rules.stop_duration:
        _drop_pending(points, lane, np.int64(STOPPED))
        lane.voyage, lane.stopped, lane.fix, lane.travel = 0, 1, row, 0
    point.anchor = lane.anchor

    if lane.pending == NONE:
        lane.pending = row
    else:
        points[lane.last].next = row
    lane.last = row
    lane.points = min(lane.points + 1, 2**30)
    lane.waiting += 1
    if lane.anchor == row:
        _release(points, lane, voyages, rules)


@inner
def close(points: np.ndarray, lane: Record, voyages: np.ndarray, rules: Record) -> None:
    """End a lane and settle all its points."""
    if lane.points == 0:
        return
    if lane.rivalled and not is_established(lane, rules):
        fate = JUMP
    elif lane.stopped:
        fate = STOPPED
    else:
        fate = SHORT
        _release(points, lane, voyages, rules)
    _drop_pending(points, lane, fate)
    lane.points = lane.voyage = lane.rivalled = 0


@inner
def _drop_pending(points: np.ndarray, lane: Record, fate: int | np.int64) -> None:
    while lane.pending != NONE:
        points[lane.pending].fate = fate
        lane.pending = points[lane.pending].next
    lane.waiting = 0


@inner
def _release(points: np.ndarray, lane: Record, voyages: np.ndarray, rules: Record) -> None:
    """Give the pending points to the lane's voyage; start one if they are enough for it."""
    if lane.voyage == 0:
        if lane.pending == NONE or lane.waiting < rules.min_points:
            return
        first, last = points[lane.pending], points[lane.last]
        if max(apart(first, last), lane.travel / WINDING) < rules.min_length:
            return
        voyages[last.slot] += 1
        lane.voyage = voyages[last.slot]
        lane.released = lane.odd = NONE
        lane.level = _majority_level(points, lane.pending, rules)
    while lane.pending != NONE:
        point = points[lane.pending]
        if lane.released != NONE and _is_stale(point, points[lane.released], rules):
            point.fate = STALE
        else:
            point.fate, point.before = lane.voyage, lane.released
            lane.released = lane.pending
            if not np.isnan(point.alt):
                _judge_altitude(points, lane, rules)
        lane.pending = point.next
    lane.waiting = 0


@inner
def _is_stale(point: Record, before: Record, rules: Record) -> bool:
    """Whether a point repeats a position without saying that the target stands still."""
    return apart(point, before) == 0 and not point.speed * rules.stop_duration <= rules.stop_radius


@inner
def _can_climb(a: Record, b: Record, rules: Record) -> bool:
    return abs(a.alt - b.alt) <= rules.max_climb * abs(a.time - b.time)


@inner
def _majority_level(points: np.ndarray, row: int, rules: Record) -> int:
    """A point whose altitude most of the chain from `row` agrees with (a Boyer-Moore vote)."""
    level, votes = NONE, 0
    while row != NONE:
        if not np.isnan(points[row].alt):
            if votes == 0:
                level = row
            votes += 1 if _can_climb(points[level], points[row], rules) else -1
        row = points[row].next
    return level


@inner
def _judge_altitude(points: np.ndarray, lane: Record, rules: Record) -> None:
    """Mark the point just released as a spike if its altitude cannot be reached from the trusted one."""
    point = points[lane.released]
    if lane.level != NONE and not _can_climb(points[lane.level], point, rules):
        continues = lane.odd != NONE and _can_climb(points[lane.odd], point, rules)
        lane.odd, lane.odd_run = lane.released, lane.odd_run + 1 if continues else 1
        if lane.odd_run < LEVEL_RUN:
            point.spike = 1
            return
    lane.level, lane.odd = lane.released, NONE
