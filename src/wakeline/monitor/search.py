"""The distance from one checkpoint to every reference that passes near it.

The squared distance to a leg is a weighted sum of four terms, taken at the leg's closest place: position,
altitude, speed and course.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import (
    ALTITUDE,
    ALTITUDE_TRUST,
    COURSE_TRUST,
    DIRECTION,
    SLOW_TRUST,
    SPEED,
)
from wakeline.monitor.references import FEATURES, HAS_ALTITUDE, INVERSE_LENGTH, LANES, NOWHERE, OWNER

#: The terms of the distance, in the order in which they are added up.
TERMS = ("position", "course", "speed", "altitude")
#: Stands for infinity, which the vectorised loops must not meet.
HUGE = np.float32(1e30)
#: A reference is out of sight beyond this squared distance, or this multiple of the nearest one's.
SIGHT, SIGHT_RATIO = np.float32(25.0), np.float32(4.0)
#: A checkpoint within this squared distance of past traffic is unremarkable.
CALM = SIGHT / SIGHT_RATIO
#: One that is out of sight counts as at least this far.
UNSEEN = np.float32(8.0)
ZERO, QUARTER, ONE, FOUR = np.float32(0.0), np.float32(0.25), np.float32(1.0), np.float32(4.0)

#: What is measured of all the traffic around a checkpoint. First and last are the smallest squared distance,
#: by position alone and in full; the last is never below `CALM`. Between them are soft counts of the nearby
#: legs that go the same way, that are no slower either, that are alike in all terms, and that are alike but
#: go the opposite way.
GAP, ALONG, AS_FAST, ALIKE, OPPOSED, COST = LOCAL = range(6)
#: Where the legs' own squared distances begin in the scratch space.
COSTS = COST * LANES


@kernel(_nrt=False, fastmath=True)
def search(
    leaves: np.ndarray,
    boxes: np.ndarray,
    point: np.ndarray,
    weights: np.ndarray,
    barred: np.ndarray,
    costs: np.ndarray,
    lanes: np.ndarray,
    stack: np.ndarray,
    local: np.ndarray,
) -> np.float32:
    """Lower `costs` to each reference's squared distance, and return the limit up to which that is exact.

    `local` gets what `LOCAL` names. References `barred[0]:barred[1]` are passed over. `lanes` and `stack` are
    scratch space.
    """
    for lane in range(COSTS):
        lanes[lane] = HUGE if lane < LANES else ZERO
    best, sight, width = HUGE, HUGE, len(boxes) // 2
    stack[0], depth = 1, 1
    while depth:
        depth -= 1
        node = stack[depth]
        gap = _gap(boxes[node], point)
        while node < width and gap * weights[0] <= sight:
            left, right = _gap(boxes[2 * node], point), _gap(boxes[2 * node + 1], point)
            node, gap = (2 * node, left) if left <= right else (2 * node + 1, right)
            if max(left, right) < NOWHERE**2 and max(left, right) * weights[0] <= sight:
                stack[depth] = node ^ 1
                depth += 1
        if gap * weights[0] > sight:
            continue
        leaf = leaves[node - width]
        _compare(leaf, point, weights, barred, lanes)
        for lane in range(LANES):
            cost, owner = lanes[COSTS + lane], np.uint32(np.int32(leaf[OWNER * LANES + lane]))
            costs[owner] = min(costs[owner], cost)
        if sight > SIGHT:
            for lane in range(LANES):
                best = min(best, lanes[COSTS + lane])
        sight = min(max(SIGHT, SIGHT_RATIO * best), HUGE)
    local[GAP], local[COST] = HUGE, max(best, CALM)
    for lane in range(LANES):
        local[GAP] = min(local[GAP], lanes[lane])
    for row in range(ALONG, COST):
        total = ZERO
        for lane in range(LANES):
            total += lanes[row * LANES + lane]
        local[row] = total
    return sight


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _gap(box: np.ndarray, point: np.ndarray) -> np.float32:
    """The squared distance to a box."""
    total = ZERO
    for axis in range(3):
        outside = max(max(box[axis] - point[axis], point[axis] - box[3 + axis]), ZERO)
        total += outside * outside
    return total


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _off(leaf: np.ndarray, lane: int, feature: int, value: np.float32, share: np.float32) -> np.float32:
    """By how much `value` exceeds a leg's feature, a share of the way along the leg."""
    return value - leaf[feature * LANES + lane] - share * leaf[(FEATURES + feature) * LANES + lane]


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _compare(
    leaf: np.ndarray, point: np.ndarray, weights: np.ndarray, barred: np.ndarray, lanes: np.ndarray
) -> None:
    """One point against the legs of a leaf, side by side: a row of `lanes` for each of `LOCAL`."""
    x, y, z, altitude, speed = point[0], point[1], point[2], point[ALTITUDE], point[SPEED]
    u, v, w = point[DIRECTION], point[DIRECTION + 1], point[DIRECTION + 2]
    by_position, by_course, by_fast = weights[0], weights[1] * point[COURSE_TRUST], weights[2]
    by_slow, by_altitude = weights[2] * point[SLOW_TRUST], weights[3] * point[ALTITUDE_TRUST]
    low, high, has_altitude = np.float32(barred[0]), np.float32(barred[1]), point[ALTITUDE_TRUST]
    for lane in range(LANES):
        a, b, c = x - leaf[lane], y - leaf[LANES + lane], z - leaf[2 * LANES + lane]
        at = FEATURES * LANES + lane
        along = a * leaf[at] + b * leaf[at + LANES] + c * leaf[at + 2 * LANES]
        share = min(max(along * leaf[INVERSE_LENGTH * LANES + lane], ZERO), ONE)
        a, b, c = a - share * leaf[at], b - share * leaf[at + LANES], c - share * leaf[at + 2 * LANES]
        owner = leaf[OWNER * LANES + lane]
        position = HUGE if (owner >= low) & (owner < high) else by_position * (a * a + b * b + c * c)
        a, b = _off(leaf, lane, DIRECTION, u, share), _off(leaf, lane, DIRECTION + 1, v, share)
        c = _off(leaf, lane, DIRECTION + 2, w, share)
        course = by_course * (a * a + b * b + c * c)
        reverse = course + by_course * FOUR * (u * (u - a) + v * (v - b) + w * (w - c))
        a = _off(leaf, lane, SPEED, speed, share)
        pace = (by_fast if a > ZERO else by_slow) * a * a
        b = _off(leaf, lane, ALTITUDE, altitude, share)
        height = by_altitude * leaf[HAS_ALTITUDE * LANES + lane] * b * b
        lanes[GAP * LANES + lane] = min(lanes[GAP * LANES + lane], position)
        lanes[COSTS + lane] = position + course + pace + height
        near = ONE / (ONE + position) if position < SIGHT else ZERO
        near, paced, level = near * near * near, _likeness(pace), ONE / (ONE + QUARTER * height)
        along = near * _likeness(course)
        lanes[ALONG * LANES + lane] += along
        lanes[AS_FAST * LANES + lane] += along * (paced if a > ZERO else ONE)
        lanes[ALIKE * LANES + lane] += along * paced * level
        # Opposite flows often keep to their own levels, so without an altitude they are weak evidence.
        level *= QUARTER if leaf[HAS_ALTITUDE * LANES + lane] > has_altitude else ONE
        lanes[OPPOSED * LANES + lane] += near * _likeness(max(reverse, ZERO)) * paced * level


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _likeness(term: np.float32) -> np.float32:
    """From 1 for no difference toward 0, with a heavy tail."""
    root = ONE / (ONE + QUARTER * term)
    return root * root
