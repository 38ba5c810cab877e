"""Kernels that give each point to the lane of its identity that can reach it.

This is what removes duplicates and position jumps, and separates targets that share an identity.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.tracks.records import DUPLICATE, LANES, LATE, NONE, PENDING
from wakeline.tracks.voyages import Record, advance, apart, close, inner, is_established

#: A second target under one identity must be this many stop radii beyond the reach of the first.
RIVAL_RADII = 10.0
#: Two steps are one steady motion if their velocities differ by less than this share.
STEADY = 0.35
#: Points with the same time may truly be this many seconds apart: spreadsheets cut times to the minute.
COARSEST_CLOCK = 60.0


@kernel
def follow(
    points: np.ndarray,
    bounds: np.ndarray,
    closing: np.ndarray,
    lanes: np.ndarray,
    voyages: np.ndarray,
    rule_array: np.ndarray,
) -> None:
    """Take in the points of each range between `bounds`; after each, end the lanes indexed by `closing`.

    `lanes` has `LANES` records for each slot, and `voyages` counts each slot's voyages. With more than one
    range, each is an identity of its own, and they use slot 0 in turn.
    """
    rules = rule_array[0]
    for part in range(len(bounds) - 1):
        if part:
            voyages[0] = 0
        for row in range(bounds[part], bounds[part + 1]):
            if points[row].fate == PENDING:
                _take(points, row, lanes, voyages, rules)
        for index in closing:
            close(points, lanes[index], voyages, rules)


@inner
def _take(points: np.ndarray, row: int, lanes: np.ndarray, voyages: np.ndarray, rules: Record) -> None:
    point = points[row]
    first = point.slot * LANES
    settled = young = NONE
    settled_cost = young_cost = np.inf
    crowded = False
    for index in range(first, first + LANES):
        lane = lanes[index]
        if lane.points == 0:
            continue
        last, fix = points[lane.last], points[lane.fix]
        elapsed = point.time - last.time
        if abs(elapsed) > rules.max_gap:
            close(points, lane, voyages, rules)
            continue
        step, limit = apart(last, point), _speed_limit(lane, last, point, rules)
        if elapsed <= 0:
            tick = min(max(lane.interval, 1.0), COARSEST_CLOCK)
            if step <= limit * (tick - elapsed) + rules.stop_radius:
                point.fate = DUPLICATE if elapsed == 0 else LATE
                return
            continue
        beyond = step - limit * (point.time - fix.time)
        cost = step + min(rules.jump_speed, 1e9) / 8 * elapsed
        if is_established(lane, rules):
            crowded |= beyond <= RIVAL_RADII * rules.stop_radius
            if beyond <= 0 and cost < settled_cost:
                settled, settled_cost = index, cost
        elif beyond <= 0 and cost < young_cost:
            young, young_cost = index, cost

    chosen = settled
    if chosen == NONE:
        chosen = _resume(points, point, lanes, voyages, rules)
    if chosen == NONE and not crowded:
        chosen = young
    if chosen == NONE:
        chosen = _open(points, first, lanes, voyages, rules)
    advance(points, row, lanes[chosen], voyages, rules)


@inner
def _speed_limit(lane: Record, last: Record, point: Record, rules: Record) -> float:
    limit = max(rules.jump_speed, 2 * lane.pace)
    if 2 * point.speed > limit and 2 * last.speed > limit:
        return 2 * min(point.speed, last.speed)
    return limit


@inner
def _resume(points: np.ndarray, point: Record, lanes: np.ndarray, voyages: np.ndarray, rules: Record) -> int:
    """The lane from which a lone point and this one follow at a steady velocity, as a fast target's do."""
    first = point.slot * LANES
    found = lone = NONE
    for one in range(first, first + LANES):
        for other in range(first, first + LANES):
            if lanes[one].points != 1 or lanes[other].points == 0:
                continue
            steady = _is_steady(points[lanes[other].last], points[lanes[one].last], point)
            if steady and (found == NONE or lanes[other].points > lanes[found].points):
                found, lone = other, one
    if found != NONE:
        advance(points, np.int64(lanes[lone].last), lanes[found], voyages, rules)
        lanes[lone].points = lanes[lone].rivalled = 0
    return found


@inner
def _is_steady(a: Record, b: Record, c: Record) -> bool:
    if not a.time < b.time < c.time:
        return False
    ratio = (c.time - b.time) / (b.time - a.time)
    x, y, z = (
        c.x - b.x - (b.x - a.x) * ratio,
        c.y - b.y - (b.y - a.y) * ratio,
        c.z - b.z - (b.z - a.z) * ratio,
    )
    return np.sqrt(x * x + y * y + z * z) < STEADY * apart(b, c)


@inner
def _open(points: np.ndarray, first: int, lanes: np.ndarray, voyages: np.ndarray, rules: Record) -> int:
    """A free lane, or else the one with the fewest and oldest points, ended."""
    weakest, rivals = first, 0
    for index in range(first, first + LANES):
        lane, other = lanes[index], lanes[weakest]
        if lane.points:
            lane.rivalled = rivals = 1
        if lane.points < other.points or (
            lane.points == other.points > 0 and points[lane.last].time < points[other.last].time
        ):
            weakest = index
    close(points, lanes[weakest], voyages, rules)
    lanes[weakest].rivalled = rivals
    return weakest
