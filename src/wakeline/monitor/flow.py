"""The flow of past traffic at a checkpoint: how much was like it, and how much differed in one way only.

The history's legs are counted softly, each by its likeness. `signs` takes the ratios of these counts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import (
    ALTITUDE,
    ALTITUDE_TRUST,
    COURSE_TRUST,
    DIRECTION,
    SLOW_TRUST,
    SPEED,
    STRETCH,
    Checkpoints,
)
from wakeline.monitor.legs import (
    HAS_ALTITUDE,
    OWNER,
    closest,
    feature_ahead,
    feature_at,
    is_barred,
    turn_from,
)
from wakeline.monitor.references import References
from wakeline.monitor.tree import LANES, Tree, Walk, find_leaves
from wakeline.monitor.vectors import ONE, ZERO

#: The legs that keep the checkpoint's course, in its wider surroundings and in its own lane; those that are
#: alike in all terms; and those that are alike but for going the opposite way, being slower or being faster.
#: Last come the legs at its altitude, wherever they are, that go roughly its way and roughly the other.
AROUND, ALONG, ALIKE, OPPOSED, SLOWER, FASTER, LEVEL_WITH, LEVEL_AGAINST = COUNTS = range(8)
#: A leg counts as long as its position term is no more than this.
REACH = np.float32(4.0)
#: Slower and faster legs count most at this difference of logarithms, and cost at most that much beyond it.
PACE, BEYOND = np.float32(0.37), np.float32(1.3)
#: Flows often keep to their own levels, so for a checkpoint with no altitude a leg with one tells less.
DOUBT = np.float32(0.6)
#: The surroundings widen by this multiple of the gap to past traffic, so that they still hold the lane.
OUTREACH = np.float32(1.2)


class Likeness(NamedTuple):
    """The weights of the squared differences, in the order of `search.TERMS`."""

    alike: np.ndarray
    along: np.ndarray
    """Of position and course only, as are those of `around`."""
    around: np.ndarray
    level: np.ndarray
    """Of altitude only."""


def count_flow(
    marks: Checkpoints,
    gaps: np.ndarray,
    references: References,
    likeness: Likeness,
    barred: np.ndarray | None = None,
) -> np.ndarray:
    """The `COUNTS` at each checkpoint that ends a stretch.

    `gaps` has the squared distance from each to any past traffic. `barred` is as in `following.follow`.
    """
    counts = np.zeros((len(marks.values), len(COUNTS)), np.float32)
    ranges = np.zeros((len(marks.offsets) - 1, 2), np.int64) if barred is None else barred
    _count(
        marks.values, marks.offsets, gaps, references, likeness, ranges, Walk.through(references.legs), counts
    )
    return counts


@kernel(_nrt=False)
def _count(
    values: np.ndarray,
    offsets: np.ndarray,
    gaps: np.ndarray,
    references: References,
    likeness: Likeness,
    barred: np.ndarray,
    walk: Walk,
    counts: np.ndarray,
) -> None:
    for track in range(len(barred)):
        low, high = np.float32(barred[track, 0]), np.float32(barred[track, 1])
        for index in range(offsets[track], offsets[track + 1]):
            point, row = values[index], counts[index]
            if point[STRETCH] > 0:
                around = _count_around(
                    references.sample, point, gaps[index], likeness.around, low, high, walk
                )
                row[AROUND] = references.sample_weight * around
                here = _count_here(references, point, likeness, low, high, walk)
                row[ALONG], row[ALIKE], row[OPPOSED], row[SLOWER], row[FASTER] = here
                if point[ALTITUDE_TRUST] > 0:
                    level = _count_level(references.sample, point, likeness.level[0], low, high)
                    row[LEVEL_WITH], row[LEVEL_AGAINST] = level


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _count_here(
    references: References,
    point: np.ndarray,
    likeness: Likeness,
    low: np.float32,
    high: np.float32,
    walk: Walk,
) -> tuple[np.float32, np.float32, np.float32, np.float32, np.float32]:
    weights, in_lane, on_course = likeness.alike, likeness.along[0], likeness.along[1] * point[COURSE_TRUST]
    x, y, z, altitude, speed = point[0], point[1], point[2], point[ALTITUDE], point[SPEED]
    u, v, w = point[DIRECTION], point[DIRECTION + 1], point[DIRECTION + 2]
    by_position, by_course, by_fast = weights[0], weights[1] * point[COURSE_TRUST], weights[2]
    by_slow, by_altitude = weights[2] * point[SLOW_TRUST], weights[3] * point[ALTITUDE_TRUST]
    tree, learned, knows_altitude = references.legs, np.float32(references.learned), point[ALTITUDE_TRUST]
    along, alike, opposed, slower, faster = ZERO, ZERO, ZERO, ZERO, ZERO
    for index in range(find_leaves(tree, point, REACH / by_position, ONE, walk)):
        leaf, near = tree.leaves[walk.found[index]], False
        for lane in range(LANES):
            near |= by_position * closest(leaf, lane, x, y, z)[1] <= REACH
        if not near:
            continue
        for lane in range(LANES):
            share, apart = closest(leaf, lane, x, y, z)
            position = by_position * apart
            left_out = is_barred(leaf, lane, low, high) | (leaf[OWNER * LANES + lane] >= learned)
            counts = ZERO if left_out | (position > REACH) else ONE
            has_altitude = leaf[HAS_ALTITUDE * LANES + lane]
            telling = counts * (DOUBT if has_altitude > knows_altitude else ONE)
            turn = turn_from(leaf, lane, share, u, v, w)
            along += _share_of(counts, in_lane * apart + on_course * turn)
            higher = altitude - feature_at(leaf, lane, ALTITUDE, share)
            place = position + by_altitude * has_altitude * higher * higher
            rest, lead = place + by_course * turn, speed - feature_at(leaf, lane, SPEED, share)
            alike += _share_of(counts, rest + _pace(lead, by_fast, by_slow))
            cost = _pace(lead - PACE, by_fast, by_slow)
            slower += _share_of(telling, rest + (min(cost, BEYOND) if lead > PACE else cost))
            cost = _pace(lead + PACE, by_fast, by_slow)
            faster += _share_of(telling, rest + (min(cost, BEYOND) if lead < -PACE else cost))
            a = u + feature_ahead(leaf, lane, DIRECTION, share)
            b = v + feature_ahead(leaf, lane, DIRECTION + 1, share)
            c = w + feature_ahead(leaf, lane, DIRECTION + 2, share)
            cost = _pace(speed - feature_ahead(leaf, lane, SPEED, share), by_fast, by_slow)
            opposed += _share_of(telling, place + by_course * (a * a + b * b + c * c) + cost)
    return along, alike, opposed, slower, faster


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _count_around(
    tree: Tree,
    point: np.ndarray,
    gap: np.float32,
    weights: np.ndarray,
    low: np.float32,
    high: np.float32,
    walk: Walk,
) -> np.float32:
    x, y, z = point[0], point[1], point[2]
    u, v, w = point[DIRECTION], point[DIRECTION + 1], point[DIRECTION + 2]
    width = ONE / np.sqrt(weights[0]) + OUTREACH * np.sqrt(gap)
    by_position, by_course, around = ONE / (width * width), weights[1] * point[COURSE_TRUST], ZERO
    for index in range(find_leaves(tree, point, REACH / by_position, ONE, walk)):
        leaf = tree.leaves[walk.found[index]]
        for lane in range(LANES):
            a, b, c = x - leaf[lane], y - leaf[LANES + lane], z - leaf[2 * LANES + lane]
            position = by_position * (a * a + b * b + c * c)
            counts = ZERO if is_barred(leaf, lane, low, high) | (position > REACH) else ONE
            around += _share_of(counts, position + by_course * turn_from(leaf, lane, ZERO, u, v, w))
    return around


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _count_level(
    tree: Tree, point: np.ndarray, by_altitude: np.float32, low: np.float32, high: np.float32
) -> tuple[np.float32, np.float32]:
    u, v, w = point[DIRECTION], point[DIRECTION + 1], point[DIRECTION + 2]
    altitude, same, against = point[ALTITUDE], ZERO, ZERO
    for index in range(len(tree.leaves) - 1):  # The last is filled up with copies.
        leaf = tree.leaves[index]
        for lane in range(LANES):
            counts = ZERO if is_barred(leaf, lane, low, high) else leaf[HAS_ALTITUDE * LANES + lane]
            higher = altitude - feature_at(leaf, lane, ALTITUDE, ZERO)
            same += _share_of(counts, by_altitude * higher * higher + turn_from(leaf, lane, ZERO, u, v, w))
            against += _share_of(
                counts, by_altitude * higher * higher + turn_from(leaf, lane, ZERO, -u, -v, -w)
            )
    return same, against


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _pace(lead: np.float32, by_fast: np.float32, by_slow: np.float32) -> np.float32:
    return (by_fast if lead > ZERO else by_slow) * lead * lead


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _share_of(counts: np.float32, cost: np.float32) -> np.float32:
    """What a leg adds: from 1 for no cost toward 0, with a heavy tail. Its weight is the cube of `counts`."""
    root = counts / (ONE + cost)
    return root * root * root
